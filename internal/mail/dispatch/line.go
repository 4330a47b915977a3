package dispatch

import (
	"log/slog"
	"time"

	"counterfoil/internal/mail/mailer"
)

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
