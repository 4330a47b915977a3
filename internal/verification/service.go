// Package verification has the use cases that change a verification: sending its mail, confirming
// it, cancelling it and erasing it. Start at send.go and confirm.go.
//
// Every transaction here locks the user first and the mailbox second, and makes no network call.
package verification

import (
	"net/netip"

	"github.com/google/uuid"

	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/turn"
)

// Service runs the use cases.
type Service struct {
	db        *postgres.DB
	keyring   *secret.Keyring
	settings  *settings.Store
	publicURL string
	polls     *poller
	turns     turn.Lines
}

// NewService returns a service. The public URL has no path and no trailing slash.
func NewService(db *postgres.DB, keyring *secret.Keyring, store *settings.Store, publicURL string) *Service {
	return &Service{db: db, keyring: keyring, settings: store, publicURL: publicURL, polls: newPoller(db)}
}

// Caller is what every request brings besides its fields.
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
	errVerified  = problem.New(problem.AlreadyVerified, "This verification is already verified.")
)

// clientHash is nil for an unknown client, to whom no budget applies.
func (s *Service) clientHash(client netip.Addr) []byte {
	if !client.IsValid() {
		return nil
	}
	return s.keyring.ClientHash(Network(client))
}

// Network is what counts as one client: an IPv4 address, or an IPv6 /64.
func Network(client netip.Addr) netip.Prefix {
	client = client.Unmap()
	network, _ := client.Prefix(min(client.BitLen(), 64)) // the length always fits
	return network
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
