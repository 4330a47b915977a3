package mailer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
)

const (
	// maxIdle is shorter than the time after which relays and firewalls drop a quiet connection.
	maxIdle = 30 * time.Second
	// fullPause is the wait before connecting again to a relay that has refused us for having too many connections.
	fullPause = time.Second
)

// smtpPool is the transport for an SMTP relay. It reuses its connections.
type smtpPool struct {
	relay Relay
	// helloName is sent in EHLO, instead of this host's name.
	helloName string

	// idle holds the open connections that no mail is using.
	idle chan *connection
	// lastOpening is how long the newest connection took to open, in nanoseconds.
	lastOpening atomic.Int64
}

func newSMTPPool(relay Relay, helloName string) *smtpPool {
	return &smtpPool{relay: relay, helloName: helloName, idle: make(chan *connection, relay.Connections)}
}

func (p *smtpPool) send(ctx context.Context, message Message, attempt Attempt) Result {
	content, err := message.render()
	if err != nil {
		return Result{Stage: Data, FailureReason: ledger.FailureRejected, Reply: err.Error()}
	}
	end := time.Now().Add(attempt.Limit)
	d := delivery{from: message.From.Address, to: message.To, content: content, beforeText: attempt.BeforeText, end: end}
	d.finalReplyLimit = attempt.FinalReplyLimit

	if c := p.takeIdle(); c != nil {
		c.setDeadline(p.startDeadline(attempt, end))
		result := p.sendOn(ctx, c, d)
		// A failure at MAIL FROM on a reused connection may only mean that the connection is stale: the relay closed it or
		// limits its number of mails, or a firewall dropped it. So try a new connection within the same attempt.
		if stale := !result.OK() && result.Stage == Sender; !stale {
			return result
		}
	}

	c, result := p.openOrWait(ctx, p.startDeadline(attempt, end))
	if !result.OK() {
		return result
	}
	return p.sendOn(ctx, c, d)
}

func (p *smtpPool) startDeadline(attempt Attempt, end time.Time) time.Time {
	if attempt.StartLimit == 0 {
		return end
	}
	limit := max(attempt.StartLimit, 2*time.Duration(p.lastOpening.Load()))
	return time.Now().Add(min(limit, time.Until(end)))
}

// openOrWait opens a new connection. If the relay says that it has too many connections, openOrWait takes the next of our
// connections to become idle, or dials again after a pause, until the deadline is near.
func (p *smtpPool) openOrWait(ctx context.Context, deadline time.Time) (*connection, Result) {
	for {
		c, result := p.open(ctx, deadline)
		isFull := result.Stage == Greeting && reply.Read(result.Reply).IsConnectionLimit()
		if !isFull || time.Until(deadline) < 2*fullPause {
			return c, result
		}
		select {
		case free := <-p.idle:
			free.setDeadline(deadline)
			return free, Result{}
		case <-time.After(fullPause):
		case <-ctx.Done():
			return nil, result
		}
	}
}

func (p *smtpPool) open(ctx context.Context, deadline time.Time) (*connection, Result) {
	began := time.Now()
	c, result := p.relay.dial(ctx, p.helloName, deadline)
	if result.OK() {
		p.lastOpening.Store(int64(time.Since(began)))
	}
	return c, result
}

// probe tests the relay by connecting and logging in, without sending mail. It keeps the connection for the next mail.
func (p *smtpPool) probe(ctx context.Context, limit time.Duration) Result {
	p.close() // our idle connections could otherwise use up the relay's connection limit
	c, result := p.open(ctx, time.Now().Add(limit))
	if result.OK() {
		p.keep(c)
	}
	return result
}

// sendOn sends one mail on a connection, and keeps the connection for the next. After a failure it
// closes the connection instead, so that no mail inherits another's unfinished SMTP transaction.
func (p *smtpPool) sendOn(ctx context.Context, c *connection, d delivery) Result {
	result := c.deliver(ctx, d)
	switch {
	case !result.OK():
		c.close()
	case c.mails >= p.relay.MailsPerConnection:
		c.quit()
	default:
		p.keep(c)
	}
	return result
}

func (p *smtpPool) keep(c *connection) {
	c.lastUsed = time.Now()
	select {
	case p.idle <- c:
	default:
		c.quit()
	}
}

// takeIdle returns an idle connection, or nil if there is none. It closes any that have been idle too long.
func (p *smtpPool) takeIdle() *connection {
	for {
		select {
		case c := <-p.idle:
			if time.Since(c.lastUsed) < maxIdle {
				return c
			}
			c.close()
		default:
			return nil
		}
	}
}

// close sends QUIT on the idle connections, and closes them.
func (p *smtpPool) close() {
	var quitting sync.WaitGroup
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		quitting.Go(c.quit)
	}
	quitting.Wait()
}
