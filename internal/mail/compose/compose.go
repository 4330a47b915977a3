// Package compose builds the verification mail from a queued mail and its settings. It also builds previews and test mails.
package compose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/views/mail"
)

// Masked replaces the real link and code when a mail is shown to anyone other than its recipient.
var Masked = secret.Credential{Link: reply.HiddenLink, Code: reply.HiddenCode}

// Composer builds mails. The recipient's address is the only text typed by a visitor that goes into a mail.
type Composer struct {
	// publicURL is the installation's public URL. It is used for apps that have no public URL of their own.
	publicURL string
	// providers maps a relay's name to the providers whose headers are added to mail sent through that relay.
	providers map[string][]bounce.Provider
}

// NewComposer returns a composer.
func NewComposer(publicURL string, providers map[string][]bounce.Provider) *Composer {
	return &Composer{publicURL: publicURL, providers: providers}
}

// Occasion holds the facts about a verification that affect the wording and the link of its mail.
type Occasion struct {
	Origin      ledger.Origin
	IsChange    bool
	Purpose     ledger.Purpose
	Description string
	Methods     ledger.MethodSet
}

// messageIDs names the translated messages that differ between a first mail, a change of address and a reminder.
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

// ContentOf returns the text and links of a queued mail. s must be the settings version that the mail was queued with. The
// same arguments always give the same content, so the content is never stored.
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
		LinkNote:    p.T("mail_link_note", "time", p.Lifetime(s.LinkLife(occasion.Purpose))),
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
	// The settings mail_subject and mail_opening are worded for a first mail, so reminders ignore them. An app's own
	// translation of the message also takes precedence over them.
	if !queued.IsReminder && !p.IsOwn(ids.subject) {
		content.Subject = cmp.Or(s.MailWords("mail_subject", p.Base), content.Subject)
	}
	if !queued.IsReminder && !p.IsOwn(ids.opening) {
		content.Opening = cmp.Or(s.MailWords("mail_opening", p.Base), content.Opening)
	}
	if occasion.Origin == ledger.OriginAPI {
		content.Link = cmp.Or(s.OwnLink(occasion.Purpose, credential.Link), content.Link)
	}
	if !queued.WithoutCode {
		content.CodeLead = p.T("mail_code_lead")
		content.Code = credential.Code
		content.CodeNote = p.T("mail_code_note", "time", p.Lifetime(s.CodeLife(occasion.Purpose)))
	}
	return content
}

// Message renders the content, and adds the sender and the headers that the relay's providers need.
func (c *Composer) Message(id uuid.UUID, to string, relay mailer.Relay, s *settings.Settings, content mail.Content) (mailer.Message, error) {
	html, err := content.HTML()
	if err != nil {
		return mailer.Message{}, fmt.Errorf("lay out the mail: %w", err)
	}
	providerHeaders := map[string]string{}
	for _, provider := range c.providers[relay.Name] {
		maps.Copy(providerHeaders, provider.Headers(id))
	}
	return mailer.Message{
		ID:              id,
		From:            s.MailFrom,
		SenderName:      s.ProductName,
		To:              to,
		ReplyTo:         s.SupportAddress,
		Subject:         content.Subject,
		Text:            content.Text(),
		HTML:            html,
		Headers:         map[string]string{"Content-Language": content.Language},
		ProviderHeaders: providerHeaders,
	}, nil
}

// SampleToken replaces the token in the links of a test mail. Such a link opens a page that says the mail was a test.
const SampleToken = "sample"

// Sample describes a mail that belongs to no verification, and is only previewed or sent as a test.
type Sample struct {
	Settings *settings.Settings
	// AppSlug may be empty for the default app, and Language for the default language.
	AppSlug, Language    string
	IsChange, IsReminder bool
}

// Preview returns the content of the mail that a hosted signup would get, with the link and the code masked.
func (c *Composer) Preview(sample Sample) mail.Content { return c.contentOfSample(sample, Masked) }

func (c *Composer) contentOfSample(sample Sample, credential secret.Credential) mail.Content {
	queued := ledger.Mail{Locale: sample.Language, IsReminder: sample.IsReminder}
	return c.ContentOf(queued, Occasion{Origin: ledger.OriginHosted, IsChange: sample.IsChange, Purpose: ledger.PurposeVerify}, sample.Settings, credential)
}

// SendTest sends a sample mail straight through the relay. Its link and code verify nothing, so no receipt is stored.
func (c *Composer) SendTest(ctx context.Context, relay *mailer.Mailer, sample Sample, to string) (mailer.Result, error) {
	// The link has no real token from which its page could find the app and the language, so both go in the query.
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
