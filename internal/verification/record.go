package verification

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// Record is a verification together with its user, both read at the same moment.
type Record struct {
	ledger.Verification
	User ledger.User
	// Status shadows Verification.Status. Unlike the stored status, it can be "expired", which is worked out from the clock.
	Status ledger.Status
	// Renewal says who may ask for the verification's next mail.
	Renewal ledger.Renewal
	// LinkExpiresAt is when the newest token expires. It is nil if there is none, or if this request has just spent it.
	LinkExpiresAt *time.Time
	// Now is when the record was read, by the database's clock.
	Now time.Time

	// settingsVersion is the version of the settings that applied to the person at Now. It is 0 if the query did not read it.
	settingsVersion int
	// apiEmail is the address that the person has verified through the API, and apiVerifiedAt is when. Only VerificationGet reads them.
	apiEmail      *string
	apiVerifiedAt *time.Time
}

// Hosted reports whether the verification began on the hosted signup form, and not by the API.
func (r Record) Hosted() bool { return r.User.Origin == ledger.OriginHosted }

// IsClosedToPages reports whether the verification is open, but the public pages may ask for no further mail.
func (r Record) IsClosedToPages() bool { return !r.Renewal.Allows(ledger.EntryPointPage) }

// Get returns a verification.
func (s *Service) Get(ctx context.Context, id uuid.UUID) (Record, error) {
	if known := s.ahead.record; known != nil && known.ID == id {
		return s.ownRecord(known)
	}
	return s.readRecord(ctx, s.db.Queries, id)
}

func (s *Service) readRecord(ctx context.Context, q *queries.Queries, id uuid.UUID) (Record, error) {
	var found *Record
	if err := s.selectRecord(ctx, id, nil, &found)(q); err != nil {
		return Record{}, err
	}
	return s.ownRecord(found)
}

// ownRecord returns the record that was found, or ErrNotFound if there is none or it belongs to another app.
func (s *Service) ownRecord(found *Record) (Record, error) {
	if found == nil || found.AppID != s.app {
		return Record{}, ErrNotFound
	}
	return *found, nil
}

// selectRecord reads the verification with this id or this link, in any app. It leaves found as it is if there is none.
func (s shared) selectRecord(ctx context.Context, id uuid.UUID, linkHash []byte, found **Record) postgres.Statement {
	return func(q *queries.Queries) error {
		row, err := postgres.Optional(q.VerificationGet(ctx, linkHash, id))
		if row != nil {
			*found = new(s.recordOf(row))
		}
		return failedTo("read the verification", err)
	}
}

// linkTimes returns the times of a verification's newest link from a query's columns, or nil if it has no link.
func linkTimes(issuedAt, expiresAt *time.Time) *ledger.LinkTimes {
	if issuedAt == nil {
		return nil
	}
	return &ledger.LinkTimes{IssuedAt: *issuedAt, ExpiresAt: *expiresAt}
}

func (s shared) recordOf(row *queries.VerificationGetRow) Record {
	v, user := ledger.Verification(row.Verification), ledger.User(row.User)
	inForce := settings.InForce{Newest: row.SettingsVersion, Experiment: row.Experiment, Treatment: row.TreatmentVersion, Share: row.TreatmentShare}
	link := linkTimes(row.LinkIssuedAt, row.LinkExpiresAt)
	return Record{
		Verification:    v,
		User:            user,
		Status:          v.StatusAt(row.Now, row.LinkExpiresAt),
		Renewal:         v.RenewalAt(row.Now, user, link),
		LinkExpiresAt:   row.LinkExpiresAt,
		Now:             row.Now,
		settingsVersion: s.versionFor(inForce, v, user),
		apiEmail:        row.APIEmail,
		apiVerifiedAt:   row.APIVerifiedAt,
	}
}

// lockRecord locks a verification's user and mailbox, and then reads the verification.
func (s *Service) lockRecord(ctx context.Context, tx *postgres.Tx, id uuid.UUID) (Record, error) {
	if err := tx.Later.LockByVerification(ctx, id); err != nil {
		return Record{}, fmt.Errorf("lock the verification: %w", err)
	}
	return s.readRecord(ctx, tx.Queries, id)
}

// settingsOf returns the settings that apply to the record's user, who may be in an experiment.
func (s *Service) settingsOf(ctx context.Context, store *settings.Store, record Record) (*settings.Settings, error) {
	if record.settingsVersion != 0 {
		return store.Version(ctx, record.settingsVersion)
	}
	// The record came from spending a token. That query omits the settings version, because only a browser's confirmation needs it.
	if inForce := s.ahead.inForce; inForce != nil {
		return store.Version(ctx, s.versionFor(*inForce, record.Verification, record.User))
	}
	inForce, err := store.InForce(ctx, s.app)
	if err != nil {
		return nil, err
	}
	return store.Version(ctx, s.versionFor(inForce, record.Verification, record.User))
}

// versionFor returns the version of the settings that applies to a verification. A single-use purpose takes no part in experiments.
func (s shared) versionFor(inForce settings.InForce, v ledger.Verification, user ledger.User) int {
	if v.Purpose.IsSingleUse() {
		return inForce.Newest
	}
	return inForce.VersionFor(s.keyring, settings.ParticipantOf(user, v.Address))
}

// newestToken returns a verification's newest token, or nil if the verification has had no mail.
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

// SetLanguage stores the language that a person chose for an open verification. Mail that is already queued keeps its language.
func (s *Service) SetLanguage(ctx context.Context, id uuid.UUID, language string) error {
	if err := s.db.VerificationSetLocale(ctx, queries.VerificationSetLocaleParams{ID: id, AppID: s.app, Locale: language}); err != nil {
		return fmt.Errorf("change the verification's language: %w", err)
	}
	return nil
}

// maxReceipts is the most receipts that Receipts returns. The console can list all of a verification's receipts.
const maxReceipts = 1000

// Receipts returns a verification's latest receipts, in the order they were written. A receipt records whether a request got a mail.
func (s *Service) Receipts(ctx context.Context, record Record) ([]Receipt, error) {
	rows, err := s.db.ReceiptsOfVerification(ctx, record.ID, maxReceipts)
	if err != nil {
		return nil, fmt.Errorf("read the receipts: %w", err)
	}
	current, err := s.settingsOf(ctx, s.settings, record)
	if err != nil {
		return nil, err
	}
	suggestion := suggestedEmail(current.AddressRules(record.Purpose), address.Stored(record.Email))
	receipts := make([]Receipt, 0, len(rows))
	for _, row := range slices.Backward(rows) {
		receipts = append(receipts, publicReceipt(ledger.Receipt(row), suggestion, s.publicURLUnder(current)))
	}
	return receipts, nil
}

// Command is one request for a mail, with the answer that it got.
type Command struct {
	ID        uuid.UUID
	Status    ledger.CommandStatus
	Body      json.RawMessage
	Code      int
	RequestID uuid.UUID
}

// Command returns one of this app's commands (a stored request for a mail) by its id, or a "not found" error.
func (s *Service) Command(ctx context.Context, id uuid.UUID) (Command, error) {
	row, err := s.db.CommandGet(ctx, id, s.app)
	if postgres.NoRows(err) {
		return Command{}, problem.New(problem.NotFound, "There is no such command.")
	}
	if err != nil {
		return Command{}, fmt.Errorf("read the command: %w", err)
	}
	return Command{ID: row.ID, Status: row.Status, Body: json.RawMessage(row.Response), Code: row.ResponseCode, RequestID: row.CorrelationID}, nil
}
