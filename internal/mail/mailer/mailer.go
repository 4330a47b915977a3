// Package mailer hands mail to one relay, over SMTP or through a provider's HTTPS API, and says how each attempt ended.
package mailer

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/mail"
	"time"

	"github.com/google/uuid"
	gomail "github.com/wneessen/go-mail"

	"counterfoil/internal/address"
	"counterfoil/internal/mail/reply"
)

// transport is a way to reach a relay: SMTP, or a provider's API.
type transport interface {
	// send makes one attempt to hand over a message, whose From is set. It never sends the message twice.
	send(ctx context.Context, message Message, attempt Attempt) Result
	// probe checks that the relay answers and accepts our login, without sending mail.
	probe(ctx context.Context, limit time.Duration) Result
	// close closes the idle connections.
	close()
}

// Mailer sends mail through one relay, and is safe for concurrent use. The caller must enforce the relay's connection limit
// and rate limit.
type Mailer struct {
	Relay Relay
	From  mail.Address

	transport transport
}

// New returns a mailer. It connects on first use.
func New(relay Relay, from mail.Address) *Mailer {
	m := &Mailer{Relay: relay, From: from}
	if relay.IsAPI() {
		m.transport = newAPIClient(relay, m.Domain())
	} else {
		m.transport = newSMTPPool(relay, m.Domain())
	}
	return m
}

// Domain returns the domain of the default sender's address.
func (m *Mailer) Domain() string { return address.Stored(m.From.Address).Domain }

// Send makes one attempt to hand a message to the relay.
func (m *Mailer) Send(ctx context.Context, message Message, attempt Attempt) Result {
	message.From = cmp.Or(message.From, m.From)
	message.From.Name = cmp.Or(message.From.Name, message.SenderName)

	result := m.transport.send(ctx, message, attempt)
	result.Relay = m.Relay.Name
	result.Reply = reply.Redact(result.Reply, message.To, message.From.Address)
	result.DropsRepeats = m.Relay.Provider == "resend"
	result.OwnSender = message.From.Address != m.From.Address
	result.Domain = address.Stored(message.To).Domain
	return result
}

// Probe tests the relay by connecting and logging in, without sending mail. It keeps the connection for the next mail.
func (m *Mailer) Probe(ctx context.Context, limit time.Duration) Result {
	result := m.transport.probe(ctx, limit)
	result.Relay = m.Relay.Name
	result.Reply = reply.Redact(result.Reply, m.From.Address)
	return result
}

// Close closes the idle connections.
func (m *Mailer) Close() { m.transport.close() }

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
	// ProviderHeaders are instructions to a provider, such as not to track clicks. They are part of the MIME form. An API
	// that takes no MIME has fields for the same purposes.
	ProviderHeaders map[string]string
}

// messageID returns the Message-ID, without its angle brackets.
func (m Message) messageID() string {
	return m.ID.String() + "@" + address.Stored(m.From.Address).Domain
}

// extraHeaders returns the headers that the recipient gets besides the addresses, the subject, the date and the Message-ID.
func (m Message) extraHeaders() map[string]string {
	headers := map[string]string{
		"Auto-Submitted": "auto-generated",
		// Gmail collapses a resent mail under the first mail as repeated text, unless the two differ in this header.
		"X-Entity-Ref-ID": m.ID.String(),
	}
	maps.Copy(headers, m.Headers)
	return headers
}

// render returns the message in MIME form. Its error is recorded as the reply of the attempt.
func (m Message) render() ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(&m.From)
	msg.ToMailAddress(&mail.Address{Address: m.To})
	if m.ReplyTo != "" {
		msg.ReplyToMailAddress(&mail.Address{Address: m.ReplyTo})
	}
	msg.Subject(m.Subject)
	msg.SetDateWithValue(time.Now().UTC())
	msg.SetMessageIDWithValue(m.messageID())
	headers := m.extraHeaders()
	maps.Copy(headers, m.ProviderHeaders)
	for name, value := range headers {
		msg.SetGenHeaderPreformatted(gomail.Header(name), value)
	}
	msg.SetBodyString(gomail.TypeTextPlain, m.Text)
	msg.AddAlternativeString(gomail.TypeTextHTML, m.HTML)

	// Allocate twice the size of the message's bodies, to leave room for the headers and the encoding.
	size := 2 * (len(m.Text) + len(m.HTML))
	content := bytes.NewBuffer(make([]byte, 0, size))
	if _, err := msg.WriteTo(content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
