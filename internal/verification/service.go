// Package verification has the use cases that change a verification: sending its mail, confirming
// it, cancelling it and erasing it. Start at send.go and confirm.go.
//
// Every transaction here locks the user first, then the mailbox, then the client, and calls nothing but the database.
package verification

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"github.com/google/uuid"

	"counterfoil/internal/batch"
	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// AllApps returns each app's Service. Its own methods are the few use cases that belong to no single app, such as blocks.
type AllApps struct {
	shared
	polls *poller
}

// Service runs the use cases of one app. It treats the ids, links and results of other apps as unknown.
type Service struct {
	shared
	app ledger.AppID
	// ahead is empty unless OpenPage made this service.
	ahead readAhead
}

// shared holds the dependencies that the services of all apps have in common.
type shared struct {
	db       *postgres.DB
	keyring  *secret.Keyring
	settings *settings.Store
	// publicURL is the installation's public URL, for apps that have none of their own.
	publicURL string
	mutex     *keyedmutex.Mutex
	sends     *batch.GroupCommit[batchedSend, Answer]
	links     *batch.GroupCommit[presentedToken, Use]
}

// NewAllApps returns the service for all apps. publicURL is the installation's public URL, with no slash at its end.
func NewAllApps(db *postgres.DB, keyring *secret.Keyring, store *settings.Store, publicURL string) *AllApps {
	s := shared{db: db, keyring: keyring, settings: store, publicURL: publicURL, mutex: &keyedmutex.Mutex{}}
	s.sends = batch.NewGroupCommit(s.sendBatch)
	s.links = batch.NewGroupCommit(s.linkBatch)
	return &AllApps{shared: s, polls: newPoller(db)}
}

// For returns an app's service.
func (all *AllApps) For(app ledger.AppID) *Service { return &Service{shared: all.shared, app: app} }

// Of returns the service of a verification's app. It is for operators, who work in all apps.
func (all *AllApps) Of(ctx context.Context, verification uuid.UUID) (*Service, error) {
	app, err := appOf(ctx, all.db.Queries, verification)
	if err != nil {
		return nil, err
	}
	return all.For(app), nil
}

func appOf(ctx context.Context, q *queries.Queries, verification uuid.UUID) (ledger.AppID, error) {
	app, err := q.AppOfVerification(ctx, verification)
	if postgres.NoRows(err) {
		return 0, ErrNotFound
	}
	if err != nil {
		return 0, fmt.Errorf("find the verification's app: %w", err)
	}
	return app, nil
}

// publicURLUnder returns the URL that an app's links begin with: the public URL in its settings, or else the installation's.
func (s shared) publicURLUnder(current *settings.Settings) string {
	return cmp.Or(current.PublicURL, s.publicURL)
}

// Caller holds the values that every kind of request has, whatever its other fields.
type Caller struct {
	// Key is the idempotency key, which makes a retry safe. Sends require one.
	Key string
	// RequestID ties the ledger's rows to the logs.
	RequestID uuid.UUID
	// Client is the person's network address, if it is known.
	Client netip.Addr
}

// The refusals that several use cases share.
var (
	ErrNotFound  = problem.New(problem.NotFound, "There is no such verification.")
	errCancelled = problem.New(problem.VerificationCancelled, "This verification was cancelled. Start a new one.")
	errStopped   = problem.New(problem.VerificationStopped, "This page can ask for no more mail. Start again in the app.")
	errVerified  = problem.New(problem.AlreadyVerified, "This verification is already verified.")
)

// clientHash returns the keyed hash under which the mails requested from an IP address are counted. It returns nil if the
// IP address is unknown, and no per-client limit then applies.
func (s *Service) clientHash(client netip.Addr) []byte {
	if !client.IsValid() {
		return nil
	}
	return s.keyring.ClientHash(Network(client))
}

// Network returns the address range that counts as one client: a single IPv4 address, or an IPv6 /64.
func Network(client netip.Addr) netip.Prefix {
	client = client.Unmap()
	network, _ := client.Prefix(min(client.BitLen(), 64)) // the length always fits
	return network
}

// unlessRefusal returns nil if err is a refusal, and otherwise returns err. A refusal, such as for a verification
// that was cancelled or erased, only means that no mail is needed.
func unlessRefusal(err error) error {
	if problem.CodeOf(err) != "" {
		return nil
	}
	return err
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// These functions build keys for the in-memory mutex. A request locks the mutex before it takes a connection, so many requests for
// one person wait in memory. A key is built from what the request itself names, because looking up the user would need a connection.

func userMutexKey(id uuid.UUID) string { return "user " + id.String() }

func mailboxMutexKey(hash []byte) string { return "mailbox " + string(hash) }

func clientMutexKey(hash []byte) string { return "client " + string(hash) }

func verificationMutexKey(id uuid.UUID) string { return "verification " + id.String() }

func linkMutexKey(linkHash []byte) string { return "link " + string(linkHash) }

// transactWithMutex locks a key of the in-memory mutex, and runs work in a transaction while holding that key.
func (s *Service) transactWithMutex(ctx context.Context, mutexKey string, work func(*postgres.Tx) error) error {
	unlock, err := s.mutex.Lock(ctx, mutexKey)
	if err != nil {
		return err
	}
	defer unlock()
	return s.db.InPipeline(ctx, work)
}
