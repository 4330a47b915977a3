package report

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// MailRow is a mail, with the last that was heard of it.
type MailRow struct {
	ledger.Mail
	Email  string
	UserID uuid.UUID
	// Relay is that of its last attempt. Reply is from its bounce, or else from that attempt.
	Relay    string
	Reply    string
	Attempts int
}

// Mails lists mails.
func (r *AppReader) Mails(ctx context.Context, f Filter) (Page[MailRow], error) {
	params := reports.MailsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		State:          chosen[ledger.MailState](f.State),
		Cause:          string(f.Cause),
		Relay:          f.Relay,
		Domain:         f.Domain,
	}
	for _, reason := range ledger.ReasonsOf(f.Cause) {
		params.Reasons = append(params.Reasons, string(reason))
	}
	rows, err := r.db.MailsPage(ctx, params)
	if err != nil {
		return Page[MailRow]{}, fmt.Errorf("list mails: %w", err)
	}
	mails := convert(rows, func(row reports.MailsPageRow) MailRow {
		return MailRow{
			Mail:     ledger.Mail(row.OutboxEvent),
			Email:    row.Email,
			UserID:   row.UserID,
			Relay:    row.Relay,
			Reply:    row.Reply,
			Attempts: row.Attempts,
		}
	})
	return pageOf(mails, f, func(row MailRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
}

// QueuePart is the queued mails that wait for one reason.
type QueuePart struct {
	// Why is in words for an operator.
	Why      string
	Mails    int
	OldestAt time.Time
}

// QueueParts divides the queue, largest part first.
func (r *Reader) QueueParts(ctx context.Context) ([]QueuePart, error) {
	rows, err := r.db.QueueByTrouble(ctx)
	if err != nil {
		return nil, fmt.Errorf("count the queued mails: %w", err)
	}
	return convert(rows, func(row reports.QueueByTroubleRow) QueuePart {
		return QueuePart{Why: WhyNotArrived(queuedWith(row)), Mails: row.Mails, OldestAt: row.OldestAt}
	}), nil
}

// queuedWith stands for each mail that a row counts.
func queuedWith(row reports.QueueByTroubleRow) ledger.Mail {
	return ledger.Mail{State: ledger.MailQueued, FailureReason: row.FailureReason}
}

// Queue is the size of the queue.
type Queue struct {
	Mails  int
	Held   int
	Oldest time.Duration
}

// Queue measures the queue.
func (r *Reader) Queue(ctx context.Context) (Queue, error) {
	rows, err := r.db.QueueByTrouble(ctx)
	if err != nil {
		return Queue{}, fmt.Errorf("count the queued mails: %w", err)
	}
	var queue Queue
	for _, row := range rows {
		queue.Mails += row.Mails
		queue.Oldest = max(queue.Oldest, row.OldestAge)
		if queuedWith(row).IsHeld() {
			queue.Held += row.Mails
		}
	}
	return queue, nil
}
