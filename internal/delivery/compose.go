// Package delivery sends the outbox's mails, and records what becomes of each.
package delivery

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/bounce"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/mailer"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/views/mail"
)

// Masked stands for the credential wherever a mail is shown to anyone but its reader.
var Masked = secret.Credential{Link: "hidden", Code: "••••••"}

// Composer writes mails. Nothing that a visitor typed goes into one, but for the recipient.
type Composer struct {
	PublicURL string
	// SenderAddress stands in for a missing support address.
	SenderAddress string
	// Providers each add their headers.
	Providers []bounce.Provider
}

// Content is a mail's words. The same arguments give the same mail, so none is stored.
func (c Composer) Content(s *settings.Settings, language string, origin ledger.Origin, credential secret.Credential) mail.Content {
	p := locale.In(language)
	link := c.PublicURL + "/verify/" + credential.Link
	if s.LinkURL != "" && origin == ledger.OriginAPI {
		link = strings.ReplaceAll(s.LinkURL, "{token}", credential.Link)
	}
	return mail.Content{
		Language: p.Language, Product: s.ProductName, LogoURL: s.LogoURL, Accent: s.AccentColor, OnAccent: s.OnAccent(),
		Subject: cmp.Or(s.MailSubject(p.Language), p.T("mail_subject", "Product", s.ProductName)),
		Opening: cmp.Or(s.MailOpening(p.Language), p.T("mail_opening", "Product", s.ProductName)),
		Button:  p.T("mail_button"), Link: link, LinkNote: p.T("mail_link_note", "Time", p.Lifetime(s.LinkLifetime)),
		CodeLead: p.T("mail_code_lead"), Code: credential.Code, CodeNote: p.T("mail_code_note", "Time", p.Lifetime(s.CodeLife())),
		NotYou: p.T("mail_not_you"), Decline: p.T("not_me"), DeclineLink: c.PublicURL + "/decline/" + credential.Link,
		Help: p.T("mail_help", "Address", cmp.Or(s.SupportAddress, c.SenderAddress)),
	}
}

// ContentOf is the words of a queued mail, under the settings version that it names.
func (c Composer) ContentOf(queued *Mail, promised *settings.Settings, credential secret.Credential) mail.Content {
	if queued.OutboxEvent.WithoutCode {
		credential.Code = ""
	}
	return c.Content(promised, queued.OutboxEvent.Locale, queued.Origin, credential)
}

func (c Composer) message(id uuid.UUID, to string, s *settings.Settings, content mail.Content) (mailer.Message, error) {
	headers := map[string]string{"Content-Language": content.Language}
	for _, provider := range c.Providers {
		maps.Copy(headers, provider.Headers(id))
	}
	html, err := content.HTML()
	return mailer.Message{
		ID: id, SenderName: s.ProductName, To: to, ReplyTo: s.SupportAddress,
		Subject: content.Subject, Text: content.Text(), HTML: html, Headers: headers,
	}, err
}

// SendTest mails a sample that verifies nothing, and so needs no receipt.
func (c Composer) SendTest(ctx context.Context, through *mailer.Mailer, s *settings.Settings, language, to string) (mailer.Result, error) {
	content := c.Content(s, language, ledger.OriginHosted, secret.Credential{Link: "sample", Code: "000000"})
	content.Subject = "[Test] " + content.Subject
	message, err := c.message(uuid.New(), to, s, content)
	if err != nil {
		return mailer.Result{}, err
	}
	return through.Send(ctx, message), nil
}
