-- name: TalliesInsert :exec
INSERT INTO tallies (day, metric, label) SELECT unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]);

-- name: CountsSubtract :exec
-- A tally can only add. The order is that of TalliesFold, so that the two can't wait for each other.
INSERT INTO daily_counts (day, metric, label, total)
SELECT unnest(@days::date[]), unnest(@metrics::text[]), unnest(@labels::text[]), -1 ORDER BY 1, 2, 3
ON CONFLICT (day, metric, label) DO UPDATE SET total = daily_counts.total + excluded.total;

-- name: TalliesFold :exec
WITH taken AS (DELETE FROM tallies RETURNING day, metric, label)
INSERT INTO daily_counts (day, metric, label, total)
SELECT day, metric, label, count(*) FROM taken GROUP BY day, metric, label ORDER BY day, metric, label
ON CONFLICT (day, metric, label) DO UPDATE SET total = daily_counts.total + excluded.total;
