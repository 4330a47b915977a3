-- +goose Up

ALTER TYPE cancel_cause ADD VALUE 'operator';

-- Background work that is done in steps. No column may hold a user's address or free text, because erasure does not look here.
CREATE TABLE tasks (
    id             uuid PRIMARY KEY,
    kind           text NOT NULL,
    actor          text NOT NULL,
    params         jsonb NOT NULL,
    position       jsonb NOT NULL DEFAULT '{}', -- the cursor from which the next step goes on
    steps          integer NOT NULL DEFAULT 0,
    total          integer NOT NULL,
    done           integer NOT NULL DEFAULT 0,
    counts         jsonb NOT NULL DEFAULT '{}',
    created_at     timestamptz NOT NULL,
    attended_until timestamptz, -- until then a command or a request is running the steps, and the task's job waits
    finished_at    timestamptz
);
CREATE INDEX ON tasks (created_at);

-- The verifications that a bulk action has selected, and what it did with each. Erasing a person deletes their rows.
CREATE TABLE task_items (
    verification_id uuid NOT NULL REFERENCES verifications ON DELETE CASCADE,
    task_id         uuid NOT NULL REFERENCES tasks ON DELETE CASCADE,
    since           timestamptz NOT NULL, -- the time of the mail or the block for which the verification was selected
    outcome         text NOT NULL DEFAULT 'pending',
    PRIMARY KEY (verification_id, task_id)
);
CREATE INDEX ON task_items (task_id, outcome, since, verification_id);
