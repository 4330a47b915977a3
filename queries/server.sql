-- What the server and its catalogue say. These also run before the first migration.

-- name: ServerIdentity :one
SELECT current_setting('server_version_num')::integer AS version, pg_backend_pid()::integer AS process_id;

-- name: ServerIsReadOnly :one
SELECT current_setting('transaction_read_only')::boolean;

-- name: SchemaInspect :one
-- A clash is a name that must be free and isn't, or an index that has a name of ours on a table that is not.
SELECT
    -- The mark is migrations.Mark. A database of 0.1.0 has none, and is known by a table that nobody else has.
    (to_regclass('verification_resend_receipts') IS NOT NULL
        OR obj_description(to_regclass('goose_db_version'), 'pg_class') IS NOT DISTINCT FROM 'Counterfoil')::boolean AS is_ours,
    (current_schema() IS NOT NULL)::boolean AS has_schema,
    ARRAY(
        SELECT DISTINCT n.nspname || '.' || taken.name
        FROM (
            SELECT c.relname::text AS name, c.relnamespace AS namespace FROM pg_catalog.pg_class c
            UNION ALL
            SELECT t.typname::text, t.typnamespace FROM pg_catalog.pg_type t
        ) taken
        JOIN pg_catalog.pg_namespace n ON n.oid = taken.namespace
        WHERE taken.name = ANY (@free_names::text[]) AND (
            n.nspname = current_schema()
            -- These two libraries would find their tables in any schema of the path, and use them.
            OR n.nspname = ANY (current_schemas(false)) AND taken.name ~ '^(river|goose)_'
        )
        UNION
        -- A step drops an index by its name, in whichever schema of the path it is.
        SELECT t.relnamespace::regnamespace::text || '.' || i.relname
        FROM pg_catalog.pg_index x
        JOIN pg_catalog.pg_class i ON i.oid = x.indexrelid
        JOIN pg_catalog.pg_class t ON t.oid = x.indrelid
        WHERE i.relname = ANY (@our_names::text[]) AND pg_table_is_visible(i.oid) AND (
            t.relname <> ALL (@our_names::text[])
            OR t.relnamespace IS DISTINCT FROM (SELECT r.relnamespace FROM pg_catalog.pg_class r WHERE r.oid = to_regclass('verification_resend_receipts'))
        )
        ORDER BY 1
    )::text[] AS clashes;

-- name: SchemaGrants :one
-- Both lists are quoted for a REVOKE. The role 0 is everyone.
SELECT coalesce(string_agg(DISTINCT granted.role_name, ', '), '')::text AS roles,
    coalesce(string_agg(DISTINCT granted.table_name, ', '), '')::text AS tables
FROM (
    SELECT c.relnamespace::regnamespace::text || '.' || c.relname AS table_name,
        CASE acl.grantee WHEN 0 THEN 'PUBLIC' ELSE acl.grantee::regrole::text END AS role_name
    FROM pg_catalog.pg_class c, aclexplode(c.relacl) acl
    WHERE c.relname = ANY (@names::text[]) AND pg_table_is_visible(c.oid)
      AND acl.grantee <> c.relowner AND acl.grantee <> to_regrole(quote_ident(current_user))
) granted;
