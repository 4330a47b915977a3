package mailer

import (
	"bytes"
	"cmp"
	"net/mail"

	"github.com/google/uuid"
	gomail "github.com/wneessen/go-mail"
)

// Message is one mail, with a text and an HTML part.
type Message struct {
	// ID is the same on every attempt, so that a duplicate is the same mail.
	ID uuid.UUID
	// SenderName is used unless the configured sender has a name.
	SenderName          string
	To, ReplyTo         string
	Subject, Text, HTML string
	Headers             map[string]string
}

func (m *Mailer) render(message Message) ([]byte, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(&mail.Address{Name: cmp.Or(m.From.Name, message.SenderName), Address: m.From.Address})
	msg.ToMailAddress(&mail.Address{Address: message.To})
	if message.ReplyTo != "" {
		msg.ReplyToMailAddress(&mail.Address{Address: message.ReplyTo})
	}
	msg.Subject(message.Subject)
	msg.SetMessageIDWithValue(message.ID.String() + "@" + m.Domain())
	msg.SetGenHeaderPreformatted("Auto-Submitted", "auto-generated")
	for name, value := range message.Headers {
		msg.SetGenHeaderPreformatted(gomail.Header(name), value)
	}
	msg.SetBodyString(gomail.TypeTextPlain, message.Text)
	msg.AddAlternativeString(gomail.TypeTextHTML, message.HTML)

	content := bytes.NewBuffer(make([]byte, 0, 2*(len(message.Text)+len(message.HTML))))
	_, err := msg.WriteTo(content)
	return content.Bytes(), err
}
