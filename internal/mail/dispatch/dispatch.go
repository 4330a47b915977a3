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
	// Room is how many of the newest mails may wait that long. Older ones make way within crowdCheck,
	// so that a worker is free for the next person's mail.
	Room       = 20
	crowdCheck = time.Second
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
	turn chan *Slot
}

// Dispatcher hands out turns. Its owner must call Run.
type Dispatcher struct {
	stopped chan struct{}

	mu sync.Mutex
	// lines are in the order of preference.
	lines []*line
	// fresh has the newest first, and the others the oldest.
	fresh     []*waiter
	backlog   []*waiter
	reminders []*waiter
	given     int
	// alarm rings when a rate allows the next turn.
	alarm *time.Timer
}

// New returns a dispatcher for these relays. It uses a later one only while the earlier ones don't work.
func New(mailers ...*mailer.Mailer) *Dispatcher {
	d := &Dispatcher{stopped: make(chan struct{})}
	for _, m := range mailers {
		d.lines = append(d.lines, &line{mailer: m})
	}
	d.alarm = time.AfterFunc(time.Hour, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.giveTurns()
	})
	return d
}

// Connections is the most that any one relay may have.
func (d *Dispatcher) Connections() (most int) {
	for _, l := range d.lines {
		most = max(most, l.mailer.Relay.Connections)
	}
	return most
}

// HasFallback reports whether there is a second relay.
func (d *Dispatcher) HasFallback() bool { return len(d.lines) > 1 }

// AllAway reports whether no relay can be reached. The order of the mails doesn't matter until one can.
func (d *Dispatcher) AllAway() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !slices.ContainsFunc(d.lines, func(l *line) bool { return !l.breaker.isAway() })
}

// Wait returns a turn, which the caller must End. It returns nil if the mail should come back later.
func (d *Dispatcher) Wait(ctx context.Context, ticket Ticket) *Slot {
	w := d.join(ticket)
	deadline := time.Now().Add(MaxWait - crowdCheck)
	for {
		select {
		case turn := <-w.turn:
			return turn
		case <-time.After(crowdCheck):
			if time.Now().Before(deadline) && !d.isCrowdedOut(w) {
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
	w := &waiter{Ticket: ticket, turn: make(chan *Slot, 1)}
	lane := d.laneOf(w)
	place, _ := slices.BinarySearchFunc(*lane, w, func(a, b *waiter) int {
		if lane != &d.fresh {
			return cmp.Compare(a.Number, b.Number)
		}
		return cmp.Compare(b.Number, a.Number)
	})
	*lane = slices.Insert(*lane, place, w)
	d.giveTurns()
	return w
}

func (d *Dispatcher) laneOf(w *waiter) *[]*waiter {
	switch {
	case w.IsReminder:
		return &d.reminders
	case w.InBacklog:
		return &d.backlog
	}
	return &d.fresh
}

func (d *Dispatcher) isCrowdedOut(w *waiter) bool {
	if d.AllAway() {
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
	case turn := <-w.turn:
		return turn
	default:
		return nil
	}
}

func (d *Dispatcher) remove(w *waiter) {
	lane := d.laneOf(w)
	*lane = slices.DeleteFunc(*lane, func(other *waiter) bool { return other == w })
}

// giveTurns serves all who can be served now. The caller holds the lock.
func (d *Dispatcher) giveTurns() {
	now := time.Now()
	for w, l := d.next(now); w != nil; w, l = d.next(now) {
		d.remove(w)
		d.given++
		w.turn <- &Slot{Mailer: l.mailer, dispatcher: d, line: l, isTreatment: l.begin(now)}
	}
	var soonest time.Duration
	for _, l := range d.lines {
		if wait := l.nextTurn.Sub(now); wait > 0 && (soonest == 0 || wait < soonest) {
			soonest = wait
		}
	}
	if soonest > 0 {
		d.alarm.Reset(soonest)
	}
}

// next returns nil if nobody can be served now.
func (d *Dispatcher) next(now time.Time) (*waiter, *line) {
	lanes := [3][]*waiter{d.fresh, d.backlog, d.reminders}
	if d.given%backlogShare == 0 {
		slices.Reverse(lanes[:2])
	}
	for _, lane := range lanes {
		for _, w := range lane {
			if l := d.lineFor(w.Ticket, now); l != nil && l.hasRoom(now) {
				return w, l
			}
		}
	}
	return nil, nil
}

// lineFor is the first relay that takes mail. One that has just failed this mail, or is resting, is the last choice.
func (d *Dispatcher) lineFor(ticket Ticket, now time.Time) (lastChoice *line) {
	for _, l := range d.lines {
		switch {
		case l.breaker.state == open:
		case l.mailer.Relay.Name == ticket.FailedRelay, now.Before(l.breaker.restEnds):
			lastChoice = l
		default:
			return l
		}
	}
	return lastChoice
}

// Slot is the right to send one mail through one relay.
type Slot struct {
	Mailer *mailer.Mailer

	dispatcher  *Dispatcher
	line        *line
	isTreatment bool
}

// End takes the attempt's result, or nil if none was made. Such a turn costs nothing.
func (t *Slot) End(result *mailer.Result) {
	d, l := t.dispatcher, t.line
	d.mu.Lock()
	defer d.mu.Unlock()
	l.sending--
	if result != nil {
		l.record(*result)
	} else {
		d.given--
		l.nextTurn = l.nextTurn.Add(-l.interval())
		if t.isTreatment {
			l.breaker.cancelTreatment()
		}
	}
	d.giveTurns()
}

// Faults has each relay by its name, with the reason that it gets no mail, or nil if it does.
func (d *Dispatcher) Faults() map[string]*mailer.Result {
	d.mu.Lock()
	defer d.mu.Unlock()
	faults := map[string]*mailer.Result{}
	for _, l := range d.lines {
		faults[l.mailer.Relay.Name] = l.breaker.fault()
	}
	return faults
}

// timerSlack is how late a turn may be given without delaying the next, so that late timers don't lower the rate.
const timerSlack = 2 * time.Millisecond

// line is one relay, with what is under way on it. The dispatcher's lock guards it.
type line struct {
	mailer  *mailer.Mailer
	breaker breaker
	// sending and probing count the connections in use.
	sending int
	probing int
	// nextTurn is when the rate allows another mail.
	nextTurn time.Time
}

// interval is the time between two mails, or 0 if the relay has no rate.
func (l *line) interval() time.Duration {
	if l.mailer.Relay.Rate == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / l.mailer.Relay.Rate)
}

func (l *line) hasRoom(now time.Time) bool {
	return l.sending < l.mailer.Relay.Connections && !now.Before(l.nextTurn)
}

// begin takes a connection and a turn of the rate. It reports whether the mail is a trial.
func (l *line) begin(now time.Time) (isTreatment bool) {
	l.sending++
	if now.Sub(l.nextTurn) > timerSlack {
		l.nextTurn = now
	}
	l.nextTurn = l.nextTurn.Add(l.interval())
	if l.breaker.state != ajar {
		return false
	}
	l.breaker.beginTreatment(now)
	return true
}

// record tells the breaker how a mail went, and logs when that opens or closes it.
func (l *line) record(result mailer.Result) {
	wasClosed := l.breaker.state == closed
	l.breaker.record(result, time.Now())
	switch isClosed := l.breaker.state == closed; {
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
	for _, l := range d.lines {
		if l.breaker.wantsProbe(time.Now()) && l.probing < l.mailer.Relay.Connections {
			l.probing++
			go d.probe(ctx, l)
		}
	}
}

func (d *Dispatcher) probe(ctx context.Context, l *line) {
	result := l.mailer.Probe(ctx, probeLimit)
	d.mu.Lock()
	defer d.mu.Unlock()
	l.probing--
	l.breaker.recordProbe(result, time.Now())
	d.giveTurns()
}
