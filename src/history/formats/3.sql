-- From format 2 to format 3. `Store::convert_to_3` follows it, for the rows that are there.
-- `tasks.command` is no longer read or written, since a command's text may hold a secret.

ALTER TABLE tasks ADD COLUMN fixed TEXT;     -- JSON: what is set and not tuned; NULL if unknown
ALTER TABLE tasks ADD COLUMN objective TEXT; -- the metric that is its trials' value, if that has a name
ALTER TABLE tasks ADD COLUMN recency INTEGER NOT NULL DEFAULT 0; -- the highest version is the newest
ALTER TABLE tasks ADD COLUMN interrupted REAL NOT NULL DEFAULT 0; -- seconds of runs with no result
ALTER TABLE tasks ADD COLUMN sources TEXT;   -- JSON: the memories that it was last tuned with

ALTER TABLE trials ADD COLUMN recheck INTEGER; -- the open check that it waits for, as in `programs`
ALTER TABLE trials ADD COLUMN dir TEXT;        -- a folder of its own
ALTER TABLE trials ADD COLUMN earlier REAL;    -- while it runs: the seconds of its earlier runs,
ALTER TABLE trials ADD COLUMN reached INTEGER; -- the step at which the last of those was cut off,
ALTER TABLE trials ADD COLUMN active INTEGER;  -- and when this run last reported a step
CREATE INDEX unchecked_trials ON trials (task, recheck) WHERE recheck IS NOT NULL;

-- What has computed a task's results: a command, or another framework's experiment.
CREATE TABLE programs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    task    INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    digest  TEXT NOT NULL,
    files   TEXT NOT NULL, -- JSON: digests of files' contents by those of their names; null for an output
    owner   TEXT,          -- the tuner that is running this command, if one is
    recheck INTEGER        -- the id of the program whose check it waits for; NULL once it is trusted
) STRICT;
CREATE INDEX known_programs ON programs (task);
