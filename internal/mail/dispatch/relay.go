package dispatch

import (
	"context"
	"log/slog"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
)

// timerSlack is how late a slot may be granted without delaying the following slot. Without this tolerance, timers that fire
// late would push the real rate below the configured rate.
const timerSlack = 2 * time.Millisecond

// relayState is the dispatcher's state for one SMTP relay. Dispatcher.mu guards it.
type relayState struct {
	mailer  *mailer.Mailer
	breaker breaker
	// sending and probing count the connections in use.
	sending int
	probing int
	// nextSlot is when the rate allows another mail.
	nextSlot time.Time
	// pausedUntil is the end of the last pause that the relay asked for.
	pausedUntil time.Time
}

// interval returns the minimum time between two mails, or 0 if the relay has no rate limit.
func (r *relayState) interval() time.Duration {
	if r.mailer.Relay.Rate == 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / r.mailer.Relay.Rate)
}

func (r *relayState) hasCapacity(now time.Time) bool {
	return r.sending < r.mailer.Relay.Connections && !now.Before(r.nextSlot)
}

// begin counts a new mail against the relay's connection limit and rate limit. It reports whether the mail is the trial that
// a half-open breaker lets through.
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

// pause keeps mail and probes from the relay for as long as it has asked.
func (r *relayState) pause(asked time.Duration) {
	if resume := time.Now().Add(asked); asked > 0 && resume.After(r.nextSlot) {
		r.nextSlot, r.pausedUntil = resume, resume
	}
}

// record passes an attempt's result to the relay's breaker, and logs if the breaker opens or closes as a result.
func (r *relayState) record(result mailer.Result) {
	r.pause(result.RetryAfter)
	wasClosed := r.breaker.state == closed
	r.breaker.record(result, time.Now())
	switch isClosed := r.breaker.state == closed; {
	case wasClosed && !isClosed:
		slog.Warn("the relay gets no mail until it works again", "relay", result.Relay, "stage", result.Stage, "trouble", result.FailureReason)
	case !wasClosed && isClosed:
		slog.Info("the relay works again", "relay", result.Relay)
	}
}

// RecordUnsent counts against a relay that its provider accepted a mail, and then reported that it did not send it.
func (d *Dispatcher) RecordUnsent(relay string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range d.relays {
		if r.mailer.Relay.Name == relay {
			r.breaker.recordUnsent(time.Now())
		}
	}
}

// overdueGrace is the time that an attempt gets to return by itself after its time limit.
const overdueGrace = time.Second

// Send sends a mail through the slot's relay, and releases the slot.
//
// An attempt that outlasts its limit is waiting for the relay's final reply. It goes on waiting, since giving up would mean a
// second copy. But its slot is released as if it had timed out, so that the breaker opens and other mail is not held up.
func (s *Slot) Send(ctx context.Context, message mailer.Message, attempt mailer.Attempt) mailer.Result {
	released := make(chan struct{})
	overdue := time.AfterFunc(attempt.Limit+overdueGrace, func() {
		defer close(released)
		s.End(&mailer.Result{
			Relay:         s.Mailer.Relay.Name,
			Stage:         mailer.EndOfData,
			FailureReason: ledger.FailureUncertain,
			Reply:         "no answer in time",
			TimedOut:      true,
		})
	})
	defer overdue.Stop() // in case of a panic
	result := s.Mailer.Send(ctx, message, attempt)
	if overdue.Stop() {
		s.End(&result)
		return result
	}
	<-released
	if result.OK() {
		s.recordLateAcceptance(result)
	}
	return result
}

// recordLateAcceptance tells the breaker that the relay works, although it is slow.
func (s *Slot) recordLateAcceptance(result mailer.Result) {
	s.dispatcher.mu.Lock()
	defer s.dispatcher.mu.Unlock()
	s.relay.record(result)
	s.dispatcher.grantSlots()
}

const (
	probeEvery = 2 * time.Second
	// probeLimit is a probe's timeout. It is long so that a probe can measure how long a slow relay takes to connect.
	// Further probes start while an earlier probe is still waiting.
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
	now := time.Now()
	for _, r := range d.relays {
		if r.breaker.wantsProbe(now) && !now.Before(r.nextSlot) && r.probing < r.mailer.Relay.Connections {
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
	r.pause(result.RetryAfter)
	r.breaker.recordProbe(result, time.Now())
	d.grantSlots()
}
