-- name: TalliesInsert :exec
INSERT INTO tallies (day, metric, label) SELECT unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]);

-- name: TalliesFold :exec
WITH taken AS (DELETE FROM tallies RETURNING day, metric, label)
INSERT INTO daily_counts (day, metric, label, total)
SELECT day, metric, label, count(*) FROM taken GROUP BY day, metric, label ORDER BY day, metric, label
ON CONFLICT (day, metric, label) DO UPDATE SET total = daily_counts.total + excluded.total;
