package verification_test

import (
	"crypto/rand"
	"flag"
	"testing"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) {
	// Seeded, so that a failure is the same on every machine. "make model" plays new games.
	// A seed is enough to repeat a failure, so rapid need not write a file for it.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	Main(m)
}

// fixture is a service, with the database and the keyring that it was made from.
type fixture struct {
	services *verification.AllApps
	service  *verification.Service
	db       *Database
	keys     *secret.Keyring
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	db := NewDatabase(t)
	keys := Must(secret.Load(t.Context(), db.Queries, Must(secret.ParseServerKeys(secret.NewServerKey()))(t)))(t)
	services := verification.NewAllApps(db.DB, keys, settings.NewStore(db.DB), "")
	return fixture{services: services, service: services.For(ledger.DefaultApp), db: db, keys: keys}
}

func newCaller() verification.Caller {
	return verification.Caller{Key: rand.Text(), RequestID: uuid.New()}
}
