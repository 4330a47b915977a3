package verification

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// Record is a verification with its user, as they stood at one moment.
type Record struct {
	ledger.Verification
	User ledger.User
	// Status hides the stored one. Unlike that, it may be expired.
	Status ledger.Status
	// Now is that moment, by the database's clock.
	Now time.Time

	// settingsVersion applied to its person at that moment. It is 0 if the read left it out.
	settingsVersion int
}

// Hosted reports whether the verification began on the hosted signup form, and not by the API.
func (r Record) Hosted() bool { return r.User.Origin == ledger.OriginHosted }

// Get returns a verification.
func (s *Service) Get(ctx context.Context, id uuid.UUID) (Record, error) {
	return s.readRecord(ctx, s.db.Queries, id)
}

func (s *Service) readRecord(ctx context.Context, q *queries.Queries, id uuid.UUID) (Record, error) {
	row, err := q.VerificationGet(ctx, id, s.app)
	if postgres.NoRows(err) {
		return Record{}, ErrNotFound
	}
	if err != nil {
		return Record{}, fmt.Errorf("read the verification: %w", err)
	}
	v, user := ledger.Verification(row.Verification), ledger.User(row.User)
	inForce := settings.InForce{Newest: row.SettingsVersion, Experiment: row.Experiment, Trial: row.TrialVersion} // the share is only for new people
	return Record{
		Verification:    v,
		User:            user,
		Status:          v.StatusAt(row.Now, row.LinkExpiresAt),
		Now:             row.Now,
		settingsVersion: inForce.For(user.Side()),
	}, nil
}

// lockRecord locks a verification's user and mailbox, and then reads it.
func (s *Service) lockRecord(ctx context.Context, tx *postgres.Tx, id uuid.UUID) (Record, error) {
	if err := tx.LockByVerification(ctx, id); err != nil {
		return Record{}, fmt.Errorf("lock the verification: %w", err)
	}
	return s.readRecord(ctx, tx.Queries, id)
}

// settingsOf returns the settings that apply to a record's person.
func settingsOf(ctx context.Context, store *settings.Store, record Record) (*settings.Settings, error) {
	// A confirmation leaves the version out, as it costs each one time and only a browser's needs it.
	if record.settingsVersion == 0 {
		return store.ForUser(ctx, record.User)
	}
	return store.Version(ctx, record.settingsVersion)
}

// newestToken is nil for a verification that has had no mail.
func newestToken(ctx context.Context, q *queries.Queries, id uuid.UUID) (*ledger.Token, error) {
	row, err := q.TokenNewest(ctx, id)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the newest token: %w", err)
	}
	return new(ledger.Token(row.Token)), nil
}
