CREATE TABLE series (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE COLLATE NOCASE,
    config TEXT NOT NULL  -- a Config as JSON
) STRICT;

-- Both sides' moves as they are made, so that a game goes on where it stopped.
CREATE TABLE moves (
    series INTEGER NOT NULL REFERENCES series,
    game   INTEGER NOT NULL,  -- from 1
    ply    INTEGER NOT NULL,  -- from 1
    uci    TEXT NOT NULL,
    PRIMARY KEY (series, game, ply)
) STRICT, WITHOUT ROWID;

-- The finished games. Their records lie with the home's other games.
CREATE TABLE games (
    series INTEGER NOT NULL REFERENCES series,
    game   INTEGER NOT NULL,
    record TEXT NOT NULL,  -- a Game as JSON
    PRIMARY KEY (series, game)
) STRICT, WITHOUT ROWID;

-- Each request that an agent was given. Its conversation is the file agents/SERIES/PATH.jsonl.
CREATE TABLE requests (
    id       INTEGER PRIMARY KEY,
    series   INTEGER NOT NULL REFERENCES series,
    path     TEXT NOT NULL,
    game     INTEGER NOT NULL,
    ply      INTEGER NOT NULL,
    agent    TEXT NOT NULL,
    kind     TEXT NOT NULL,  -- request or reflection
    depth    INTEGER NOT NULL,
    request  TEXT NOT NULL,
    result   TEXT,  -- the arguments of its closing call as JSON, if it made one
    calls    INTEGER NOT NULL DEFAULT 0,
    illegal  INTEGER NOT NULL DEFAULT 0,
    cost_usd REAL DEFAULT 0,  -- null if it is not known
    UNIQUE (series, path)
) STRICT;

CREATE INDEX requests_by_agent ON requests (series, agent);

-- The words of each insight, under the id of the reflection that has it as its result.
CREATE VIRTUAL TABLE insights USING fts5 (text, tokenize = 'porter');

-- Every version of every script.
CREATE TABLE scripts (
    id         INTEGER PRIMARY KEY,
    request_id INTEGER NOT NULL REFERENCES requests,
    name       TEXT NOT NULL,
    code       TEXT NOT NULL
) STRICT;

-- What research found: each page that a search offered, and its text once it has been read.
CREATE TABLE pages (
    series  INTEGER NOT NULL REFERENCES series,
    address TEXT NOT NULL,
    text    TEXT,
    PRIMARY KEY (series, address)
) STRICT;
