package bed

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// LogStatements are the options of a server whose statements a test counts.
var LogStatements = []string{"log_statement=all", "log_line_prefix=%a "}

// statementLine leaves out River's own pool, which polls whatever happens, and the pools' pings.
var statementLine = regexp.MustCompile(`(?m)^(?:counterfoil jobs .*|.*LOG:  statement: -- ping|.*LOG:  (?:statement|execute [^:]*): (.*))$`)

// Statements returns the first line of each statement that the server ran during some work.
func (s *Server) Statements(t testing.TB, work func()) (statements []string) {
	t.Helper()
	log := filepath.Join(s.dir, "postgres.log")
	before := len(Must(os.ReadFile(log))(t))
	work()
	for _, line := range statementLine.FindAllSubmatch(Must(os.ReadFile(log))(t)[before:], -1) {
		if len(line[1]) > 0 {
			statements = append(statements, string(line[1]))
		}
	}
	return statements
}
