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
