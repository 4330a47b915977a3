// Package report is all that the console and the API's lists read: search, a person's history, lists, counts and health.
// It has its own queries and its own pool, so that a slow report holds up no request and no mail.
package report

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
)

// Reader runs the reports that span all apps, or that go by an id of ours. It changes nothing.
type Reader struct {
	db       *postgres.Reports
	settings *settings.Store
	// keyring finds the block of an address whose person is erased.
	keyring *secret.Keyring
	turns   keyedmutex.Mutex
}

// NewReader returns a reader.
func NewReader(db *postgres.Reports, store *settings.Store, keyring *secret.Keyring) *Reader {
	return &Reader{db: db, settings: store, keyring: keyring}
}

// AppReader adds the reports about one app.
type AppReader struct {
	*Reader
	app ledger.AppID
}

// For returns an app's reader.
func (r *Reader) For(app ledger.AppID) *AppReader { return &AppReader{Reader: r, app: app} }

// Now is the database's time.
func (r *Reader) Now(ctx context.Context) (time.Time, error) {
	now, err := r.db.Now(ctx)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the time: %w", err)
	}
	return now, nil
}

// convert turns a query's rows into our own types.
func convert[Row, Own any](rows []Row, own func(Row) Own) []Own {
	converted := make([]Own, len(rows))
	for i, row := range rows {
		converted[i] = own(row)
	}
	return converted
}
