-- name: PublicURLsRemember :exec
INSERT INTO public_urls (url, slug) SELECT unnest(@urls::text[]), unnest(@slugs::text[]) ORDER BY 1
ON CONFLICT (url) DO UPDATE SET slug = excluded.slug;

-- name: PublicURLsExcept :many
SELECT url, slug FROM public_urls WHERE url <> ALL (@current_urls::text[]) ORDER BY url;
