package verification

// Only some requests need more than their row of SendStatesRead. The first resend of a batch that needs a further row reads it for
// all of the batch's resends, so a batch takes the same number of round trips whatever its size.

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// batchReads holds the further rows that one batch has read. The batch must hold its locks before it uses them.
type batchReads struct {
	tokens    sharedRead[queries.SendTokensReadRow]
	renewals  sharedRead[queries.SendRenewalsReadRow]
	reminders sharedRead[queries.RemindersReadRow]
	unwanted  sharedRead[uuid.UUID]
}

func newBatchReads(tx *postgres.Tx, calls []*sendCall) *batchReads {
	var resent []uuid.UUID
	for _, call := range calls {
		if call.Request.start == nil {
			resent = append(resent, call.Request.resendID)
		}
	}
	return &batchReads{
		tokens:    shareRead(resent, tx.SendTokensRead, func(r queries.SendTokensReadRow) uuid.UUID { return r.Token.VerificationID }),
		renewals:  shareRead(resent, tx.SendRenewalsRead, func(r queries.SendRenewalsReadRow) uuid.UUID { return r.Verification.ID }),
		reminders: shareRead(resent, tx.RemindersRead, func(r queries.RemindersReadRow) uuid.UUID { return r.VerificationID }),
		unwanted:  shareRead(resent, tx.RemindersUnwanted, func(id uuid.UUID) uuid.UUID { return id }),
	}
}

// sharedRead returns a verification's row of one query, or nil if the query has no row for that verification.
type sharedRead[Row any] func(ctx context.Context, verification uuid.UUID) (*Row, error)

// shareRead wraps a query that takes verifications' ids. When the query first runs, it also reads the rows of the expected ids.
func shareRead[Row any](
	expected []uuid.UUID, query func(context.Context, []uuid.UUID) ([]Row, error), idOf func(Row) uuid.UUID,
) sharedRead[Row] {
	known := map[uuid.UUID]*Row{}
	return func(ctx context.Context, verification uuid.UUID) (*Row, error) {
		if row, isKnown := known[verification]; isKnown {
			return row, nil
		}
		ids := []uuid.UUID{verification}
		for _, id := range expected {
			if _, isKnown := known[id]; !isKnown && id != verification {
				ids = append(ids, id)
			}
		}
		rows, err := query(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			known[id] = nil
		}
		for _, row := range rows {
			known[idOf(row)] = &row
		}
		return known[verification], nil
	}
}

// loadToken adds a verification's newest token to it, and what is known of its earlier mails.
func (reads *batchReads) loadToken(ctx context.Context, v *existingVerification) error {
	row, err := reads.tokens(ctx, v.id)
	if err != nil {
		return fmt.Errorf("read the newest token: %w", err)
	}
	if row != nil {
		v.newestToken = new(ledger.Token(row.Token))
		v.mails = row.Mails
		v.queuedClass = ledger.MailClass(row.QueuedClass)
	}
	return nil
}

// renewal returns who may ask for a verification's next mail.
func (reads *batchReads) renewal(ctx context.Context, id uuid.UUID, now time.Time) (ledger.Renewal, error) {
	row, err := reads.renewals(ctx, id)
	if err != nil {
		return 0, fmt.Errorf("see whether the verification is stopped: %w", err)
	}
	if row == nil {
		return 0, ErrNotFound
	}
	link := linkTimes(row.LinkIssuedAt, row.LinkExpiresAt)
	return ledger.Verification(row.Verification).RenewalAt(now, ledger.User(row.User), link), nil
}

// dueReminder returns a verification's reminder if one is due. It returns nil otherwise, as when another node has just handled it.
func (reads *batchReads) dueReminder(ctx context.Context, id uuid.UUID) (*dueReminder, error) {
	row, err := reads.reminders(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("read the reminder: %w", err)
	}
	if row == nil {
		return nil, nil
	}
	unwanted, err := reads.unwanted(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("see whether the reminder is still wanted: %w", err)
	}
	return &dueReminder{RemindersReadRow: *row, isUnwanted: unwanted != nil}, nil
}
