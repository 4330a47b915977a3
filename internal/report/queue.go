package report

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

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

// queuedWith makes a mail like those that a row counts, so that the rules for one mail can be asked about them all.
func queuedWith(row reports.QueueByTroubleRow) ledger.Mail {
	return ledger.Mail{State: ledger.MailQueued, FailureReason: row.FailureReason}
}

// Queue is the size of the queue.
type Queue struct {
	Mails  int
	Parked int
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
		if queuedWith(row).IsParked() {
			queue.Parked += row.Mails
		}
	}
	return queue, nil
}
