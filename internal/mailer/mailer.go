// Package mailer hands mail to an SMTP relay over reused connections, and says how each attempt ended.
package mailer

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

const (
	// maxIdle is shorter than the time after which relays and firewalls drop a quiet connection.
	maxIdle = 30 * time.Second
	// maxTurnWait limits the wait for a free connection, so that the job still has time to send.
	maxTurnWait = 5 * time.Second
)

// Mailer sends in parallel, over at most the relay's number of connections.
type Mailer struct {
	Relay Relay
	From  mail.Address

	// idle holds the open connections that no mail is using.
	idle chan *connection
	// turns is a semaphore, with one slot for each connection that may be in use.
	turns   chan struct{}
	limiter *rate.Limiter
}

// New returns a mailer. It connects on first use.
func New(relay Relay, from mail.Address) *Mailer {
	limit := rate.Inf
	if relay.Rate > 0 {
		limit = rate.Limit(relay.Rate)
	}
	return &Mailer{
		Relay:   relay,
		From:    from,
		idle:    make(chan *connection, relay.Connections),
		turns:   make(chan struct{}, relay.Connections),
		limiter: rate.NewLimiter(limit, 1),
	}
}

// Domain is the domain of the sender's address. It stands in for the host's name in EHLO and in Message-IDs.
func (m *Mailer) Domain() string { return address.Stored(m.From.Address).Domain }

// WaitTurn waits until a connection is free and the sending rate allows another mail.
// The caller must call endTurn once it has sent the mail.
func (m *Mailer) WaitTurn(ctx context.Context) (endTurn func(), err error) {
	select {
	case m.turns <- struct{}{}:
	case <-time.After(maxTurnWait):
		return nil, errors.New("every connection to the relay is busy")
	}
	endTurn = func() { <-m.turns }
	if err := m.limiter.Wait(ctx); err != nil {
		endTurn()
		return nil, fmt.Errorf("wait for the sending rate: %w", err)
	}
	return endTurn, nil
}

// Send makes one attempt to hand a message to the relay.
func (m *Mailer) Send(ctx context.Context, message Message) Result {
	content, err := m.render(message)
	if err != nil {
		return Result{Stage: Data, FailureReason: ledger.FailureRejected, Reply: err.Error()}
	}

	if c := m.takeIdle(); c != nil {
		began := time.Now()
		result := m.sendOn(ctx, c, message.To, content)
		// A relay may close an idle connection, or limit the mails on one. Then MAIL FROM fails at
		// once. That says nothing about this mail, so it gets a new connection in the same attempt.
		stale := !result.OK() && result.Stage == Sender && time.Since(began) < stageTimeout
		if !stale {
			return result
		}
	}

	c, result := m.Relay.dial(ctx, m.Domain())
	if !result.OK() {
		return result
	}
	return m.sendOn(ctx, c, message.To, content)
}

// Probe connects and logs in, and sends nothing.
func (m *Mailer) Probe(ctx context.Context) Result {
	c, result := m.Relay.dial(ctx, m.Domain())
	if result.OK() {
		c.quit()
	}
	return result
}

// sendOn sends one mail on a connection, and keeps the connection for the next. After a failure it
// closes the connection instead, so that no mail inherits another's unfinished SMTP transaction.
func (m *Mailer) sendOn(ctx context.Context, c *connection, to string, content []byte) Result {
	result := c.deliver(ctx, m.From.Address, to, content)
	if !result.OK() {
		c.close()
		return result
	}
	c.lastUsed = time.Now()
	select {
	case m.idle <- c:
	default:
		c.quit()
	}
	return result
}

// takeIdle returns an idle connection, or nil if there is none. It closes any that have been idle too long.
func (m *Mailer) takeIdle() *connection {
	for {
		select {
		case c := <-m.idle:
			if time.Since(c.lastUsed) < maxIdle {
				return c
			}
			c.close()
		default:
			return nil
		}
	}
}

// Close sends QUIT on the idle connections, and closes them.
func (m *Mailer) Close() {
	var quitting sync.WaitGroup
	for c := m.takeIdle(); c != nil; c = m.takeIdle() {
		quitting.Go(c.quit)
	}
	quitting.Wait()
}
