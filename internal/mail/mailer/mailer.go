// Package mailer hands mail to one SMTP relay over reused connections, and says how each attempt ended.
package mailer

import (
	"bytes"
	"cmp"
	"context"
	"net/mail"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	gomail "github.com/wneessen/go-mail"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/reply"
)

const (
	// maxIdle is shorter than the time after which relays and firewalls drop a quiet connection.
	maxIdle = 30 * time.Second
	// fullPause is the wait before connecting again to a relay that has refused us for having too many connections.
	fullPause = time.Second
)

// Mailer sends mail through one relay, and is safe for concurrent use. The caller must enforce the relay's connection limit
// and rate limit.
type Mailer struct {
	Relay Relay
	From  mail.Address

	// idle holds the open connections that no mail is using.
	idle chan *connection
	// lastOpening is how long the newest connection took to open, in nanoseconds.
	lastOpening atomic.Int64
}

// New returns a mailer. It connects on first use.
func New(relay Relay, from mail.Address) *Mailer {
	return &Mailer{Relay: relay, From: from, idle: make(chan *connection, relay.Connections)}
}

// Domain returns the domain of the default sender's address. It is also sent in EHLO, instead of this host's name.
func (m *Mailer) Domain() string { return address.Stored(m.From.Address).Domain }

// Send makes one attempt to hand a message to the relay.
func (m *Mailer) Send(ctx context.Context, message Message, attempt Attempt) Result {
	result := m.send(ctx, message, attempt)
	result.Relay = m.Relay.Name
	result.Reply = reply.Redact(result.Reply, message.To, m.senderOf(message).Address)
	result.OwnSender = m.senderOf(message).Address != m.From.Address
	result.Domain = address.Stored(message.To).Domain
	return result
}

func (m *Mailer) send(ctx context.Context, message Message, attempt Attempt) Result {
	content, err := m.render(message)
	if err != nil {
		return Result{Stage: Data, FailureReason: ledger.FailureRejected, Reply: err.Error()}
	}
	end := time.Now().Add(attempt.Limit)
	d := delivery{from: m.senderOf(message).Address, to: message.To, content: content, beforeText: attempt.BeforeText, end: end}

	if c := m.takeIdle(); c != nil {
		c.setDeadline(m.startDeadline(attempt, end))
		result := m.sendOn(ctx, c, d)
		// A failure at MAIL FROM on a reused connection may only mean that the connection is stale: the relay closed it or
		// limits its number of mails, or a firewall dropped it. So try a new connection within the same attempt.
		if stale := !result.OK() && result.Stage == Sender; !stale {
			return result
		}
	}

	c, result := m.openOrWait(ctx, m.startDeadline(attempt, end))
	if !result.OK() {
		return result
	}
	return m.sendOn(ctx, c, d)
}

func (m *Mailer) startDeadline(attempt Attempt, end time.Time) time.Time {
	if attempt.StartLimit == 0 {
		return end
	}
	limit := max(attempt.StartLimit, 2*time.Duration(m.lastOpening.Load()))
	return time.Now().Add(min(limit, time.Until(end)))
}

// openOrWait opens a new connection. If the relay says that it has too many connections, openOrWait takes the next of our
// connections to become idle, or dials again after a pause, until the deadline is near.
func (m *Mailer) openOrWait(ctx context.Context, deadline time.Time) (*connection, Result) {
	for {
		c, result := m.open(ctx, deadline)
		isFull := result.Stage == Greeting && reply.Read(result.Reply).IsConnectionLimit()
		if !isFull || time.Until(deadline) < 2*fullPause {
			return c, result
		}
		select {
		case free := <-m.idle:
			free.setDeadline(deadline)
			return free, Result{}
		case <-time.After(fullPause):
		case <-ctx.Done():
			return nil, result
		}
	}
}

func (m *Mailer) open(ctx context.Context, deadline time.Time) (*connection, Result) {
	began := time.Now()
	c, result := m.Relay.dial(ctx, m.Domain(), deadline)
	if result.OK() {
		m.lastOpening.Store(int64(time.Since(began)))
	}
	return c, result
}

// Probe tests the relay by connecting and logging in, without sending mail. It keeps the connection for the next mail.
func (m *Mailer) Probe(ctx context.Context, limit time.Duration) Result {
	m.Close() // our idle connections could otherwise use up the relay's connection limit
	c, result := m.open(ctx, time.Now().Add(limit))
	if result.OK() {
		m.keep(c)
	}
	result.Relay = m.Relay.Name
	result.Reply = reply.Redact(result.Reply, m.From.Address)
	return result
}

// sendOn sends one mail on a connection, and keeps the connection for the next. After a failure it
// closes the connection instead, so that no mail inherits another's unfinished SMTP transaction.
func (m *Mailer) sendOn(ctx context.Context, c *connection, d delivery) Result {
	result := c.deliver(ctx, d)
	switch {
	case !result.OK():
		c.close()
	case c.mails >= m.Relay.MailsPerConnection:
		c.quit()
	default:
		m.keep(c)
	}
	return result
}

func (m *Mailer) keep(c *connection) {
	c.lastUsed = time.Now()
	select {
	case m.idle <- c:
	default:
		c.quit()
	}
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

// Message is one mail, with a text and an HTML part.
type Message struct {
	// ID goes into the Message-ID. It is the same on every attempt, so that a mail client can recognize a duplicate.
	ID uuid.UUID
	// From is the app's own sender address. If it is zero, Mailer.From is used.
	From mail.Address
	// SenderName is the display name to use if the sender's address has none.
	SenderName string
	To         string
	ReplyTo    string
	Subject    string
	Text       string
	HTML       string
	// Headers are added as they are, with no encoding.
	Headers map[string]string
}

func (m *Mailer) senderOf(message Message) mail.Address { return cmp.Or(message.From, m.From) }

// render returns the message in MIME form. Its error is recorded as the reply of the attempt.
func (m *Mailer) render(message Message) ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	from := m.senderOf(message)
	msg.FromMailAddress(&mail.Address{Name: cmp.Or(from.Name, message.SenderName), Address: from.Address})
	msg.ToMailAddress(&mail.Address{Address: message.To})
	if message.ReplyTo != "" {
		msg.ReplyToMailAddress(&mail.Address{Address: message.ReplyTo})
	}
	msg.Subject(message.Subject)
	msg.SetDateWithValue(time.Now().UTC())
	msg.SetMessageIDWithValue(message.ID.String() + "@" + address.Stored(from.Address).Domain)
	msg.SetGenHeaderPreformatted("Auto-Submitted", "auto-generated")
	// Gmail collapses a resent mail under the first mail as repeated text, unless the two differ in this header.
	msg.SetGenHeaderPreformatted("X-Entity-Ref-ID", message.ID.String())
	for name, value := range message.Headers {
		msg.SetGenHeaderPreformatted(gomail.Header(name), value)
	}
	msg.SetBodyString(gomail.TypeTextPlain, message.Text)
	msg.AddAlternativeString(gomail.TypeTextHTML, message.HTML)

	// Allocate twice the size of the message's bodies, to leave room for the headers and the encoding.
	size := 2 * (len(message.Text) + len(message.HTML))
	content := bytes.NewBuffer(make([]byte, 0, size))
	if _, err := msg.WriteTo(content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
