-- name: TalliesInsert :exec
INSERT INTO tallies (app_id, day, metric, label)
SELECT unnest(@apps::integer[]), unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]);

-- name: CountsSubtract :exec
-- A tally can only add. The order is that of TalliesFold, so that the two can't wait for each other.
INSERT INTO daily_counts (app_id, day, metric, label, total)
SELECT unnest(@apps::integer[]), unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]), -1 ORDER BY 1, 2, 3, 4
ON CONFLICT ON CONSTRAINT daily_counts_pkey DO UPDATE SET total = daily_counts.total + excluded.total;

-- name: TalliesFold :exec
WITH taken AS (DELETE FROM tallies RETURNING app_id, day, metric, label)
INSERT INTO daily_counts (app_id, day, metric, label, total)
SELECT app_id, day, metric, label, count(*) FROM taken GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
ON CONFLICT ON CONSTRAINT daily_counts_pkey DO UPDATE SET total = daily_counts.total + excluded.total;
