-- Times are UTC throughout.
CREATE SEQUENCE article_ids;
-- Every write to an article, its headings or its places gives it a new revision. Indexes catch up by reading
-- what lies above the last revision that they saw.
CREATE SEQUENCE revisions;

CREATE TABLE articles (
    id INTEGER PRIMARY KEY,
    revision BIGINT NOT NULL,
    feed INTEGER NOT NULL,           -- the feed, site or file that brought it first
    story INTEGER NOT NULL,          -- shared by the copies of one report: the id of the first one stored
    url VARCHAR,
    source VARCHAR NOT NULL,         -- the outlet's name
    title VARCHAR NOT NULL,
    -- Compressed, it would take a third of the space, but reading one text would mean unpacking two thousand.
    text VARCHAR NOT NULL USING COMPRESSION uncompressed,
    whole BOOLEAN NOT NULL,          -- false while the text is only the feed's own summary
    published TIMESTAMP NOT NULL,    -- when it was first seen, if the claimed date is missing or in the future
    claimed TIMESTAMP,               -- the publisher's date
    dated BOOLEAN NOT NULL,          -- false where its day is unknown; such an article counts in no trend or signal
    stored TIMESTAMP NOT NULL,
    backlog BOOLEAN NOT NULL,        -- history when it arrived, so nobody is notified of it
    language VARCHAR NOT NULL,       -- ISO 639-1; only 'en' is tagged
    health BOOLEAN NOT NULL,
    model VARCHAR NOT NULL           -- the version of the model that tagged it
);

CREATE TABLE deleted_articles (id INTEGER NOT NULL, revision BIGINT NOT NULL);

-- What the model assigned.
CREATE TABLE tags (article INTEGER NOT NULL, heading VARCHAR NOT NULL, score FLOAT NOT NULL, major BOOLEAN NOT NULL);

-- What staff added or removed. It outranks the model, and a retag leaves it alone.
CREATE TABLE corrections (
    article INTEGER NOT NULL,
    heading VARCHAR NOT NULL,
    assigned BOOLEAN NOT NULL,
    major BOOLEAN NOT NULL,
    made TIMESTAMP NOT NULL
);

-- The headings that count. An article is health news if the model says so or if it has any of these.
CREATE VIEW headings AS
SELECT article, heading, score, major, false AS corrected FROM tags ANTI JOIN corrections USING (article, heading)
UNION ALL
SELECT article, heading, 1::FLOAT, major, true FROM corrections WHERE assigned;

CREATE TABLE places (article INTEGER NOT NULL, place VARCHAR NOT NULL);

-- The days on which a feed or file was being collected, both ends included.
CREATE TABLE coverage (feed INTEGER NOT NULL, first DATE NOT NULL, last DATE NOT NULL);

-- Each way in which a feed or file has listed an article, as the hashes of `Keys`. It has no index, because
-- scanning one column of integers is fast, and an index would have to stay in memory.
CREATE TABLE sightings (
    article INTEGER NOT NULL,
    feed INTEGER NOT NULL,
    entry BIGINT NOT NULL,
    url BIGINT,
    guid BIGINT,
    headline BIGINT,
    body BIGINT
);

-- MinHash bands of each article's opening. Articles of about the same day that share one may be copies.
CREATE TABLE bands (day DATE NOT NULL, band INTEGER NOT NULL, article INTEGER NOT NULL);
