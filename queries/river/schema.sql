-- What sqlc needs to know of River's table. River's own migrations make it.
CREATE TABLE river_job (
    id           bigint PRIMARY KEY,
    args         jsonb NOT NULL,
    errors       jsonb[],
    finalized_at timestamptz,
    kind         text NOT NULL,
    max_attempts smallint NOT NULL,
    queue        text NOT NULL,
    scheduled_at timestamptz NOT NULL,
    state        text NOT NULL
);
