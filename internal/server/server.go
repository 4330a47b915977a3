// Package server makes one running process out of the other packages: it reads the configuration,
// calls the constructors, and starts and stops the listeners and the workers.
package server

import (
	"context"
	"fmt"
	"log/slog"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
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
	config.Database.NeedsWrites = true
	db, err := MigrateDatabase(ctx, config.Database, settings.Defaults())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			db.Close()
		}
	}()
	if err := logSurroundings(ctx, db); err != nil {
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
	return &Node{
		config:   config,
		db:       db,
		reportDB: reportDB,
		keyring:  keyring,
		settings: store,
		sites:    sites,
		services: verification.NewAllApps(db, keyring, store, config.PublicURL),
		recorder: delivery.NewRecorder(db, store),
		reports:  report.NewReader(reportDB, store, keyring),
		apiKeys:  apikey.NewStore(db),
		auditLog: auditlog.NewLog(db),
		mailers:  config.Mailers(),
	}, nil
}

// logSurroundings says what an operator may not know about their database.
func logSurroundings(ctx context.Context, db *postgres.DB) error {
	if db.Pooled() {
		slog.InfoContext(ctx, "the database is behind a pooler, so nothing is kept in a session")
	}
	exposure, err := db.Exposure(ctx)
	if exposure != nil {
		slog.WarnContext(ctx, exposure.Found, "remedy", exposure.Remedy)
	}
	return err
}

// firstMailer is nil on a node with no relay.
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

// OpenDatabase is for a command that must not upgrade the database. It sets up an empty one, so that any command can be the first.
func OpenDatabase(ctx context.Context, config postgres.Config) (*postgres.DB, error) {
	return openDatabase(ctx, config, func(db *postgres.DB) error { return db.SetUpIfEmpty(ctx, settings.Defaults().Values) })
}

// MigrateDatabase is for serve, dev and migrate, which also upgrade an existing database. An empty one starts with firstSettings.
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
