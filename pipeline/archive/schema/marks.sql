-- What staff have said about a story.
CREATE TABLE marks (story INTEGER NOT NULL, starred BOOLEAN NOT NULL, dismissed BOOLEAN NOT NULL, note VARCHAR NOT NULL);
