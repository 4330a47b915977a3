package main

import (
	"context"
	"fmt"

	"counterfoil/internal/delivery"
	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/mailer"
	"counterfoil/internal/operator"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
)

// node is one process's parts, wired together.
type node struct {
	config
	db        *postgres.DB
	service   *verification.Service
	ledger    *delivery.Ledger
	composer  delivery.Composer
	mailer    *mailer.Mailer
	accounts  operator.Accounts
	apiKeys   *operator.APIKeys
	endpoints webhook.Endpoints

	// inbox and sample are for counterfoil dev.
	inbox  *inbox.Inbox
	sample bool
}

// openDatabase migrates first, so that any command can be the first one run.
func openDatabase(ctx context.Context, c databaseConfig) (*postgres.DB, error) {
	db, err := postgres.Open(ctx, c.url, c.pooled)
	if err != nil {
		return nil, err
	}
	if err = db.Migrate(ctx); err == nil {
		return db, nil
	}
	db.Close()
	if postgres.Unavailable(err) {
		err = fmt.Errorf("COUNTERFOIL_DATABASE_URL: %w", err)
	}
	return nil, err
}

func openNode(ctx context.Context, c config) (*node, error) {
	db, err := openDatabase(ctx, c.database)
	if err != nil {
		return nil, err
	}
	store := settings.NewStore(db)
	n := &node{
		config: c, db: db, ledger: &delivery.Ledger{DB: db, Settings: store}, composer: composerOf(c),
		apiKeys: &operator.APIKeys{DB: db}, endpoints: webhook.Endpoints{DB: db, Keys: c.keys},
	}
	keyring, err := secret.Load(ctx, db.Queries, c.keys)
	if err == nil {
		err = n.endpoints.Reseal(ctx)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	n.service = &verification.Service{DB: db, Keys: keyring, Settings: store, PublicURL: c.publicURL}
	n.accounts = operator.Accounts{DB: db, Keys: keyring}
	if c.relay != nil {
		n.mailer = mailer.New(*c.relay, c.sender)
	}
	if c.sso != nil {
		c.sso.DB = db
	}
	return n, nil
}

func composerOf(c config) delivery.Composer {
	return delivery.Composer{PublicURL: c.publicURL, SenderAddress: c.sender.Address, Providers: c.providers.headers}
}

func (n *node) close() {
	if n.mailer != nil {
		n.mailer.Close()
	}
	n.db.Close()
}

// withDatabase runs a command that needs nothing else.
func withDatabase(ctx context.Context, work func(*postgres.DB) error) error {
	return withEnvironment(ctx, newEnvironment(), work)
}

// withKeys runs a command that also needs the server keys.
func withKeys(ctx context.Context, work func(*postgres.DB, *secret.Keyring) error) error {
	e := newEnvironment()
	keys := readKeys(e)
	return withEnvironment(ctx, e, func(db *postgres.DB) error {
		keyring, err := secret.Load(ctx, db.Queries, keys)
		if err != nil {
			return err
		}
		return work(db, keyring)
	})
}

func withEnvironment(ctx context.Context, e *environment, work func(*postgres.DB) error) error {
	database := readDatabase(e)
	if err := e.err(); err != nil {
		return err
	}
	db, err := openDatabase(ctx, database)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}
