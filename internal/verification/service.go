// Package verification is the heart: the send decision, confirmation, and their transactions.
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
)

// Service runs the use cases.
type Service struct {
	DB       *postgres.DB
	Keys     *secret.Keyring
	Settings *settings.Store
	// PublicURL has no path and no trailing slash.
	PublicURL string
}

// Caller is what every request brings besides its fields.
type Caller struct {
	// Key makes a retry safe. Sends require one.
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

func (s *Service) clientHash(client netip.Addr) []byte {
	if !client.IsValid() {
		return nil
	}
	return s.Keys.ClientHash(Network(client))
}

// Network is what counts as one client: an IPv4 address, or an IPv6 /64.
func Network(client netip.Addr) netip.Prefix {
	client = client.Unmap()
	network, _ := client.Prefix(min(client.BitLen(), 64))
	return network
}

func newOrderedID() uuid.UUID { return uuid.Must(uuid.NewV7()) }
