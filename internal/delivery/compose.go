package delivery

import (
	"cmp"
	"context"
	"fmt"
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

// Masked stands for the link and the code wherever a mail is shown to anyone but its reader.
var Masked = secret.Credential{Link: "hidden", Code: "••••••"}

// Composer writes mails. Nothing that a visitor typed goes into one, but for the recipient.
type Composer struct {
	// publicURL and sender are the installation's, for an app that has none of its own.
	publicURL string
	sender    string
	// providers add their headers to the mail of a relay, by its name.
	providers map[string][]bounce.Provider
}

// NewComposer returns a composer.
func NewComposer(publicURL, senderAddress string, providers map[string][]bounce.Provider) *Composer {
	return &Composer{publicURL: publicURL, sender: senderAddress, providers: providers}
}

// Occasion is what a mail's words take from its verification.
type Occasion struct {
	Origin   ledger.Origin
	IsChange bool
}

// ContentOf is the words of a queued mail, under the settings version that it names.
// The same arguments give the same words, so none are stored.
func (c *Composer) ContentOf(queued ledger.Mail, occasion Occasion, s *settings.Settings, credential secret.Credential) mail.Content {
	p := locale.In(queued.Locale)
	ownSubject, ownOpening := s.MailWording(p.Language)
	subject, opening, notYou := "mail_subject", "mail_opening", "mail_not_you"
	switch {
	case queued.IsReminder:
		subject, opening, notYou = "mail_reminder_subject", "mail_reminder_opening", "mail_reminder_not_you"
		ownSubject, ownOpening = "", "" // they were written for a first mail
	case occasion.IsChange:
		subject, opening = "mail_change_subject", "mail_change_opening"
	}
	publicURL := cmp.Or(s.PublicURL, c.publicURL)
	content := mail.Content{
		Language:    p.Language,
		Product:     s.ProductName,
		LogoURL:     s.LogoURL,
		Accent:      s.AccentColor,
		OnAccent:    s.OnAccent(),
		Subject:     cmp.Or(ownSubject, p.T(subject, "Product", s.ProductName)),
		Opening:     cmp.Or(ownOpening, p.T(opening, "Product", s.ProductName)),
		Button:      p.T("mail_button"),
		Link:        publicURL + "/verify/" + credential.Link,
		LinkNote:    p.T("mail_link_note", "Time", p.Lifetime(s.LinkLifetime)),
		NotYou:      p.T(notYou),
		Decline:     p.T("not_me"),
		DeclineLink: publicURL + "/decline/" + credential.Link,
		Help:        p.T("mail_help", "Address", s.HelpAddress(c.sender)),
	}
	if s.LinkURL != "" && occasion.Origin == ledger.OriginAPI {
		content.Link = strings.ReplaceAll(s.LinkURL, "{token}", credential.Link)
	}
	if !queued.WithoutCode {
		content.CodeLead = p.T("mail_code_lead")
		content.Code = credential.Code
		content.CodeNote = p.T("mail_code_note", "Time", p.Lifetime(s.CodeLife()))
	}
	return content
}

// Sample is the words that a hosted signup would get in a language.
func (c *Composer) Sample(s *settings.Settings, language string, credential secret.Credential) mail.Content {
	return c.ContentOf(ledger.Mail{Locale: language}, Occasion{Origin: ledger.OriginHosted}, s, credential)
}

// SendTest mails a sample that verifies nothing, and so needs no receipt.
func (c *Composer) SendTest(ctx context.Context, relay *mailer.Mailer, s *settings.Settings, language, to string) (mailer.Result, error) {
	content := c.Sample(s, language, secret.Credential{Link: "sample", Code: "000000"})
	content.Subject = "[Test] " + content.Subject
	message, err := c.message(uuid.New(), to, relay.Relay, s, content)
	if err != nil {
		return mailer.Result{}, err
	}
	return relay.Send(ctx, message, attemptAfter(0, false)), nil
}

func (c *Composer) message(id uuid.UUID, to string, relay mailer.Relay, s *settings.Settings, content mail.Content) (mailer.Message, error) {
	html, err := content.HTML()
	if err != nil {
		return mailer.Message{}, fmt.Errorf("lay out the mail: %w", err)
	}
	headers := map[string]string{"Content-Language": content.Language}
	for _, provider := range c.providers[relay.Name] {
		maps.Copy(headers, provider.Headers(id))
	}
	return mailer.Message{
		ID:         id,
		From:       s.MailFrom,
		SenderName: s.ProductName,
		To:         to,
		ReplyTo:    s.SupportAddress,
		Subject:    content.Subject,
		Text:       content.Text(),
		HTML:       html,
		Headers:    headers,
	}, nil
}
