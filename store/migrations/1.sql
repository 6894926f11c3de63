CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,  -- the order in which runs were started
    id  TEXT NOT NULL UNIQUE  -- the name of the run's folder
) STRICT;

CREATE TABLE engines (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE COLLATE NOCASE,
    record TEXT NOT NULL  -- an EngineRecord as JSON
) STRICT;

-- What listings, the schedule and ratings need, kept narrow so that scans are quick.
CREATE TABLE games (
    id               INTEGER PRIMARY KEY,
    pool             TEXT NOT NULL,
    white            INTEGER NOT NULL REFERENCES engines,
    black            INTEGER NOT NULL REFERENCES engines,
    round            INTEGER NOT NULL,
    time_control     TEXT NOT NULL,
    result           TEXT CHECK (result IN ('1-0', '0-1', '1/2-1/2')),
    termination      TEXT NOT NULL,
    forfeited_by     INTEGER REFERENCES engines,
    plies            INTEGER NOT NULL,
    duration_ms      INTEGER NOT NULL,
    white_overrun_ms INTEGER NOT NULL,
    black_overrun_ms INTEGER NOT NULL
) STRICT;

-- No place in the schedule can be filled twice. A void game fills none.
CREATE UNIQUE INDEX games_by_slot ON games (pool, white, black, round) WHERE termination <> 'void';

CREATE INDEX games_by_forfeit ON games (forfeited_by, termination, pool, time_control, white, black)
WHERE forfeited_by IS NOT NULL;

CREATE TABLE game_details (
    game   INTEGER PRIMARY KEY REFERENCES games,
    record BLOB NOT NULL,  -- zstd: the GameRecord as JSON, with an empty log
    log    BLOB NOT NULL   -- zstd: one line for each raw line
) STRICT;

-- What makes an import repeatable: each imported game's id at its source.
CREATE TABLE imported_games (
    label TEXT NOT NULL,
    id    TEXT NOT NULL,
    game  INTEGER NOT NULL REFERENCES games,
    PRIMARY KEY (label, id)
) STRICT, WITHOUT ROWID;
