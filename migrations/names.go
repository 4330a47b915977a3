package migrations

import (
	"regexp"
	"slices"
)

// Mark says that a table of versions is ours. The query SchemaInspect looks for it.
const Mark = "COMMENT ON TABLE goose_db_version IS 'Counterfoil'"

// libraryNames are those that goose and River's steps take, some only for a while.
var libraryNames = []string{
	"goose_db_version",
	"river_client", "river_client_queue", "river_job", "river_job_state",
	"river_leader", "river_migration", "river_notification", "river_queue",
}

// created finds a new table's, type's or index's name. An index with none gets one that is free.
var created = regexp.MustCompile(`(?m)^CREATE (?:TABLE|TYPE|(?:UNIQUE )?INDEX)(?: CONCURRENTLY)?(?: IF NOT EXISTS)? ([a-z_]+)`)

// Names lists what the steps create, and so what must be free in a schema before the first.
func Names() []string {
	names := slices.Clone(libraryNames)
	files, _ := Files.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		step, _ := Files.ReadFile(file.Name())
		for _, match := range created.FindAllSubmatch(step, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}
