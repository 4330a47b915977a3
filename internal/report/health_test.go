package report_test

import (
	"testing"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	. "counterfoil/test/bed"
)

// queueFor gives each of several new people a queued mail.
func queueFor(t *testing.T, in installation, seeds ...uint64) (people []*person) {
	for _, seed := range seeds {
		p := newPerson(t, in, seed)
		p.start()
		people = append(people, p)
	}
	return people
}

// keepAnswering has the relay give the same answer to each person's mail, now and ten minutes later.
func keepAnswering(reason ledger.FailureReason, people []*person) {
	for _, pause := range []time.Duration{0, 10 * time.Minute} {
		people[0].db.Advance(pause)
		for _, p := range people {
			p.relayAnswers(reason)
		}
	}
}

func (in installation) health(t *testing.T) report.Health {
	return Must(in.reader.Health(t.Context()))(t)
}

func TestOneGreylistedMailboxIsNoQueue(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	greylisted := queueFor(t, in, 1)
	keepAnswering(ledger.FailureDeferred, greylisted)
	Equal(t, "the queue's age", in.health(t).QueueAge, 0)
	Equal(t, "the age that the alert reads", Must(in.reader.Queue(t.Context()))(t).Oldest, 0)

	in.db.Advance(time.Hour)
	Equal(t, "a warning once no worker tries it", in.health(t).QueueAge > 0, true)

	keepAnswering(ledger.FailureDeferred, append(greylisted, queueFor(t, in, 2, 3)...))
	Equal(t, "a warning while the relay puts off everyone", in.health(t).QueueAge > 0, true)

	queueFor(t, in, 4)[0].getMail()
	Equal(t, "the queue's age while other mail leaves", in.health(t).QueueAge, 0)

	queueFor(t, in, 5)
	in.db.Advance(3 * time.Minute)
	Equal(t, "a warning of a mail that was never tried", in.health(t).QueueAge > 0, true)
}

func TestOneJunkAddressDoesNotKeepTheRelaysWarningUp(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	junk := queueFor(t, in, 1)
	keepAnswering(ledger.FailureRelayRefused, junk)
	Equal(t, "faults while the relay has taken nothing", len(in.health(t).RelayFaults), 1)

	queueFor(t, in, 2)[0].getMail()
	keepAnswering(ledger.FailureRelayRefused, junk)
	Equal(t, "faults once it has taken other mail", len(in.health(t).RelayFaults), 0)
	Equal(t, "the queue's age", in.health(t).QueueAge, 0)

	keepAnswering(ledger.FailureRelayRefused, queueFor(t, in, 3))
	Equal(t, "faults after a new refusal", len(in.health(t).RelayFaults), 1)

	keepAnswering(ledger.FailureRelayRefused, queueFor(t, in, 4))
	queueFor(t, in, 5)[0].getMail()
	Equal(t, "faults while it refuses several addresses", len(in.health(t).RelayFaults), 1)
}
