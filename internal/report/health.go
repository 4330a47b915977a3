package report

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries/reports"
)

const (
	// oldQueue is several retries: one greylisted mail shouldn't raise an alarm at once.
	oldQueue = 2 * time.Minute
	// A domain is failing when at least this many, and half, of its recent mails are.
	leastFailing = 3
)

// Health is what operators should be warned of. Its zero value is healthy.
type Health struct {
	// Unknown says that the rest could not be read.
	Unknown bool
	// QueueAge is set when the oldest queued mail is old.
	QueueAge    time.Duration
	RelayFaults []RelayFault
	// Holds are the relays that refuse every recipient.
	Holds          []Hold
	FailingDomains []FailingDomain
}

// RelayFault is a relay that is away or refuses us, with what it said and at which stage of the conversation.
type RelayFault struct {
	Relay         string
	FailureReason ledger.FailureReason
	Stage         string
	Reply         string
}

// Hold counts the mails that wait until a relay takes one again.
type Hold struct {
	Relay  string
	Parked int
}

// FailingDomain counts a domain's recent mails, and those among them that were put off or bounced.
type FailingDomain struct {
	Domain  string
	Mails   int
	Failing int
}

// Health reads few rows, so every console page can ask.
func (r *Reader) Health(ctx context.Context) (Health, error) {
	var health Health
	age, err := r.db.QueueAge(ctx)
	if err != nil {
		return Health{}, fmt.Errorf("find the oldest queued mail: %w", err)
	}
	if age > oldQueue {
		health.QueueAge = age
	}

	if health.RelayFaults, err = r.relayFaults(ctx); err != nil {
		return Health{}, err
	}
	holds, err := r.db.RelaysRefusingEveryone(ctx)
	if err != nil {
		return Health{}, fmt.Errorf("count the held mails: %w", err)
	}
	health.Holds = convert(holds, func(row reports.RelaysRefusingEveryoneRow) Hold { return Hold(row) })

	domains, err := r.db.RecentDeliveryByDomain(ctx)
	if err != nil {
		return Health{}, fmt.Errorf("count recent mails by domain: %w", err)
	}
	for _, domain := range domains {
		if domain.Failing >= leastFailing && 2*domain.Failing >= domain.Mails {
			health.FailingDomains = append(health.FailingDomains, FailingDomain(domain))
		}
	}
	return health, nil
}

// relayFaults has the relays whose breakers are open. Failing those, it has one that refuses some of our mail.
func (r *Reader) relayFaults(ctx context.Context) ([]RelayFault, error) {
	rows, err := r.db.RelayFaults(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the relays' faults: %w", err)
	}
	if len(rows) > 0 {
		return convert(rows, func(row reports.RelayFaultsRow) RelayFault { return RelayFault(row) }), nil
	}
	last, err := postgres.Optional(r.db.RelayRejection(ctx))
	if err != nil {
		return nil, fmt.Errorf("look for a rejection by the relay: %w", err)
	}
	if last == nil {
		return nil, nil
	}
	return []RelayFault{{Relay: last.Relay, FailureReason: ledger.FailureRelayRefused, Stage: last.Stage, Reply: last.Reply}}, nil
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
