package delivery

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/views/mail"
)

// Masked stands for the link and the code wherever a mail is shown to anyone but its reader.
var Masked = secret.Credential{Link: reply.HiddenLink, Code: reply.HiddenCode}

// Composer writes mails. Nothing that a visitor typed goes into one, but for the recipient.
type Composer struct {
	// publicURL is the installation's, for an app that has none of its own.
	publicURL string
	// providers add their headers to the mail of a relay, by its name.
	providers map[string][]bounce.Provider
}

// NewComposer returns a composer.
func NewComposer(publicURL string, providers map[string][]bounce.Provider) *Composer {
	return &Composer{publicURL: publicURL, providers: providers}
}

// Occasion is what a mail's words take from its verification.
type Occasion struct {
	Origin   ledger.Origin
	IsChange bool
}

// messageIDs are the messages in which the kinds of mail differ.
type messageIDs struct{ subject, opening, notYou string }

func messagesFor(queued ledger.Mail, occasion Occasion) messageIDs {
	switch {
	case queued.IsReminder:
		return messageIDs{"mail_reminder_subject", "mail_reminder_opening", "mail_reminder_not_you"}
	case occasion.IsChange:
		return messageIDs{"mail_change_subject", "mail_change_opening", "mail_not_you"}
	}
	return messageIDs{"mail_subject", "mail_opening", "mail_not_you"}
}

// ContentOf is the words of a queued mail, under the settings version that it names.
// The same arguments give the same words, so none are stored.
func (c *Composer) ContentOf(queued ledger.Mail, occasion Occasion, s *settings.Settings, credential secret.Credential) mail.Content {
	p := s.Printer(queued.Locale)
	ids := messagesFor(queued, occasion)
	if queued.WithoutCode {
		credential.Code = ""
	}
	publicURL := cmp.Or(s.PublicURL, c.publicURL)
	content := mail.Content{
		Language:    p.Language,
		Product:     s.ProductName,
		LogoURL:     s.LogoURL,
		Accent:      s.AccentColor,
		OnAccent:    s.OnAccent(),
		Direction:   p.Direction(),
		Layout:      s.Values[settings.MailLayout],
		Subject:     p.Subject(ids.subject, credential.Code),
		Opening:     p.T(ids.opening),
		Button:      p.T("mail_button"),
		Link:        publicURL + "/verify/" + credential.Link,
		LinkNote:    p.T("mail_link_note", "time", p.Lifetime(s.LinkLifetime)),
		NotYou:      p.T(ids.notYou),
		Decline:     p.T("not_me"),
		DeclineLink: publicURL + "/decline/" + credential.Link,
		Footer:      s.MailFooter,
		Privacy:     p.T("privacy"),
		PrivacyURL:  s.PrivacyURL,
	}
	if s.SupportAddress != "" {
		content.Help = p.T("mail_help", "address", p.Address(s.SupportAddress))
	}
	// These two settings were written for a first mail, and so are not for a reminder.
	if !queued.IsReminder && !p.IsOwn(ids.subject) {
		content.Subject = cmp.Or(s.MailWords("mail_subject", p.Base), content.Subject)
	}
	if !queued.IsReminder && !p.IsOwn(ids.opening) {
		content.Opening = cmp.Or(s.MailWords("mail_opening", p.Base), content.Opening)
	}
	if s.LinkURL != "" && occasion.Origin == ledger.OriginAPI {
		content.Link = strings.ReplaceAll(s.LinkURL, "{token}", credential.Link)
	}
	if !queued.WithoutCode {
		content.CodeLead = p.T("mail_code_lead")
		content.Code = credential.Code
		content.CodeNote = p.T("mail_code_note", "time", p.Lifetime(s.CodeLife()))
	}
	return content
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
