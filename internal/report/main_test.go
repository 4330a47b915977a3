package report_test

import (
	"crypto/rand"
	"testing"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

// installation writes through the real use cases, and reads through a Reader.
type installation struct {
	db       *Database
	settings *settings.Store
	services *verification.AllApps
	service  *verification.Service
	reader   *report.AppReader
	recorder *delivery.Recorder
	keyring  *secret.Keyring
}

func newInstallation(t *testing.T) installation {
	t.Helper()
	db := NewDatabase(t)
	store := settings.NewStore(db.DB)
	keyring := Must(secret.Load(t.Context(), db.Queries, Must(secret.ParseServerKeys(secret.NewServerKey()))(t)))(t)
	services := verification.NewAllApps(db.DB, keyring, store, "")
	return installation{
		db:       db,
		settings: store,
		services: services,
		service:  services.For(ledger.DefaultApp),
		reader:   report.NewReader(db.Reports, store, keyring).For(ledger.DefaultApp),
		recorder: delivery.NewUnbatchedRecorder(db.DB, store),
		keyring:  keyring,
	}
}

func (in installation) create(t *testing.T, user, email string) {
	t.Helper()
	caller := verification.Caller{Key: rand.Text(), RequestID: uuid.New()}
	Must(in.service.Create(t.Context(), caller, user, verification.Form{Email: email}))(t)
}
