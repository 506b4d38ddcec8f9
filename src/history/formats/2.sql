-- From format 1 to format 2. It only adds, so a worker of format 1 that has the file open can go on.

ALTER TABLE studies ADD COLUMN goal TEXT;       -- JSON: the objectives and constraints last used

ALTER TABLE tasks ADD COLUMN command TEXT;      -- the command line that gave its latest value
ALTER TABLE tasks ADD COLUMN protocol TEXT;     -- JSON: how scot scores a built-in learner on it
ALTER TABLE tasks ADD COLUMN goal TEXT;         -- JSON: its objectives and constraints; NULL if none
ALTER TABLE tasks ADD COLUMN curve_revision INTEGER NOT NULL DEFAULT 0; -- counts its trials' steps

ALTER TABLE trials ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0; -- its runs that ended with no result
ALTER TABLE trials ADD COLUMN expires INTEGER;  -- when it is handed out again if it has no result
ALTER TABLE trials ADD COLUMN metrics TEXT;     -- JSON: named metrics
ALTER TABLE trials ADD COLUMN seconds REAL;     -- training time
ALTER TABLE trials ADD COLUMN step INTEGER;     -- the last step that it reported
ALTER TABLE trials ADD COLUMN curve TEXT;       -- JSON: [step, value] pairs, once it has ended
ALTER TABLE trials ADD COLUMN stopping TEXT;    -- JSON: when to stop it, while it runs detached
CREATE INDEX claimed_trials ON trials (task, number)
    WHERE state = 'running' AND (owner IS NOT NULL OR expires IS NOT NULL);

-- The curves of running trials.
CREATE TABLE steps (
    trial    INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    step     INTEGER NOT NULL,
    value    REAL,             -- the first objective; NULL if it was not finite
    task     INTEGER NOT NULL,
    revision INTEGER NOT NULL, -- the task's curve_revision
    PRIMARY KEY (trial, step)
) STRICT, WITHOUT ROWID;
CREATE INDEX changed_steps ON steps (task, revision);
