package verification

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// maxReceipts bounds what one read returns. The console lists them all.
const maxReceipts = 1000

// Record is a verification with its user. Unlike the stored one, its status may be expired.
type Record struct {
	queries.Verification
	User queries.User
}

// Get returns a verification.
func (s *Service) Get(ctx context.Context, id uuid.UUID) (Record, error) {
	record, _, err := get(ctx, s.DB.Queries, id)
	return record, err
}

// get also tells the database's time.
func get(ctx context.Context, q *queries.Queries, id uuid.UUID) (Record, time.Time, error) {
	row, err := q.VerificationGet(ctx, id)
	if postgres.NoRows(err) {
		err = ErrNotFound
	}
	row.Verification.Status = row.Status
	return Record{row.Verification, row.User}, row.Now, err
}

// Open reports whether the verification may yet be proven.
func (r Record) Open() bool {
	return r.Status == ledger.StatusPending || r.Status == ledger.StatusExpired
}

// Hosted reports whether the verification began on the hosted signup form, and not by the API.
func (r Record) Hosted() bool { return r.User.Origin == ledger.OriginHosted }

// WasCorrectedBack reports whether the person corrected this address to another and back, which
// withdrew the mail that they had.
func (s *Service) WasCorrectedBack(ctx context.Context, record Record) (bool, error) {
	return s.DB.VerificationWasCorrectedBack(ctx, record.ID, record.Address)
}

// HasOpenSignups reports whether a hosted verification's address has any signup that is still open.
func (s *Service) HasOpenSignups(ctx context.Context, record Record) (bool, error) {
	open, err := s.DB.VerificationsPending(ctx, record.UserID)
	return len(open) > 0, err
}

// Receipts returns a verification's latest receipts, in the order they were written.
func (s *Service) Receipts(ctx context.Context, record Record) ([]Receipt, error) {
	rows, err := s.DB.ReceiptsOfVerification(ctx, record.ID, maxReceipts)
	receipts := make([]Receipt, 0, len(rows))
	for _, row := range slices.Backward(rows) {
		receipt := s.receiptOf(row)
		receipt.suggest(address.Stored(record.Email))
		receipts = append(receipts, receipt)
	}
	return receipts, err
}

// Progress is where a verification stands, for the person who waits.
type Progress struct {
	Record
	Now time.Time
	// LastPress is nil once retention has taken the receipts, and LastMail until a mail was due.
	LastPress *queries.Receipt
	LastMail  *queries.OutboxEvent
	// LinkRevoked says that an operator has revoked the last mail's link and code.
	LinkRevoked bool
	// Next is what a press by this client would get now.
	Next Verdict
}

// Progress reads a verification with its last press and mail, and asks the send rule for the countdown.
func (s *Service) Progress(ctx context.Context, id uuid.UUID, client netip.Addr) (p Progress, err error) {
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if p.Record, p.Now, err = get(ctx, tx.Queries, id); err != nil {
			return err
		}
		presses, err := tx.ReceiptsOfVerification(ctx, id, 1)
		if err != nil {
			return err
		}
		if len(presses) > 0 {
			p.LastPress = &presses[0]
		}
		mail, err := postgres.Optional(tx.OutboxNewest(ctx, id))
		if err != nil {
			return err
		}
		if mail != nil {
			p.LastMail, p.LinkRevoked = &mail.OutboxEvent, mail.LinkRevoked
		}
		state, err := tx.SendStateRead(ctx, queries.SendStateReadParams{VerificationID: &id, ClientHash: s.clientHash(client), Origin: p.User.Origin})
		if err != nil {
			return err
		}
		current, err := s.Settings.Version(ctx, tx.Queries, state.SettingsVersion)
		if err == nil {
			p.Now, p.Next = state.Now, Decide(factsOf(&state), current)
		}
		return err
	})
	return p, err
}
