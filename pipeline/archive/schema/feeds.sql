CREATE SEQUENCE feed_ids;

-- Everything that brings articles. A removed feed keeps its row for as long as it has articles.
CREATE TABLE feeds (
    id INTEGER NOT NULL DEFAULT nextval('feed_ids'),
    origin VARCHAR NOT NULL,         -- 'feed', 'site' (crawled) or 'file' (imported)
    url VARCHAR NOT NULL,            -- as the user gave it; for a file, its name
    name VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,           -- 'general', 'specialist' or 'official'
    followed BOOLEAN NOT NULL,       -- whether the scheduler polls it
    named BOOLEAN NOT NULL DEFAULT true,  -- false until a poll replaces the host's name with the feed's title
    zone VARCHAR                     -- for dates that name no time zone, or an ambiguous one
);

-- What polling has learnt about each feed. pipeline.collect.records.FeedState explains the columns.
CREATE TABLE feed_states (
    feed INTEGER NOT NULL,
    address VARCHAR,
    discovered BOOLEAN NOT NULL,
    moving_to VARCHAR,
    moves INTEGER NOT NULL,
    etag VARCHAR,
    modified VARCHAR,
    unchecked INTEGER NOT NULL,
    body_digest VARCHAR,
    items_digest VARCHAR,
    patience DOUBLE NOT NULL,
    failures INTEGER NOT NULL,
    gone BOOLEAN NOT NULL,
    problem VARCHAR,
    skipped INTEGER NOT NULL,
    last_success TIMESTAMP,
    last_article TIMESTAMP,
    next_poll TIMESTAMP,
    paused_until TIMESTAMP
);

-- Articles that have only their feed's text, why, and when their page is tried again (never, if `due` is null).
CREATE TABLE missing_bodies (
    article INTEGER NOT NULL,
    feed INTEGER NOT NULL,
    url VARCHAR NOT NULL,
    problem VARCHAR NOT NULL,
    attempts INTEGER NOT NULL,
    due TIMESTAMP
);

-- The bodies extracted in the last weeks, to notice one that a site shows under unrelated headlines.
CREATE TABLE recent_bodies (
    digest VARCHAR NOT NULL,
    article INTEGER NOT NULL,
    title VARCHAR NOT NULL,
    summary VARCHAR,                 -- the text to go back to; null if the body fits the title
    seen TIMESTAMP NOT NULL
);
