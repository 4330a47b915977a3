// Package mailer hands mail to an SMTP relay over reused connections, and says how each attempt ended.
package mailer

import (
	"context"
	"errors"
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
	// maxTurnWait leaves a job the time to send.
	maxTurnWait = 5 * time.Second
)

// Mailer sends in parallel, over at most the relay's number of connections.
type Mailer struct {
	Relay Relay
	From  mail.Address

	idle    chan *connection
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
		Relay: relay, From: from, limiter: rate.NewLimiter(limit, 1),
		idle: make(chan *connection, relay.Connections), turns: make(chan struct{}, relay.Connections),
	}
}

// Domain is the sender's. It names us to the relay and ends our Message-IDs, in place of the host's name.
func (m *Mailer) Domain() string { return address.Stored(m.From.Address).Domain }

// WaitTurn returns when a connection is free and the sending rate allows another mail. The caller ends its turn.
func (m *Mailer) WaitTurn(ctx context.Context) (end func(), err error) {
	select {
	case m.turns <- struct{}{}:
	case <-time.After(maxTurnWait):
		return nil, errors.New("every connection to the relay is busy")
	}
	if err := m.limiter.Wait(ctx); err != nil {
		<-m.turns
		return nil, err
	}
	return func() { <-m.turns }, nil
}

// Send makes one attempt.
func (m *Mailer) Send(ctx context.Context, message Message) Result {
	content, err := m.render(message)
	if err != nil {
		return Result{Data, ledger.FailureRejected, err.Error()}
	}
	if c := m.takeIdle(); c != nil {
		began := time.Now()
		result := m.use(ctx, c, message.To, content)
		// A connection that the relay closed, or that has had its share of mails, fails at once.
		if result.OK() || result.Stage != Sender || time.Since(began) >= stageTimeout {
			return result
		}
	}
	c, result := m.Relay.dial(ctx, m.Domain())
	if c == nil {
		return result
	}
	return m.use(ctx, c, message.To, content)
}

// Probe connects and logs in, and sends nothing.
func (m *Mailer) Probe(ctx context.Context) Result {
	c, result := m.Relay.dial(ctx, m.Domain())
	if c != nil {
		c.quit()
	}
	return result
}

// use keeps only a connection that worked, so no mail inherits another's half-done transaction.
func (m *Mailer) use(ctx context.Context, c *connection, to string, content []byte) Result {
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

// Close says goodbye on the idle connections.
func (m *Mailer) Close() {
	var goodbyes sync.WaitGroup
	for c := m.takeIdle(); c != nil; c = m.takeIdle() {
		goodbyes.Go(c.quit)
	}
	goodbyes.Wait()
}
