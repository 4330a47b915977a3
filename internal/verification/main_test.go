package verification_test

import (
	"crypto/rand"
	"flag"
	"testing"

	"github.com/google/uuid"

	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) {
	// Seeded, so that a failure is the same on every machine. -rapid.seed=0 plays new games.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	Main(m)
}

func newService(t *testing.T) (*verification.Service, *Database) {
	t.Helper()
	db := NewDatabase(t)
	keys := Must(secret.Load(t.Context(), db.Queries, Must(secret.ParseServerKeys(secret.NewServerKey()))(t)))(t)
	return &verification.Service{DB: db.DB, Keys: keys, Settings: settings.NewStore(db.DB)}, db
}

func newCaller() verification.Caller {
	return verification.Caller{Key: rand.Text(), RequestID: uuid.New()}
}
