CREATE SEQUENCE watch_ids;

CREATE TABLE watches (
    id INTEGER NOT NULL DEFAULT nextval('watch_ids'),
    name VARCHAR NOT NULL,
    query VARCHAR NOT NULL,
    notify VARCHAR NOT NULL,         -- 'never', 'story', 'rise', 'daily' or 'weekly'
    recipients VARCHAR[] NOT NULL,   -- email and webhook addresses
    -- Story ids only grow, so one id separates the stories that came before a moment from those after it.
    began_after INTEGER NOT NULL,    -- the last story when its owner began to be told
    told TIMESTAMP NOT NULL,         -- when it last looked for something to tell
    told_rise DATE,                  -- the day of the last rise that it told of
    read_through INTEGER NOT NULL,   -- the last story when it was marked as read
    read TIMESTAMP NOT NULL
);

CREATE TABLE told_stories (watch INTEGER NOT NULL, story INTEGER NOT NULL);

-- A message is written here in the transaction that decides on it, and is sent afterwards, so none is lost.
CREATE TABLE deliveries (
    id VARCHAR NOT NULL,
    watch INTEGER NOT NULL,
    recipient VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    body VARCHAR NOT NULL,
    made TIMESTAMP NOT NULL,
    attempts INTEGER NOT NULL,
    due TIMESTAMP,                   -- the next attempt, if there will be one
    sent TIMESTAMP,
    problem VARCHAR
);
