// Package report reads data for the console and for the API's lists: search, a person's history and diagnosis, exports and
// health. It has its own queries and its own connection pool, so that a slow report delays no request and no mail.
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

// Reader runs the reports that need no app: those that cover all apps, and those that look a record up
// by its UUID. It never writes.
type Reader struct {
	db       *postgres.Reports
	settings *settings.Store
	// keyring hashes an address to look up its block, which works even after the person was erased.
	keyring *secret.Keyring
	locks   *keyedmutex.Mutex
}

// NewReader returns a Reader that runs its reports on db.
func NewReader(db *postgres.Reports, store *settings.Store, keyring *secret.Keyring) *Reader {
	return &Reader{db: db, settings: store, keyring: keyring, locks: &keyedmutex.Mutex{}}
}

// together runs independent reports so that they share their round trips. See postgres.Together.
func (r *Reader) together(ctx context.Context, reads ...func(*Reader) error) error {
	return r.db.Together(ctx, convert(reads, func(read func(*Reader) error) func(*postgres.Reports) error {
		return func(db *postgres.Reports) error {
			onSharedTrips := *r
			onSharedTrips.db = db
			return read(&onSharedTrips)
		}
	})...)
}

// AppReader is a Reader that also runs the reports about one app.
type AppReader struct {
	*Reader
	app ledger.AppID
}

// For returns a reader for the records of one app.
func (r *Reader) For(app ledger.AppID) *AppReader { return &AppReader{Reader: r, app: app} }

// Now is the database's time.
func (r *Reader) Now(ctx context.Context) (time.Time, error) {
	now, err := r.db.Now(ctx)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the time: %w", err)
	}
	return now, nil
}

// asText returns the values of an enumeration as a query's text array.
func asText[Word ~string](words []Word) []string {
	return convert(words, func(word Word) string { return string(word) })
}

// convert applies a function to each element of a slice, usually to turn a query's rows into this package's types.
func convert[Row, Own any](rows []Row, own func(Row) Own) []Own {
	converted := make([]Own, len(rows))
	for i, row := range rows {
		converted[i] = own(row)
	}
	return converted
}
