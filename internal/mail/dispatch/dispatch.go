// Package dispatch says which mail goes next, and through which relay. It keeps each relay to its
// connections and its rate, and keeps mail from one that is away. It knows no database: each node has its own.
package dispatch

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"counterfoil/internal/mail/mailer"
)

const (
	// MaxWait is the longest that a mail waits for a turn in one go.
	MaxWait = 20 * time.Second
	// Room is how many of the newest mails may wait that long. Older ones make way within overflowCheck,
	// so that a worker is free for the next person's mail.
	Room          = 20
	overflowCheck = time.Second
	// backlogShare gives one turn in so many to the oldest mail, while both new and old ones wait.
	backlogShare = 4
)

// Ticket is a mail's request for a turn.
type Ticket struct {
	// Number is higher for a newer mail.
	Number int64
	// InBacklog is false for a new mail, whose person is probably waiting for it now.
	InBacklog bool
	// IsReminder puts it behind all other mail.
	IsReminder bool
	// FailedRelay is one to pass over, if another works.
	FailedRelay string
}

type waiter struct {
	Ticket
	slot chan *Slot
}

// Dispatcher hands out turns. Its owner must call Run.
type Dispatcher struct {
	stopped chan struct{}

	mu sync.Mutex
	// lines are in the order of preference.
	relays []*relayState
	// fresh has the newest first, and the others the oldest.
	fresh     []*waiter
	backlog   []*waiter
	reminders []*waiter
	granted   int
	// alarm rings when a rate allows the next turn.
	rateTimer *time.Timer
}

// New returns a dispatcher for these relays. It uses a later one only while the earlier ones don't work.
func New(mailers ...*mailer.Mailer) *Dispatcher {
	d := &Dispatcher{stopped: make(chan struct{})}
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

// Connections is the most that any one relay may have.
func (d *Dispatcher) Connections() (most int) {
	for _, r := range d.relays {
		most = max(most, r.mailer.Relay.Connections)
	}
	return most
}

// HasFallback reports whether there is a second relay.
func (d *Dispatcher) HasFallback() bool { return len(d.relays) > 1 }

// AllUnreachable reports whether no relay can be reached. The order of the mails doesn't matter until one can.
func (d *Dispatcher) AllUnreachable() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !slices.ContainsFunc(d.relays, func(r *relayState) bool { return !r.breaker.isUnreachable() })
}

// Wait returns a turn, which the caller must End. It returns nil if the mail should come back later.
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
	queue := d.queueOf(w)
	place, _ := slices.BinarySearchFunc(*queue, w, func(a, b *waiter) int {
		if queue != &d.fresh {
			return cmp.Compare(a.Number, b.Number)
		}
		return cmp.Compare(b.Number, a.Number)
	})
	*queue = slices.Insert(*queue, place, w)
	d.grantSlots()
	return w
}

func (d *Dispatcher) queueOf(w *waiter) *[]*waiter {
	switch {
	case w.IsReminder:
		return &d.reminders
	case w.InBacklog:
		return &d.backlog
	}
	return &d.fresh
}

func (d *Dispatcher) isOverflow(w *waiter) bool {
	if d.AllUnreachable() {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Index(d.fresh, w) >= Room
}

// leave returns a turn only if one was given at the last moment.
func (d *Dispatcher) leave(w *waiter) *Slot {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(w)
	select {
	case slot := <-w.slot:
		return slot
	default:
		return nil
	}
}

func (d *Dispatcher) remove(w *waiter) {
	queue := d.queueOf(w)
	*queue = slices.DeleteFunc(*queue, func(other *waiter) bool { return other == w })
}

// grantSlots serves all who can be served now. The caller holds the lock.
func (d *Dispatcher) grantSlots() {
	now := time.Now()
	for w, r := d.next(now); w != nil; w, r = d.next(now) {
		d.remove(w)
		d.granted++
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

// next returns nil if nobody can be served now.
func (d *Dispatcher) next(now time.Time) (*waiter, *relayState) {
	queues := [3][]*waiter{d.fresh, d.backlog, d.reminders}
	if d.granted%backlogShare == 0 {
		slices.Reverse(queues[:2])
	}
	for _, queue := range queues {
		for _, w := range queue {
			if r := d.relayFor(w.Ticket, now); r != nil && r.hasCapacity(now) {
				return w, r
			}
		}
	}
	return nil, nil
}

// relayFor is the first relay that takes mail. One that has just failed this mail, or is resting, is the last choice.
func (d *Dispatcher) relayFor(ticket Ticket, now time.Time) (lastChoice *relayState) {
	for _, r := range d.relays {
		switch {
		case r.breaker.state == open:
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

// End takes the attempt's result, or nil if none was made. Such a turn costs nothing.
func (s *Slot) End(result *mailer.Result) {
	d, r := s.dispatcher, s.relay
	d.mu.Lock()
	defer d.mu.Unlock()
	r.sending--
	if result != nil {
		r.record(*result)
	} else {
		d.granted--
		r.nextSlot = r.nextSlot.Add(-r.interval())
		if s.isTrial {
			r.breaker.cancelTrial()
		}
	}
	d.grantSlots()
}

// Faults has each relay by its name, with the reason that it gets no mail, or nil if it does.
func (d *Dispatcher) Faults() map[string]*mailer.Result {
	d.mu.Lock()
	defer d.mu.Unlock()
	faults := map[string]*mailer.Result{}
	for _, r := range d.relays {
		faults[r.mailer.Relay.Name] = r.breaker.fault()
	}
	return faults
}

// timerSlack is how late a turn may be given without delaying the next, so that late timers don't lower the rate.
const timerSlack = 2 * time.Millisecond

// line is one relay, with what is under way on it. The dispatcher's lock guards it.
type relayState struct {
	mailer  *mailer.Mailer
	breaker breaker
	// sending and probing count the connections in use.
	sending int
	probing int
	// nextSlot is when the rate allows another mail.
	nextSlot time.Time
}

// interval is the time between two mails, or 0 if the relay has no rate.
func (r *relayState) interval() time.Duration {
	if r.mailer.Relay.Rate == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / r.mailer.Relay.Rate)
}

func (r *relayState) hasCapacity(now time.Time) bool {
	return r.sending < r.mailer.Relay.Connections && !now.Before(r.nextSlot)
}

// begin takes a connection and a turn of the rate. It reports whether the mail is a trial.
func (r *relayState) begin(now time.Time) (isTrial bool) {
	r.sending++
	if now.Sub(r.nextSlot) > timerSlack {
		r.nextSlot = now
	}
	r.nextSlot = r.nextSlot.Add(r.interval())
	if r.breaker.state != halfOpen {
		return false
	}
	r.breaker.beginTrial(now)
	return true
}

// record tells the breaker how a mail went, and logs when that opens or closes it.
func (r *relayState) record(result mailer.Result) {
	wasClosed := r.breaker.state == closed
	r.breaker.record(result, time.Now())
	switch isClosed := r.breaker.state == closed; {
	case wasClosed && !isClosed:
		slog.Warn("the relay gets no mail until it works again", "relay", result.Relay, "stage", result.Stage, "trouble", result.FailureReason)
	case !wasClosed && isClosed:
		slog.Info("the relay works again", "relay", result.Relay)
	}
}

const (
	probeEvery = 2 * time.Second
	// probeLimit is long, so that a probe finds out how slow a slow relay is. Probes overlap meanwhile.
	probeLimit = time.Minute
)

// Run probes the relays whose breakers are open, until ctx ends. From then on, Wait returns without waiting.
func (d *Dispatcher) Run(ctx context.Context) {
	defer close(d.stopped)
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			d.startProbes(ctx)
		}
	}
}

func (d *Dispatcher) startProbes(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.relays {
		if r.breaker.wantsProbe(time.Now()) && r.probing < r.mailer.Relay.Connections {
			r.probing++
			go d.probe(ctx, r)
		}
	}
}

func (d *Dispatcher) probe(ctx context.Context, r *relayState) {
	result := r.mailer.Probe(ctx, probeLimit)
	d.mu.Lock()
	defer d.mu.Unlock()
	r.probing--
	r.breaker.recordProbe(result, time.Now())
	d.grantSlots()
}
