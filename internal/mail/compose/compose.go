// Package compose builds the verification mail from a queued mail and its settings. It also builds previews and test mails.
package compose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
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

// Message renders the content, and adds the sender and the headers that the relay's providers need.
func (c *Composer) Message(id uuid.UUID, to string, relay mailer.Relay, s *settings.Settings, content mail.Content) (mailer.Message, error) {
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

// SampleToken is in a test mail's links, where a real one has its token. Its page says that it was a test.
const SampleToken = "sample"

// Sample names a mail that nobody has asked for, to be previewed or sent as a test.
type Sample struct {
	Settings *settings.Settings
	// AppSlug may be empty for the default app, and Language for the default language.
	AppSlug, Language    string
	IsChange, IsReminder bool
}

// Preview is the words that a hosted signup would get, with the link and the code masked.
func (c *Composer) Preview(sample Sample) mail.Content { return c.contentOfSample(sample, Masked) }

func (c *Composer) contentOfSample(sample Sample, credential secret.Credential) mail.Content {
	queued := ledger.Mail{Locale: sample.Language, IsReminder: sample.IsReminder}
	return c.ContentOf(queued, Occasion{Origin: ledger.OriginHosted, IsChange: sample.IsChange}, sample.Settings, credential)
}

// SendTest mails a sample that verifies nothing, and so needs no receipt.
func (c *Composer) SendTest(ctx context.Context, relay *mailer.Mailer, sample Sample, to string) (mailer.Result, error) {
	// No token tells the page whose it is, or in which language.
	query := url.Values{"locale": {sample.Settings.Printer(sample.Language).Language}}
	if sample.AppSlug != "" {
		query.Set("app", sample.AppSlug)
	}
	content := c.contentOfSample(sample, secret.Credential{Link: SampleToken + "?" + query.Encode(), Code: "000000"})
	content.Subject = "[Test] " + content.Subject
	message, err := c.Message(uuid.New(), to, relay.Relay, sample.Settings, content)
	if err != nil {
		return mailer.Result{}, err
	}
	return relay.Send(ctx, message, mailer.NewAttempt(0, false)), nil
}
