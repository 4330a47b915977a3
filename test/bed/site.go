package bed

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

// Binary is the built counterfoil.
func Binary(t testing.TB) string { return Build(t, "./cmd/counterfoil") }

// Site is one installation. Its first node answers at the public URL.
type Site struct {
	*Node
	DB        *Database
	Relay     *Relay
	SecretKey string
	// Variables are every node's. A later one replaces an earlier one of the same name.
	Variables []string

	t       testing.TB
	address string
	// ownBinary is empty for a site that runs this working tree's.
	ownBinary string
}

// NewSite starts an installation with one node, and these variables besides the usual ones.
func NewSite(t testing.TB, variables ...string) *Site {
	t.Helper()
	s := Plan(t, NewDatabase(t), variables...)
	s.Start()
	return s
}

// ParallelSite is NewSite for a test that runs beside others. Each has a database, a relay and a node of its own.
func ParallelSite(t *testing.T, variables ...string) *Site {
	t.Helper()
	t.Parallel()
	return NewSite(t, variables...)
}

// ParallelPlan is ParallelSite with no node started.
func ParallelPlan(t *testing.T) *Site {
	t.Helper()
	t.Parallel()
	return Plan(t, NewDatabase(t))
}

// Plan returns an installation with no node yet. When the test ends, its ledger must keep every promise.
func Plan(t testing.TB, db *Database, variables ...string) *Site {
	t.Helper()
	s := plan(t, db, variables)
	t.Cleanup(db.checkPromises)
	return s
}

// Install is Plan for any release's binary, on an empty database. That binary migrates the database, opens the
// signup form and makes the API key, since a release refuses a newer schema. Only its own audit command can check the ledger.
func Install(t testing.TB, binary string, db *Database, variables ...string) *Site {
	t.Helper()
	s := plan(t, db, variables)
	s.ownBinary = binary
	s.Command("migrate")
	s.Command("settings", "set", "public_signup=true")
	db.APIKey = s.Command("api-keys", "create", "tests")
	return s
}

// Upgrade makes the site's later nodes and commands this working tree's. Its ledger must then keep every promise.
func (s *Site) Upgrade() {
	s.ownBinary = ""
	s.t.Cleanup(s.DB.checkPromises)
}

func plan(t testing.TB, db *Database, variables []string) *Site {
	t.Helper()
	s := &Site{DB: db, Relay: NewRelay(t), SecretKey: secret.NewServerKey(), t: t, address: FreeAddress(t)}
	usual := []string{
		"COUNTERFOIL_DATABASE_URL=" + db.URL,
		"COUNTERFOIL_PUBLIC_URL=http://" + s.address,
		"COUNTERFOIL_SECRET_KEYS=" + s.SecretKey,
		"COUNTERFOIL_SMTP_URL=smtp://" + s.Relay.Address,
		"COUNTERFOIL_MAIL_FROM=verify@example.com",
		"COUNTERFOIL_WEBHOOK_NETWORKS=127.0.0.1/32",
	}
	s.Variables = slices.Concat(usual, variables)
	return s
}

func (s *Site) binary() string {
	s.t.Helper()
	if s.ownBinary != "" {
		return s.ownBinary
	}
	return Binary(s.t)
}

// Node is a running counterfoil serve.
type Node struct {
	*Process
	API
}

// Start runs the first node, again if it was stopped. Arguments are flags, or variables for it alone.
func (s *Site) Start(args ...string) {
	s.t.Helper()
	s.Node = s.StartAt(s.address, args...)
}

// Another runs one more node.
func (s *Site) Another(args ...string) *Node {
	s.t.Helper()
	return s.StartAt(FreeAddress(s.t), args...)
}

// StartAt runs a node on an address.
func (s *Site) StartAt(address string, args ...string) *Node {
	s.t.Helper()
	variables, flags := append(slices.Clone(s.Variables), "COUNTERFOIL_LISTEN="+address), []string{"serve"}
	for _, arg := range args {
		if strings.HasPrefix(arg, "--") {
			flags = append(flags, arg)
		} else {
			variables = append(variables, arg)
		}
	}
	process := Spawn(s.t, s.binary(), variables, flags...)
	process.AwaitOutput(`"msg":"started"`)
	return &Node{process, s.client("http://"+address, s.DB.APIKey)}
}

// client returns a client of one of the site's nodes.
func (s *Site) client(url, key string) API {
	api := NewAPI(s.t, url, key)
	api.site = s
	return api
}

// ReplaceServerKey rotates to a new server key, and starts a node that no longer has the old key.
func ReplaceServerKey(s *Site, flags ...string) {
	fresh := secret.NewServerKey()
	s.Stop(syscall.SIGTERM)
	s.Start("COUNTERFOIL_SECRET_KEYS="+fresh+","+s.SecretKey, "--role=web")
	s.Stop(syscall.SIGTERM)
	s.SecretKey = fresh
	s.Variables = append(s.Variables, "COUNTERFOIL_SECRET_KEYS="+fresh)
	s.Start(flags...)
}

// Try runs a command, however it ends.
func (s *Site) Try(stdin string, args ...string) Ran {
	s.t.Helper()
	return Run(s.t, s.binary(), s.Variables, stdin, args...)
}

// Command runs one that must succeed, and returns its output without the last line break.
func (s *Site) Command(args ...string) string {
	s.t.Helper()
	ran := s.Try("", args...)
	if ran.Status != 0 {
		s.t.Fatalf("counterfoil %v: %s%s", args, ran.Stdout, ran.Stderr)
	}
	return strings.TrimSuffix(ran.Stdout, "\n")
}

// Set saves settings, each as NAME=VALUE.
func (s *Site) Set(pairs ...string) {
	s.t.Helper()
	s.DB.Set(pairs...)
}

// Set saves settings, each as NAME=VALUE.
func (db *Database) Set(pairs ...string) {
	db.t.Helper()
	values := settings.Values{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	Must(settings.NewStore(db.DB).Save(db.t.Context(), ledger.DefaultApp, settings.Edit{Values: values, Owner: true, Act: auditlog.CommandLine}))(db.t)
}

// Begin creates a verification through the API, and returns its receipt and its mail once that is recorded.
func (s *Site) Begin(user, email string) (Response, Mail) {
	s.t.Helper()
	return s.BeginIn(s.API, user, email)
}

// MailCount returns how many mails the relay got, once no more can come. It needs a worker to be running.
// It waits for the jobs too, since a job that wrongly sends a cancelled or accepted mail shows nowhere else.
func (s *Site) MailCount() int {
	s.t.Helper()
	s.Settle()
	s.DB.Await("0", "SELECT count(*) FROM river_job WHERE kind = 'send_mail' AND finalized_at IS NULL")
	return len(s.Relay.Mails(""))
}

// Settle waits until no mail is queued.
func (s *Site) Settle() {
	s.t.Helper()
	s.DB.Await("0", "SELECT count(*) FROM outbox_events WHERE state = 'queued'")
}

// AwaitFirstPruning returns once the pruning that a node does at its start is over.
// That job's row is soon deleted, so the sweep's, which is queued with it and then again and again, shows that it was queued.
func (s *Site) AwaitFirstPruning() {
	s.t.Helper()
	s.DB.Await("t", "SELECT bool_and(kind <> 'prune' OR state = 'completed') FROM river_job WHERE kind IN ('prune', 'announce_expiries')")
}
