// Package server makes one running process out of the other packages: it reads the configuration,
// calls the constructors, and starts and stops the listeners and the workers.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/errgroup"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/tracing"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	"counterfoil/web"
)

// Node holds the parts that the listeners and the workers share.
type Node struct {
	config   Config
	db       *postgres.DB
	reportDB *postgres.Reports
	keyring  *secret.Keyring
	settings *settings.Store
	sites    *apps.Sites
	services *verification.AllApps
	recorder *delivery.Recorder
	reports  *report.Reader
	apiKeys  *apikey.Store
	auditLog *auditlog.Log
	// mailers are the relays, in the order of preference. A web node may have none.
	mailers []*mailer.Mailer
}

// Open connects to the database and migrates it. The caller must Close the node.
func Open(ctx context.Context, config Config) (n *Node, err error) {
	config.Database.IsNode = true
	db, err := MigrateDatabase(ctx, config.Database, settings.Defaults())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			db.Close()
		}
	}()
	if err := logDatabaseSetup(ctx, db); err != nil {
		return nil, err
	}
	keyring, err := secret.Load(ctx, db.Queries, config.ServerKeys)
	if err != nil {
		return nil, err
	}
	if err := webhook.NewEndpoints(db, config.ServerKeys).Reseal(ctx); err != nil {
		return nil, err
	}
	if err := operator.NewSecondFactors(db, keyring).Reseal(ctx); err != nil {
		return nil, err
	}
	if !config.passwordLogin {
		if err := operator.NewAccounts(db).EndPasswordSessions(ctx); err != nil {
			return nil, err
		}
	}
	sites, err := apps.ReadSites(ctx, db, config.PublicURL)
	if err != nil {
		return nil, err
	}
	reportDB, err := db.OpenReports(ctx)
	if err != nil {
		return nil, err
	}
	store := settings.NewStore(db)
	if config.noLimits {
		store = store.WithoutLimits()
	}
	return &Node{
		config:   config,
		db:       db,
		reportDB: reportDB,
		keyring:  keyring,
		settings: store,
		sites:    sites,
		services: verification.NewAllApps(db, keyring, store, config.PublicURL),
		recorder: delivery.NewRecorder(db, store, config.Relays...),
		reports:  report.NewReader(reportDB, store, keyring),
		apiKeys:  apikey.NewStore(db),
		auditLog: auditlog.NewLog(db),
		mailers:  config.Mailers(),
	}, nil
}

// logDatabaseSetup logs whether the database is behind a connection pooler, and warns if its tables are exposed to others.
func logDatabaseSetup(ctx context.Context, db *postgres.DB) error {
	if db.Pooled() {
		slog.InfoContext(ctx, "the database is behind a pooler, so nothing is kept in a session")
	}
	exposure, err := db.Exposure(ctx)
	if exposure != nil {
		slog.WarnContext(ctx, exposure.Found, "remedy", exposure.Remedy)
	}
	return err
}

// firstMailer returns the main relay's mailer, or nil on a node with no relay.
func (n *Node) firstMailer() *mailer.Mailer {
	if len(n.mailers) == 0 {
		return nil
	}
	return n.mailers[0]
}

// Close ends the connections to the relay and to the database.
func (n *Node) Close() {
	for _, m := range n.mailers {
		m.Close()
	}
	n.reportDB.Close()
	n.db.Close()
}

// OpenDatabase connects to the database without upgrading its schema. It does create the schema in an empty database, so
// that any command can be the first to be run.
func OpenDatabase(ctx context.Context, config postgres.Config) (*postgres.DB, error) {
	return openDatabase(ctx, config, func(db *postgres.DB) error { return db.SetUpIfEmpty(ctx, settings.Defaults().Values) })
}

// MigrateDatabase connects to the database and upgrades its schema. An empty database starts with firstSettings.
func MigrateDatabase(ctx context.Context, config postgres.Config, firstSettings *settings.Settings) (*postgres.DB, error) {
	return openDatabase(ctx, config, func(db *postgres.DB) error { return db.Migrate(ctx, firstSettings.Values) })
}

func openDatabase(ctx context.Context, config postgres.Config, prepareSchema func(*postgres.DB) error) (*postgres.DB, error) {
	db, err := postgres.Open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("COUNTERFOIL_DATABASE_URL: %w", err)
	}
	if err := prepareSchema(db); err != nil {
		db.Close()
		return nil, err
	}
	if _, err := db.CompareClocks(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// drainTime is how long shutdown waits for requests in flight. It is enough for any request except a long export.
const drainTime = 10 * time.Second

// Extras are what counterfoil dev adds to a node. The zero value is for production.
type Extras struct {
	Inbox *inbox.Inbox
	// SampleData says that the database holds made-up traffic.
	SampleData bool
	// OnStarted runs once the node takes requests.
	OnStarted func()
}

// Listen opens a TCP listener, or returns nil if the address is empty. name is the variable or flag to blame in an error.
func Listen(ctx context.Context, name, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return listener, nil
}

// server is an app with its listener.
type server struct {
	name     string
	listener net.Listener
	app      *fiber.App
}

// Run serves until ctx ends or a later release migrates the database, and then finishes the requests and the mails
// in flight. The public listener may be nil.
func (n *Node) Run(ctx context.Context, public net.Listener, extras Extras) error {
	servers, err := n.servers(ctx, public, extras)
	if err != nil {
		return err
	}
	flushSpans := tracing.Setup(ctx)
	defer flushSpans()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return n.db.WatchSchema(ctx) })
	go n.db.WatchClock(ctx)
	if n.config.Role != WorkerRole {
		go n.sites.Follow(ctx)
		if n.config.adminURL == "" {
			slog.Warn("the console is not served, since COUNTERFOIL_PUBLIC_URL has a path: set COUNTERFOIL_ADMIN_URL or COUNTERFOIL_ADMIN_LISTEN")
		}
	}
	if n.config.Role != WebRole {
		workers, err := n.startWorkers(ctx)
		if err != nil {
			return err
		}
		group.Go(func() error {
			<-workers.Stopped()
			return nil
		})
	}
	for _, s := range servers {
		slog.Info("listening", "for", s.name, "address", s.listener.Addr().String())
		group.Go(func() error { return s.serveUntilDone(ctx) })
	}
	slog.Info("started", "role", n.config.Role)
	if extras.OnStarted != nil {
		extras.OnStarted()
	}
	defer slog.Info("stopped")
	return group.Wait()
}

// servers opens the console's and the metrics' listeners, and pairs every listener with its Fiber app. Run calls it
// before starting any work, so that a port in use stops the node at once.
func (n *Node) servers(ctx context.Context, public net.Listener, extras Extras) ([]server, error) {
	var servers []server
	if public != nil {
		servers = append(servers, server{"http", public, n.PublicApp(extras)})
	}
	if n.config.adminListen != "" && n.config.Role != WorkerRole {
		listener, err := Listen(ctx, "COUNTERFOIL_ADMIN_LISTEN", n.config.adminListen)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server{"console", listener, n.consoleApp(extras)})
	}
	if n.config.metricsListen != "" {
		listener, err := Listen(ctx, "COUNTERFOIL_METRICS_LISTEN", n.config.metricsListen)
		if err != nil {
			return nil, err
		}
		servers = append(servers, server{"metrics", listener, n.metricsApp()})
	}
	return servers, nil
}

func (s server) serveUntilDone(ctx context.Context) error {
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(s.app, s.listener) }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("serve %s: %w", s.name, err)
		}
		return nil
	case <-ctx.Done():
	}
	if err := s.app.ShutdownWithTimeout(drainTime); err != nil {
		slog.Warn("some connections were still open", "error", err)
	}
	return nil
}

// NewLogger returns a logger that writes to handler, with times in UTC whatever the host's zone.
func NewLogger(handler slog.Handler) *slog.Logger { return slog.New(utcHandler{handler}) }

// utcHandler converts each record's time to UTC. slog's ReplaceAttr hook could do the same, but it runs for every field,
// and makes logging a request about 50% slower.
type utcHandler struct{ slog.Handler }

func (h utcHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Time = record.Time.UTC()
	return h.Handler.Handle(ctx, record)
}

func (h utcHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return utcHandler{h.Handler.WithAttrs(attrs)}
}

func (h utcHandler) WithGroup(name string) slog.Handler {
	return utcHandler{h.Handler.WithGroup(name)}
}
