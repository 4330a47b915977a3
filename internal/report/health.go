package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/postgres"
	"counterfoil/queries/reports"
)

const (
	// oldQueue is how long the oldest queued mail may wait before the console warns.
	oldQueue = 2 * time.Minute
	// queueSample is how many of the oldest queued mails are read to see whether the queue is stuck.
	queueSample = 200
	// leastAddresses is how many addresses must share a trouble before it is taken for the relay's, and not for their own.
	leastAddresses = 3
	// A domain counts as failing when at least this many of its recent mails, and at least half of
	// them, were deferred or bounced.
	leastFailing = 3
)

// Health is what operators should be warned of. Its zero value is healthy.
type Health struct {
	// Unknown is true if reading the health failed, so the other fields mean nothing.
	Unknown bool
	// QueueAge is the age of the oldest mail that is stuck in the queue if that exceeds oldQueue, and otherwise zero.
	QueueAge    time.Duration
	RelayFaults []RelayFault
	// RefusingRelays are the relays whose latest mails were all refused for their recipients.
	RefusingRelays []RefusingRelay
	FailingDomains []FailingDomain
	Surges         []Surge
}

// RelayFault describes a relay that is unreachable or refuses our mail, with its reply and the SMTP stage that failed.
type RelayFault struct {
	Relay         string
	FailureReason ledger.FailureReason
	Stage         string
	Reply         string
}

// RefusingRelay is a relay that has refused several recipients in a row. Refused counts those mails, which get another try once
// a relay accepts a mail.
type RefusingRelay struct {
	Relay   string
	Refused int
}

// FailingDomain counts the recent mails to a domain, and how many of them were deferred or bounced.
type FailingDomain struct {
	Domain  string
	Mails   int
	Failing int
}

// Health returns the current delivery problems and signup surges. Its queries read few rows, so every console page can call it.
func (r *Reader) Health(ctx context.Context) (Health, error) {
	facts, err := r.readDeliveryFacts(ctx)
	if err != nil {
		return Health{}, err
	}
	health := Health{
		RelayFaults:    facts.relayFaults(),
		RefusingRelays: convert(facts.refusing, func(row reports.RelaysRefusingEveryoneRow) RefusingRelay { return RefusingRelay(row) }),
	}
	if age := facts.queueAge(); age > oldQueue {
		health.QueueAge = age
	}
	for _, domain := range facts.domains {
		if domain.Failing >= leastFailing && 2*domain.Failing >= domain.Mails {
			health.FailingDomains = append(health.FailingDomains, FailingDomain(domain))
		}
	}
	if health.Surges, err = r.surges(ctx); err != nil {
		return Health{}, err
	}
	return health, nil
}

// deliveryFacts is what the warnings about delivery are judged from.
type deliveryFacts struct {
	sinceAccepted time.Duration
	openBreakers  []reports.RelayFaultsRow
	rejections    []reports.RelayRejectionsRow
	oldest        []reports.OldestQueuedMailsRow
	refusing      []reports.RelaysRefusingEveryoneRow
	domains       []reports.RecentDeliveryByDomainRow
}

func (r *Reader) readDeliveryFacts(ctx context.Context) (deliveryFacts, error) {
	var facts deliveryFacts
	err := r.db.Together(ctx,
		into(ctx, &facts.sinceAccepted, (*postgres.Reports).SinceLastAccepted),
		into(ctx, &facts.openBreakers, (*postgres.Reports).RelayFaults),
		into(ctx, &facts.rejections, (*postgres.Reports).RelayRejections),
		into(ctx, &facts.refusing, (*postgres.Reports).RelaysRefusingEveryone),
		into(ctx, &facts.domains, (*postgres.Reports).RecentDeliveryByDomain),
		func(db *postgres.Reports) (err error) {
			facts.oldest, err = db.OldestQueuedMails(ctx, queueSample)
			return err
		},
	)
	if err != nil {
		return deliveryFacts{}, fmt.Errorf("read the state of the queue and the relays: %w", err)
	}
	return facts, nil
}

// plainQuery is a report that has no parameters.
type plainQuery[Result any] = func(*postgres.Reports, context.Context) (Result, error)

// into returns a read that stores a query's result.
func into[Result any](ctx context.Context, result *Result, query plainQuery[Result]) func(*postgres.Reports) error {
	return func(db *postgres.Reports) (err error) {
		*result, err = query(db, ctx)
		return err
	}
}

// queueAge returns the age of the oldest mail that waits because of us. A mail that was deferred or refused, and is being retried
// on time, waits because of its recipient. Such mail counts only if a relay is at fault, if it fills the sample, or if several
// addresses wait and nothing leaves.
func (f deliveryFacts) queueAge() time.Duration {
	retried := matching(f.oldest, isRetriedOnTime)
	addresses := convert(retried, func(mail reports.OldestQueuedMailsRow) string { return mail.Address })
	allCount := len(f.relayFaults()) > 0 || len(retried) == queueSample || areSeveral(addresses) && f.sinceAccepted > oldQueue
	for _, mail := range f.oldest {
		if allCount || !isRetriedOnTime(mail) {
			return mail.Age
		}
	}
	return 0
}

// isRetriedOnTime reports whether a relay has deferred or refused a mail, and its next attempt is not overdue.
func isRetriedOnTime(mail reports.OldestQueuedMailsRow) bool {
	reason := mail.FailureReason
	if reason == nil || *reason != ledger.FailureDeferred && *reason != ledger.FailureRelayRefused {
		return false
	}
	// No retry delay is longer than the mail's age at the attempt, or than the delay of a very old mail.
	longestDelay := min(mail.Age-mail.Idle, delivery.RetryDelay(day))
	return mail.Idle < longestDelay+oldQueue
}

func areSeveral(addresses []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(addresses)))) >= leastAddresses
}

// relayFaults returns the relays whose circuit breakers are open. If there are none, it returns the relay, if any, that last refused
// a queued mail because of our login, sender or volume. A junk address can provoke such a refusal. So the refusals of only a few
// addresses don't count once a relay has taken other mail after them.
func (f deliveryFacts) relayFaults() []RelayFault {
	if len(f.openBreakers) > 0 {
		return convert(f.openBreakers, func(row reports.RelayFaultsRow) RelayFault { return RelayFault(row) })
	}
	allCount := areSeveral(convert(f.rejections, func(mail reports.RelayRejectionsRow) string { return mail.Address }))
	last := first(f.rejections, func(mail reports.RelayRejectionsRow) bool { return allCount || mail.RefusedFor < f.sinceAccepted })
	if last == nil {
		return nil
	}
	return []RelayFault{{Relay: last.Relay, FailureReason: ledger.FailureRelayRefused, Stage: last.Stage, Reply: last.Reply}}
}

// QueuePart summarizes the queued mails that are waiting for the same reason.
type QueuePart struct {
	// Why is the reason, worded for an operator.
	Why      string
	Mails    int
	OldestAt time.Time
}

// QueueParts groups the queued mails by why they are waiting, with the largest group first.
func (r *Reader) QueueParts(ctx context.Context) ([]QueuePart, error) {
	rows, err := r.db.QueueByTrouble(ctx)
	if err != nil {
		return nil, fmt.Errorf("count the queued mails: %w", err)
	}
	return convert(rows, func(row reports.QueueByTroubleRow) QueuePart {
		return QueuePart{Why: WhyNotArrived(queuedWith(row)), Mails: row.Mails, OldestAt: row.OldestAt}
	}), nil
}

// queuedWith returns a sample mail for a group of queued mails, so that functions which take one mail
// can describe the whole group.
func queuedWith(row reports.QueueByTroubleRow) ledger.Mail {
	return ledger.Mail{State: ledger.MailQueued, FailureReason: row.FailureReason}
}

// Queue holds the number of queued mails, and the age of the oldest.
type Queue struct {
	Mails int
	// Held counts the mails that failed in an open streak of refusals, and so are due another try. They are not queued.
	Held int
	// Bulk counts the bulk mails, which Oldest leaves out.
	Bulk int
	// Oldest is the age of the oldest mail that waits because of us or a relay. See queueAge.
	Oldest time.Duration
}

// Queue counts the mails that are waiting to be sent.
func (r *Reader) Queue(ctx context.Context) (Queue, error) {
	rows, err := r.db.QueueByTrouble(ctx)
	if err != nil {
		return Queue{}, fmt.Errorf("count the queued mails: %w", err)
	}
	var queue Queue
	for _, row := range rows {
		queue.Mails += row.Mails
		queue.Bulk += row.Bulk
	}
	facts, err := r.readDeliveryFacts(ctx)
	if err != nil {
		return Queue{}, err
	}
	queue.Oldest = facts.queueAge()
	for _, relay := range facts.refusing {
		queue.Held += relay.Refused
	}
	return queue, nil
}
