CREATE SEQUENCE feed_ids;

-- Everything that brings articles. A removed feed keeps its row for as long as it has articles.
CREATE TABLE feeds (
    id INTEGER NOT NULL DEFAULT nextval('feed_ids'),
    origin VARCHAR NOT NULL,         -- 'feed', 'site' (crawled) or 'file' (imported)
    url VARCHAR NOT NULL,            -- as the user gave it; for a file, its name
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,           -- 'general', 'specialist' or 'official'
    followed BOOLEAN NOT NULL        -- whether the scheduler polls it
);
