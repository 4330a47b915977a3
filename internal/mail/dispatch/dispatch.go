// Package dispatch decides which mail is sent next, and through which relay. It enforces each relay's connection limit and
// rate limit, and has a circuit breaker for each relay. All of its state is in memory, so it is separate on each node.
// That suits the breakers, because a relay may be unreachable from one node alone, and a probe then writes nothing.
package dispatch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
)

const (
	// MaxWait is the longest that one call of Wait waits for a send slot.
	MaxWait = 20 * time.Second
	// Room is how many new mails of one class may wait for a slot at once. If more are waiting, the oldest of them give up
	// within overflowCheck, which frees their workers for newer mail.
	Room          = 20
	overflowCheck = time.Second
)

// Ticket is a mail's request for a send slot.
type Ticket struct {
	Class ledger.MailClass
	// Number is higher for a newer mail.
	Number int64
	// InBacklog is true for a retried or postponed mail. New mail of its class goes first, since its recipient is probably waiting.
	InBacklog bool
	// FailedRelay names the relay at fault in the mail's last attempt. That relay is used only if no other is available.
	FailedRelay string
}

type waiter struct {
	Ticket
	slot chan *Slot
}

// Dispatcher grants send slots to waiting mails. Its owner must call Run.
type Dispatcher struct {
	stopped chan struct{}

	mu sync.Mutex
	// relays are in order of preference.
	relays  []*relayState
	waiting lines
	// rateTimer fires when a relay's rate limit allows the next slot.
	rateTimer *time.Timer
}

// New returns a dispatcher for the relays, given in order of preference. A later relay is used only when the earlier relays
// are failing.
func New(mailers ...*mailer.Mailer) *Dispatcher {
	d := &Dispatcher{stopped: make(chan struct{}), waiting: newLines()}
	for _, m := range mailers {
		d.relays = append(d.relays, &relayState{mailer: m})
	}
	d.rateTimer = time.AfterFunc(time.Hour, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.grantSlots()
	})
	return d
}

// Connections returns the largest connection limit among the relays.
func (d *Dispatcher) Connections() (most int) {
	for _, r := range d.relays {
		most = max(most, r.mailer.Relay.Connections)
	}
	return most
}

// HasFallback reports whether there is a second relay.
func (d *Dispatcher) HasFallback() bool { return len(d.relays) > 1 }

// AllUnreachable reports whether every relay's breaker is open because connecting or logging in failed. While that is so, no
// mail can be sent, and there is no point in reordering the waiting mails.
func (d *Dispatcher) AllUnreachable() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !slices.ContainsFunc(d.relays, func(r *relayState) bool { return !r.breaker.isUnreachable() })
}

// IsStopped reports whether Run has ended, so that Wait no longer waits.
func (d *Dispatcher) IsStopped() bool {
	select {
	case <-d.stopped:
		return true
	default:
		return false
	}
}

// Wait blocks until the mail gets a send slot, which the caller must release with End. It returns nil if the mail should be
// tried later: it has waited too long, too many newer mails are waiting, ctx has ended, or the dispatcher has stopped.
//
// While no relay works, the workers wait here, inside their jobs. River then fetches no more jobs, so an outage does not
// keep rewriting the rest of the queue.
func (d *Dispatcher) Wait(ctx context.Context, ticket Ticket) *Slot {
	w := d.join(ticket)
	deadline := time.Now().Add(MaxWait - overflowCheck)
	for {
		select {
		case slot := <-w.slot:
			return slot
		case <-time.After(overflowCheck):
			if time.Now().Before(deadline) && !d.isOverflow(w) {
				continue
			}
		case <-ctx.Done():
		case <-d.stopped:
		}
		return d.leave(w)
	}
}

func (d *Dispatcher) join(ticket Ticket) *waiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	w := &waiter{Ticket: ticket, slot: make(chan *Slot, 1)}
	d.waiting.of(w).add(w)
	d.grantSlots()
	return w
}

func (d *Dispatcher) isOverflow(w *waiter) bool {
	if d.AllUnreachable() {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Index(d.waiting.of(w).fresh, w) >= Room
}

// leave removes a waiter that is giving up. It returns nil, unless the waiter was granted a slot just before it left.
func (d *Dispatcher) leave(w *waiter) *Slot {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting.of(w).remove(w)
	select {
	case slot := <-w.slot:
		return slot
	default:
		return nil
	}
}

// grantSlots gives a slot to every waiter that can have one now, and sets the timer for when a rate limit allows the next
// slot. The caller must hold d.mu.
func (d *Dispatcher) grantSlots() {
	now := time.Now()
	canSend := func(w *waiter) bool {
		r := d.relayFor(w.Ticket, now)
		return r != nil && r.hasCapacity(now)
	}
	for w := d.waiting.next(canSend); w != nil; w = d.waiting.next(canSend) {
		d.waiting.of(w).remove(w)
		d.waiting.countSlot(w)
		r := d.relayFor(w.Ticket, now)
		w.slot <- &Slot{Mailer: r.mailer, dispatcher: d, relay: r, isTrial: r.begin(now)}
	}
	var soonest time.Duration
	for _, r := range d.relays {
		if wait := r.nextSlot.Sub(now); wait > 0 && (soonest == 0 || wait < soonest) {
			soonest = wait
		}
	}
	if soonest > 0 {
		d.rateTimer.Reset(soonest)
	}
}

// relayFor returns the first relay whose breaker is not open, or nil if all are open. A relay is chosen only as a last
// resort if it has asked for a pause, if it failed this mail's last attempt, or if its breaker recently opened after an
// unconfirmed attempt.
func (d *Dispatcher) relayFor(ticket Ticket, now time.Time) (lastChoice *relayState) {
	for _, r := range d.relays {
		switch {
		case r.breaker.state == open:
		case now.Before(r.pausedUntil):
			lastChoice = cmp.Or(lastChoice, r)
		case r.mailer.Relay.Name == ticket.FailedRelay, now.Before(r.breaker.avoidUntil):
			lastChoice = r
		default:
			return r
		}
	}
	return lastChoice
}

// Slot is the right to send one mail through one relay.
type Slot struct {
	Mailer *mailer.Mailer

	dispatcher *Dispatcher
	relay      *relayState
	isTrial    bool
}

// End releases the slot, and reports the attempt's result to the relay's circuit breaker. Pass nil if no attempt was made.
// The slot then does not count against the rate limit. It still counts as its class's turn, so that the jobs of many
// cancelled mails cannot take every slot.
func (s *Slot) End(result *mailer.Result) {
	d, r := s.dispatcher, s.relay
	d.mu.Lock()
	defer d.mu.Unlock()
	r.sending--
	if result != nil {
		r.record(*result)
	} else {
		r.nextSlot = r.nextSlot.Add(-r.interval())
		if s.isTrial {
			r.breaker.cancelTrial()
		}
	}
	d.grantSlots()
}

// Faults maps each relay's name to the failure that opened its breaker, or to nil if the relay is believed to work.
func (d *Dispatcher) Faults() map[string]*mailer.Result {
	d.mu.Lock()
	defer d.mu.Unlock()
	faults := map[string]*mailer.Result{}
	for _, r := range d.relays {
		faults[r.mailer.Relay.Name] = r.breaker.fault()
	}
	return faults
}
