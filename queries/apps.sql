-- name: AppsList :many
SELECT id, slug, name, closed_at, public_url FROM apps ORDER BY id;

-- name: AppSlug :one
SELECT slug FROM apps WHERE id = @id;

-- name: AppInsert :one
-- Adds an app with the next id. The caller must hold the lock on the list of apps, so that no two apps get the same id.
INSERT INTO apps (id, slug, name) SELECT max(a.id) + 1, @slug, @name FROM apps a
RETURNING id, slug, name, closed_at, public_url;

-- name: AppRename :exec
UPDATE apps SET name = @name WHERE id = @id;

-- name: AppSetClosed :execrows
-- Closes or reopens an app. It changes no row if the app is already in that state.
UPDATE apps SET closed_at = CASE WHEN @closed::boolean THEN statement_timestamp() END
WHERE id = @id AND (closed_at IS NOT NULL) <> @closed::boolean;

-- name: AppWithPublicURL :one
SELECT slug FROM apps WHERE public_url = @public_url::text AND id <> @other_than;

-- name: AppSetPublicURL :exec
UPDATE apps SET public_url = nullif(@public_url::text, '') WHERE id = @id;

-- name: AppOfVerification :one
SELECT app_id FROM verifications WHERE id = @id;

-- name: PublicURLsRemember :exec
INSERT INTO public_urls (url, slug) SELECT unnest(@urls::text[]), unnest(@slugs::text[]) ORDER BY 1
ON CONFLICT (url) DO UPDATE SET slug = excluded.slug;

-- name: PublicURLsExcept :many
SELECT url, slug FROM public_urls WHERE url <> ALL (@current_urls::text[]) ORDER BY url;
