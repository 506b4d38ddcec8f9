-- Format 2 on a PostgreSQL server: the tables of 1.sql and 2.sql, which describe the columns.

CREATE TABLE format (version BIGINT NOT NULL);
INSERT INTO format VALUES (2);

CREATE TABLE studies (
    id             BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name           TEXT COLLATE "C" NOT NULL UNIQUE,
    direction      TEXT NOT NULL,
    space          TEXT,
    space_inferred BIGINT NOT NULL DEFAULT 0,
    revision       BIGINT NOT NULL DEFAULT 0,
    pruned         BIGINT NOT NULL DEFAULT 0,
    goal           TEXT
);

CREATE TABLE tasks (
    id             BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    study          BIGINT NOT NULL REFERENCES studies ON DELETE CASCADE,
    name           TEXT COLLATE "C" NOT NULL,
    fingerprint    TEXT,
    profile        TEXT,
    recipe         BIGINT,
    features       TEXT,
    space          TEXT,
    neighbours     TEXT NOT NULL DEFAULT '[]',
    next_number    BIGINT NOT NULL DEFAULT 0,
    revision       BIGINT NOT NULL DEFAULT 0,
    rewritten      BIGINT NOT NULL DEFAULT 0,
    command        TEXT,
    protocol       TEXT,
    goal           TEXT,
    curve_revision BIGINT NOT NULL DEFAULT 0,
    UNIQUE (study, name)
);

CREATE TABLE trials (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task     BIGINT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    number   BIGINT NOT NULL,
    state    TEXT NOT NULL,
    origin   TEXT NOT NULL,
    params   TEXT NOT NULL,
    value    DOUBLE PRECISION,
    failure  TEXT,
    started  BIGINT,
    finished BIGINT,
    owner    TEXT,
    revision BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    expires  BIGINT,
    metrics  TEXT,
    seconds  DOUBLE PRECISION,
    step     BIGINT,
    curve    TEXT,
    stopping TEXT,
    UNIQUE (task, number)
);
CREATE INDEX changed_trials ON trials (task, revision);
CREATE INDEX running_trials ON trials (task, number) WHERE state = 'running';

CREATE TABLE queue (
    id     BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task   BIGINT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    params TEXT NOT NULL
);
CREATE INDEX queued_settings ON queue (task);

CREATE TABLE steps (
    trial    BIGINT NOT NULL REFERENCES trials ON DELETE CASCADE,
    step     BIGINT NOT NULL,
    value    DOUBLE PRECISION,
    task     BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (trial, step)
);
CREATE INDEX changed_steps ON steps (task, revision);

-- Each worker's latest write, which tells it after a lost connection whether that was committed.
CREATE TABLE commits (
    worker TEXT PRIMARY KEY,
    serial BIGINT NOT NULL,
    at     TIMESTAMPTZ NOT NULL DEFAULT now()
);
CREATE INDEX old_commits ON commits (at);
