-- Every call that was paid for. A run that is made again finds its answers here.
CREATE TABLE calls (
    scope TEXT NOT NULL,  -- the hash of the model, the method and the seed
    key   TEXT NOT NULL,  -- the hash of the request, and of how many like it came before
    call  TEXT NOT NULL,  -- a Call as JSON
    PRIMARY KEY (scope, key)
) STRICT, WITHOUT ROWID;

-- The runs that are finished.
CREATE TABLE runs (
    seq     INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    run     TEXT NOT NULL,  -- a Run as JSON
    answers TEXT NOT NULL   -- an array of Rows as JSON
) STRICT;

-- What an analysis found, so that a second run on the same positions need not search them again.
CREATE TABLE analyses (
    engine TEXT NOT NULL,
    depth  INTEGER NOT NULL,
    fen    TEXT NOT NULL,
    move   TEXT NOT NULL,     -- the best
    cp     INTEGER NOT NULL,  -- its worth to the side that plays it
    PRIMARY KEY (engine, depth, fen)
) STRICT, WITHOUT ROWID;
