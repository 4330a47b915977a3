package bed

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/dev/clock"
	"counterfoil/internal/dev/localpg"
	"counterfoil/internal/invariant"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
)

// Password is that of the operators in every database: owner@, support@ and product@example.com.
const Password = "correct horse battery"

// Server is a PostgreSQL server with a migrated template, whose signup form is open.
type Server struct {
	*localpg.Server
	dir       string
	apiKey    string
	databases atomic.Int32
}

var shared *Server

// Nothing here crashes the shared server, so it needs no fsync.
var startShared = sync.OnceValue(func() (err error) {
	shared, err = startServer(filepath.Join(scratch, "shared"), "fsync=off", "max_connections=400")
	return err
})

func stopSharedServer() {
	if shared != nil {
		shared.Close()
	}
}

// OwnServer starts a server that the test may crash, or measure.
func OwnServer(t testing.TB, options ...string) *Server {
	t.Helper()
	server := Must(startServer(Folder(t), options...))(t)
	t.Cleanup(server.Close)
	return server
}

func startServer(dir string, options ...string) (*Server, error) {
	ctx := context.Background()
	running, err := localpg.Start(ctx, dir, options...)
	if err != nil {
		return nil, err
	}
	server := &Server{Server: running, dir: dir}
	if err := server.exec(ctx, "CREATE DATABASE migrated"); err != nil {
		return nil, err
	}
	db, err := postgres.Open(ctx, postgres.Config{URL: server.URL("migrated")})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = db.Migrate(ctx, settings.Defaults().WithOpenSignup().Values)
	for _, role := range ledger.Roles {
		err = errors.Join(err, operator.NewAccounts(db).Add(ctx, string(role)+"@example.com", role, Password, auditlog.CommandLine))
	}
	key, keyErr := apikey.NewStore(db).Create(ctx, ledger.DefaultApp, "tests", ledger.ScopeAll, auditlog.CommandLine)
	server.apiKey = key
	return server, errors.Join(err, keyErr)
}

func (s *Server) exec(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// Database is one test's own.
type Database struct {
	*postgres.DB
	Reports *postgres.Reports
	// Pool is for a test's own SQL.
	Pool *pgxpool.Pool

	Name, URL, APIKey string

	t testing.TB
}

// NewDatabase returns a migrated database on the shared server, with a clock that Advance moves.
func NewDatabase(t testing.TB) *Database {
	t.Helper()
	Check(t, startShared())
	db := shared.open(t, "migrated", "&search_path="+clock.SearchPath)
	Check(t, clock.Install(t.Context(), db.Pool))
	return db
}

// EmptyDatabase returns one on the shared server that has no schema.
func EmptyDatabase(t testing.TB) *Database {
	t.Helper()
	Check(t, startShared())
	return shared.Empty(t)
}

// DatabaseFromDump is a new database that holds what a file from pg_dump does.
func DatabaseFromDump(t testing.TB, file string) *Database {
	t.Helper()
	db := EmptyDatabase(t)
	load := Tool(t, "psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", file, db.URL)
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("load the dump: %v: %s", err, output)
	}
	return db
}

// Migrated returns a migrated database that keeps real time.
func (s *Server) Migrated(t testing.TB) *Database { return s.open(t, "migrated", "") }

// Empty returns a database that has no schema.
func (s *Server) Empty(t testing.TB) *Database { return s.open(t, "template0", "") }

func (s *Server) open(t testing.TB, template, options string) *Database {
	t.Helper()
	name := fmt.Sprint("test_", s.databases.Add(1))
	Check(t, s.exec(t.Context(), "CREATE DATABASE "+name+" TEMPLATE "+template))
	url := s.URL(name) + options
	product := Must(postgres.Open(t.Context(), postgres.Config{URL: url}))(t)
	db := &Database{
		DB:      product,
		Reports: Must(product.OpenReports(t.Context()))(t),
		Pool:    product.JobPool(), // no River client works on it here
		Name:    name,
		URL:     url,
		APIKey:  s.apiKey,
		t:       t,
	}
	t.Cleanup(func() {
		db.Reports.Close()
		db.Close()
		_ = s.exec(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)")
	})
	return db
}

// Advance lets time pass for the ledger.
func (db *Database) Advance(by time.Duration) {
	db.t.Helper()
	Check(db.t, clock.Advance(db.t.Context(), db.Pool, by))
}

// Exec runs SQL.
func (db *Database) Exec(sql string, args ...any) {
	db.t.Helper()
	Must(db.Pool.Exec(db.t.Context(), sql, args...))(db.t)
}

// Rows returns a query's result as text: spaces between columns, commas between rows, and - for null.
func (db *Database) Rows(sql string, args ...any) string {
	db.t.Helper()
	rows, _ := db.Pool.Query(db.t.Context(), sql, append([]any{pgx.QueryExecModeSimpleProtocol}, args...)...)
	lines := Must(pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var cells []string
		for _, cell := range row.RawValues() {
			if cell == nil {
				cell = []byte("-")
			}
			cells = append(cells, string(cell))
		}
		return strings.Join(cells, " "), nil
	}))(db.t)
	return strings.Join(lines, ", ")
}

// Expect ends the test unless the query gives these rows.
func (db *Database) Expect(want, sql string, args ...any) {
	db.t.Helper()
	Equal(db.t, sql, db.Rows(sql, args...), want)
}

// Await waits until the query gives these rows.
func (db *Database) Await(want, sql string, args ...any) {
	db.t.Helper()
	for deadline := time.Now().Add(patience); db.Rows(sql, args...) != want && time.Now().Before(deadline); {
		time.Sleep(25 * time.Millisecond)
	}
	db.Expect(want, sql, args...)
}

// Dump returns the whole database as pg_dump writes it.
func (db *Database) Dump(flags ...string) string {
	db.t.Helper()
	url, _, _ := strings.Cut(db.URL, "&")
	return string(Must(Tool(db.t, "pg_dump", append(flags, url)...).Output())(db.t))
}

// Tool returns a command for one of PostgreSQL's programs.
func Tool(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), filepath.Join(Must(localpg.BinDir(""))(t), program), args...)
}

func (db *Database) checkPromises() {
	for _, finding := range Must(invariant.Check(context.Background(), db.Reports))(db.t) {
		if len(finding.Broken) > 0 {
			db.t.Errorf("broken: %s: %s %v", finding.Promise, finding.Table, finding.Broken)
		}
	}
}

// The ledger, in the order that it was written.
const (
	Receipts = "SELECT decision, reason, token_version, token_action FROM verification_resend_receipts ORDER BY created_at"
	Commands = "SELECT status FROM verification_commands ORDER BY created_at"
	Outbox   = "SELECT state, trouble FROM outbox_events ORDER BY created_at"
	Attempts = "SELECT stage, trouble FROM delivery_attempts ORDER BY created_at"
	Uses     = "SELECT kind, outcome FROM token_uses ORDER BY created_at"
	Statuses = "SELECT status, method FROM verifications ORDER BY created_at"
	Tokens   = `SELECT version, CASE WHEN consumed_at IS NOT NULL THEN 'consumed' WHEN revoked_at IS NOT NULL THEN 'revoked' ELSE 'open' END
		FROM email_verification_tokens ORDER BY issued_at`
)
