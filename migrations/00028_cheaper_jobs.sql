-- +goose Up

-- River makes these two indexes for applications that search jobs by their JSON. Neither River nor Counterfoil does, and each
-- mail's job wrote to both of them three times.
DROP INDEX IF EXISTS river_job_args_index, river_job_metadata_index;
