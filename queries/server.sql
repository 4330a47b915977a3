-- These queries read the server's settings and catalogue. They also run before the first migration, so they use none of our tables.

-- name: ServerIdentity :one
SELECT current_setting('server_version_num')::integer AS version, pg_backend_pid()::integer AS process_id;

-- name: ServerIsReadOnly :one
SELECT current_setting('transaction_read_only')::boolean;

-- name: ServerTryDisk :exec
-- Fails if the server's disk has no room. The rows do not fit into the least work_mem, so the server writes them to a temporary file
-- of 56 kB, which it deletes at once. Updating a row would prove less, since a full disk still has room inside a table's pages.
SELECT count(*) FROM generate_series(1, CASE WHEN set_config('work_mem', '64kB', true) IS NOT NULL THEN 4000 END);

-- name: SchemaInspect :one
-- Reports whether the schema is Counterfoil's, and lists the clashes: the objects that have one of free_names, and the indexes that
-- have one of our_names but belong to another program's table.
SELECT
    -- migrations.Mark sets this comment. A database of release 0.1.0 lacks it, and is recognised by its table of receipts.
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
            -- River and goose would use another program's tables from any schema on the search path.
            OR n.nspname = ANY (current_schemas(false)) AND taken.name ~ '^(river|goose)_'
        )
        UNION
        -- A migration that drops an index by name would drop another program's index from any schema on the search path.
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
-- Returns the other roles that have grants on our tables, and those tables, as two lists ready for a REVOKE. Role 0 is PUBLIC.
SELECT coalesce(string_agg(DISTINCT granted.role_name, ', '), '')::text AS roles,
    coalesce(string_agg(DISTINCT granted.table_name, ', '), '')::text AS tables
FROM (
    SELECT c.relnamespace::regnamespace::text || '.' || c.relname AS table_name,
        CASE acl.grantee WHEN 0 THEN 'PUBLIC' ELSE acl.grantee::regrole::text END AS role_name
    FROM pg_catalog.pg_class c, aclexplode(c.relacl) acl
    WHERE c.relname = ANY (@names::text[]) AND pg_table_is_visible(c.oid)
      AND acl.grantee <> c.relowner AND acl.grantee <> to_regrole(quote_ident(current_user))
) granted;

-- name: SchemaRevokeStatements :many
-- Returns the statements that revoke all that PUBLIC (role 0), anon and authenticated may do with our tables, their sequences and our
-- functions. It skips the objects that the current role does not own, since only an owner can revoke.
WITH our_schema AS (
    SELECT c.relnamespace AS id FROM pg_catalog.pg_class c WHERE c.oid = to_regclass('goose_db_version')
), our_tables AS (
    SELECT c.oid AS id FROM pg_catalog.pg_class c
    WHERE c.relnamespace IN (SELECT id FROM our_schema) AND c.relname = ANY (@table_names::text[])
), grants AS (
    -- GRANT and REVOKE take a sequence as a table. Revoking on a table also revokes on each of its columns.
    SELECT 'TABLE' AS kind, c.oid::regclass::text AS object_name, c.relowner AS owner_id, acl.grantee::oid AS grantee
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid, aclexplode(c.relacl || a.attacl) acl
    WHERE c.oid IN (SELECT id FROM our_tables)
       OR c.relkind = 'S' AND c.oid IN (SELECT d.objid FROM pg_catalog.pg_depend d WHERE d.refobjid IN (SELECT id FROM our_tables))
    UNION
    SELECT 'FUNCTION', f.oid::regprocedure::text, f.proowner, acl.grantee::oid
    FROM pg_catalog.pg_proc f, aclexplode(coalesce(f.proacl, acldefault('f', f.proowner))) acl
    WHERE f.pronamespace IN (SELECT id FROM our_schema) AND f.proname = ANY (@function_names::text[])
), named AS (
    SELECT g.kind, g.object_name, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END AS role_name
    FROM grants g WHERE g.grantee <> g.owner_id AND pg_has_role(g.owner_id, 'USAGE')
), unwanted AS (
    SELECT n.kind, n.object_name, n.role_name FROM named n WHERE n.role_name IN ('PUBLIC', 'anon', 'authenticated')
)
SELECT format('REVOKE ALL ON %s %s FROM %s CASCADE', u.kind, u.object_name, u.role_name)::text AS statement FROM unwanted u
UNION
-- Roles that were granted our tables need River's function to write a job. They could run that function as members of PUBLIC, which now
-- loses the privilege, so grant it to each of them by name.
SELECT format('GRANT EXECUTE ON FUNCTION %s TO %s', u.object_name, other.role_name)::text FROM unwanted u, named other
WHERE u.kind = 'FUNCTION' AND u.role_name = 'PUBLIC' AND other.role_name NOT IN (SELECT role_name FROM unwanted);
