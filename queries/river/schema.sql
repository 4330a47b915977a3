-- This file only tells sqlc the columns of River's table that we use. River's own migrations create the table.
CREATE TABLE river_job (
    id           bigint PRIMARY KEY,
    args         jsonb NOT NULL,
    errors       jsonb[],
    finalized_at timestamptz,
    kind         text NOT NULL,
    max_attempts smallint NOT NULL,
    priority     smallint NOT NULL,
    queue        text NOT NULL,
    scheduled_at timestamptz NOT NULL,
    state        text NOT NULL
);
