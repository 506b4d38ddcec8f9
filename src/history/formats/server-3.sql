-- From format 2 to format 3 on a PostgreSQL server, as 3.sql describes it.

ALTER TABLE tasks
    ADD COLUMN fixed       TEXT,
    ADD COLUMN objective   TEXT,
    ADD COLUMN recency     BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN interrupted DOUBLE PRECISION NOT NULL DEFAULT 0,
    ADD COLUMN sources     TEXT;

ALTER TABLE trials
    ADD COLUMN recheck BIGINT,
    ADD COLUMN dir     TEXT,
    ADD COLUMN earlier DOUBLE PRECISION,
    ADD COLUMN reached BIGINT,
    ADD COLUMN active  BIGINT;
CREATE INDEX unchecked_trials ON trials (task, recheck) WHERE recheck IS NOT NULL;

CREATE TABLE programs (
    id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task    BIGINT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    digest  TEXT NOT NULL,
    files   TEXT NOT NULL,
    owner   TEXT,
    recheck BIGINT
);
CREATE INDEX known_programs ON programs (task);

-- Whoever may use the other tables may use the new one.
DO $$
DECLARE granted record;
BEGIN
    FOR granted IN
        SELECT privilege_type, grantee FROM pg_class, aclexplode(relacl) WHERE oid = 'trials'::regclass
    LOOP
        EXECUTE format('GRANT %s ON programs TO %s', granted.privilege_type,
                       CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
END $$;

UPDATE format SET version = 3;
