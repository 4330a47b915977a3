// Package story tells a support agent what happened to one person. Read gathers the records, and
// all the rest is a pure function of them.
package story

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// Most is how many records of each kind a file holds.
const Most = 200

var errNobody = problem.New(problem.NotFound, "There is no such person. They may have been erased.")

// File is a person's records, each kind newest first.
type File struct {
	Now time.Time
	// Zone is the reader's.
	Zone          *time.Location
	User          queries.User
	Verifications []queries.Verification
	Receipts      []queries.PersonReceiptsRow
	Replays       []queries.PersonReplaysRow
	Tokens        []queries.Token
	Uses          []queries.TokenUse
	Mails         []queries.OutboxEvent
	Attempts      []queries.DeliveryAttempt
	Reports       []queries.DeliveryReport
	Audit         []queries.AuditLog
	// Block is the one on the current verification's address, if any.
	Block *queries.Block
	// Settings has each version that a receipt names.
	Settings map[int]*settings.Settings
}

// Read returns a person's file, by the id of either of their rows.
func Read(ctx context.Context, db *postgres.DB, store *settings.Store, row uuid.UUID, zone *time.Location) (*File, error) {
	f := &File{Zone: zone, Settings: map[int]*settings.Settings{}}
	return f, db.Transact(ctx, func(tx *postgres.Tx) error {
		person, err := lockPerson(ctx, tx, row)
		if err != nil {
			return err
		}
		if f.Verifications, err = tx.VerificationsOfUsers(ctx, person.RowIDs()); err != nil {
			return err
		}
		if len(f.Verifications) == 0 {
			return errNobody
		}
		f.Verifications = f.Verifications[:min(len(f.Verifications), Most)]
		if f.User, err = person.User(); err != nil {
			return err
		}
		if err := f.readRecords(ctx, tx.Queries, person.RowIDs()); err != nil {
			return err
		}
		for _, row := range f.Receipts {
			if f.Settings[row.Receipt.SettingsVersion], err = store.Version(ctx, tx.Queries, row.Receipt.SettingsVersion); err != nil {
				return err
			}
		}
		f.Block, err = postgres.Optional(tx.BlockGet(ctx, f.Current().AddressHash))
		return err
	})
}

// lockPerson takes the locks that every writer takes, so that the reads after it agree with each other.
func lockPerson(ctx context.Context, tx *postgres.Tx, row uuid.UUID) (verification.Person, error) {
	user, err := tx.UserGet(ctx, row)
	if postgres.NoRows(err) {
		return verification.Person{}, errNobody
	}
	if err != nil {
		return verification.Person{}, fmt.Errorf("read the user: %w", err)
	}
	person, err := verification.ReadPerson(ctx, tx.Queries, user.ExternalID)
	if err != nil {
		return verification.Person{}, err
	}
	if err := tx.LockUsers(ctx, person.RowIDs()); err != nil {
		return verification.Person{}, fmt.Errorf("lock the person: %w", err)
	}
	return verification.ReadPerson(ctx, tx.Queries, user.ExternalID)
}

func (f *File) readRecords(ctx context.Context, q *queries.Queries, users []uuid.UUID) error {
	var ids []uuid.UUID
	for _, v := range f.Verifications {
		ids = append(ids, v.ID)
	}
	var errs [9]error
	f.Now, errs[0] = q.Now(ctx)
	f.Receipts, errs[1] = q.PersonReceipts(ctx, ids, Most)
	f.Replays, errs[2] = q.PersonReplays(ctx, ids, Most)
	f.Tokens, errs[3] = q.PersonTokens(ctx, ids, Most)
	f.Uses, errs[4] = q.PersonTokenUses(ctx, ids, Most)
	f.Mails, errs[5] = q.PersonMails(ctx, ids, Most)
	f.Attempts, errs[6] = q.PersonAttempts(ctx, ids, Most)
	f.Reports, errs[7] = q.PersonReports(ctx, ids, Most)
	f.Audit, errs[8] = q.PersonAudit(ctx, users, Most)
	return errors.Join(errs[:]...)
}

// Current is the verification that the person last asked a mail for, or proved.
func (f *File) Current() queries.Verification {
	current, latest := f.Verifications[0], time.Time{}
	for _, v := range f.Verifications {
		active := v.CreatedAt
		if presses := f.pressesOf(v.ID); len(presses) > 0 {
			active = presses[0].CreatedAt
		}
		if v.VerifiedAt != nil && v.VerifiedAt.After(active) {
			active = *v.VerifiedAt
		}
		if active.After(latest) {
			current, latest = v, active
		}
	}
	return current
}

// Status is a verification's status, with expiry read from its newest token.
func (f *File) Status(v queries.Verification) ledger.Status {
	if token := f.tokenOf(v.ID); v.Status == ledger.StatusPending && token != nil && !token.ExpiresAt.After(f.Now) {
		return ledger.StatusExpired
	}
	return v.Status
}

// Cut reports whether the person has more records than the file holds.
func (f *File) Cut() bool {
	return max(len(f.Verifications), len(f.Receipts), len(f.Replays), len(f.Uses), len(f.Attempts), len(f.Audit)) >= Most
}

func (f *File) pressesOf(verification uuid.UUID) (presses []queries.Receipt) {
	for _, row := range f.Receipts {
		if row.Receipt.VerificationID == verification {
			presses = append(presses, row.Receipt)
		}
	}
	return presses
}

func (f *File) tokenOf(verification uuid.UUID) *queries.Token {
	return first(f.Tokens, func(t queries.Token) bool { return t.VerificationID == verification })
}

func (f *File) verification(id uuid.UUID) *queries.Verification {
	return first(f.Verifications, func(v queries.Verification) bool { return v.ID == id })
}

func first[T any](rows []T, match func(T) bool) *T {
	for i := range rows {
		if match(rows[i]) {
			return &rows[i]
		}
	}
	return nil
}
