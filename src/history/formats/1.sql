-- Format 1 of the history file; docs/history.md describes it. A change here is a new format.
-- AUTOINCREMENT keeps the id of a deleted row from ever meaning another one.

CREATE TABLE studies (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE,
    direction      TEXT NOT NULL,
    space          TEXT,                       -- JSON: the space last used
    space_inferred INTEGER NOT NULL DEFAULT 0, -- 1 if an import worked it out from the trials
    revision       INTEGER NOT NULL DEFAULT 0, -- counts the changes to the study's tasks and trials
    pruned         INTEGER NOT NULL DEFAULT 0  -- the last revision that deleted a task
) STRICT;

CREATE TABLE tasks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    study       INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    name        TEXT NOT NULL,
    fingerprint TEXT,
    profile     TEXT,                       -- JSON
    recipe      INTEGER,                    -- the version of the recipe that made the profile
    features    TEXT,                       -- JSON
    space       TEXT,                       -- JSON: the space that this task was last tuned in
    neighbours  TEXT NOT NULL DEFAULT '[]', -- JSON: the past tasks that its last ask drew on
    next_number INTEGER NOT NULL DEFAULT 0,
    revision    INTEGER NOT NULL DEFAULT 0, -- the last revision that changed it or a trial of it
    rewritten   INTEGER NOT NULL DEFAULT 0, -- the last one that did more than add or finish a trial
    UNIQUE (study, name)
) STRICT;
CREATE INDEX changed_tasks ON tasks (study, revision);

CREATE TABLE trials (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    task     INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    state    TEXT NOT NULL,
    origin   TEXT NOT NULL,
    params   TEXT NOT NULL, -- JSON: raw values by name
    value    REAL,
    failure  TEXT,
    started  INTEGER,       -- microseconds since 1970, UTC
    finished INTEGER,
    owner    TEXT,          -- who runs it: 'WORKER.TUNER', '' if given back, NULL if detached or over
    revision INTEGER NOT NULL,
    UNIQUE (task, number)
) STRICT;
CREATE INDEX changed_trials ON trials (task, revision);
CREATE INDEX owned_trials ON trials (task, number) WHERE owner IS NOT NULL;

CREATE TABLE queue (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    task   INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    params TEXT NOT NULL -- JSON: a setting to try next, perhaps partial
) STRICT;
CREATE INDEX queued_settings ON queue (task);
