package migrations

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mark says that a table of versions is ours. The query SchemaInspect looks for it.
const Mark = "COMMENT ON TABLE goose_db_version IS 'Counterfoil'"

// libraryNames are those that goose and River's steps take, some only for a while.
var libraryNames = []string{
	"goose_db_version", "goose_db_version_id_seq", "river_job_id_seq", "river_notification_id_seq",
	"river_client", "river_client_queue", "river_job", "river_job_state",
	"river_leader", "river_migration", "river_notification", "river_queue",
}

// Functions lists the functions that the steps create.
var Functions = []string{"river_job_state_in_bitmask", "log_ledger_change"}

// created finds a new table's, type's or index's name. An index with none gets one that is free.
var created = regexp.MustCompile(`(?m)^CREATE (?:TABLE|TYPE|(?:UNIQUE )?INDEX)(?: CONCURRENTLY)?(?: IF NOT EXISTS)? ([a-z_]+)`)

// Names lists what the steps create, and so what must be free in a schema before the first.
func Names() []string { return slices.Concat(libraryNames, NamesAfter(0)) }

// NamesAfter lists what the later steps in SQL create.
func NamesAfter(step int64) (names []string) {
	files, _ := Files.ReadDir(".") // embedded files can always be read
	for _, file := range files {
		digits, _, _ := strings.Cut(file.Name(), "_")
		if number, _ := strconv.ParseInt(digits, 10, 64); number <= step {
			continue
		}
		statements, _ := Files.ReadFile(file.Name())
		for _, match := range created.FindAllSubmatch(statements, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}
