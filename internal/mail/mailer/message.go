package mailer

import (
	"bytes"
	"cmp"
	"net/mail"
	"time"

	"github.com/google/uuid"
	gomail "github.com/wneessen/go-mail"

	"counterfoil/internal/address"
)

// Message is one mail, with a text and an HTML part.
type Message struct {
	// ID goes into the Message-ID. It is the same on every attempt, so a mail program can tell a duplicate.
	ID uuid.UUID
	// From is an app's own sender. Without one, the mailer's applies.
	From mail.Address
	// SenderName is used unless the sender has a name.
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
	// Gmail folds a resend under the first mail, as repeated text, unless this header differs.
	msg.SetGenHeaderPreformatted("X-Entity-Ref-ID", message.ID.String())
	for name, value := range message.Headers {
		msg.SetGenHeaderPreformatted(gomail.Header(name), value)
	}
	msg.SetBodyString(gomail.TypeTextPlain, message.Text)
	msg.AddAlternativeString(gomail.TypeTextHTML, message.HTML)

	// Twice the size of the parts leaves room for the headers and the encoding.
	size := 2 * (len(message.Text) + len(message.HTML))
	content := bytes.NewBuffer(make([]byte, 0, size))
	if _, err := msg.WriteTo(content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}
