// Package compose builds the mail of every purpose from a queued mail and its settings. It also builds previews and test mails.
package compose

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

const hiddenDigit = "•"

// Masked returns what replaces the real link and code when a mail is shown to anyone other than its recipient.
func Masked(purpose ledger.Purpose) secret.Credential {
	return secret.Credential{Link: reply.HiddenLink, Code: strings.Repeat(hiddenDigit, purpose.Rules().CodeDigits)}
}

// Composer builds mails. The recipient's address and the description are the only text in a mail that a visitor may have typed.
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

// messageIDs names the translated messages that differ between the kinds of mail.
type messageIDs struct{ subject, opening, button, notYou string }

func messagesFor(queued ledger.Mail, occasion Occasion) messageIDs {
	if occasion.Purpose.IsSingleUse() {
		prefix := "mail_" + string(occasion.Purpose)
		return messageIDs{prefix + "_subject", prefix + "_opening", prefix + "_button", prefix + "_not_you"}
	}
	ids := messageIDs{"mail_subject", "mail_opening", "mail_button", "mail_not_you"}
	switch {
	case queued.IsReminder:
		ids.subject, ids.opening, ids.notYou = "mail_reminder_subject", "mail_reminder_opening", "mail_reminder_not_you"
	case occasion.IsChange:
		ids.subject, ids.opening = "mail_change_subject", "mail_change_opening"
	}
	if !occasion.Methods.HasLink() {
		ids.notYou = "mail_code_only_not_you" // the other two lead up to the "This wasn't me" link
	}
	return ids
}

// ContentOf returns the text and links of a queued mail. s must be the settings version that the mail was queued with. The
// same arguments always give the same content, so the content is never stored.
func (c *Composer) ContentOf(queued ledger.Mail, occasion Occasion, s *settings.Settings, credential secret.Credential) mail.Content {
	p := s.Printer(queued.Locale)
	ids := messagesFor(queued, occasion)
	content := mail.Content{
		Language:    p.Language,
		Product:     s.ProductName,
		LogoURL:     s.LogoURL,
		Accent:      s.AccentColor,
		OnAccent:    s.OnAccent(),
		Direction:   p.Direction(),
		Layout:      s.Values[settings.MailLayout],
		Opening:     p.T(ids.opening),
		Description: occasion.Description,
		NotYou:      p.T(ids.notYou),
		Footer:      s.MailFooter,
		Privacy:     p.T("privacy"),
		PrivacyURL:  s.PrivacyURL,
	}
	if s.SupportAddress != "" {
		content.Help = p.T("mail_help", "address", p.Address(s.SupportAddress))
	}

	methods := occasion.Methods
	if queued.WithoutCode && methods.HasLink() {
		methods = ledger.LinkOnly
	}
	if methods.HasLink() {
		content.Button = p.T(ids.button)
		content.Link = c.link(occasion, s, credential.Link)
		content.LinkNote = p.T("mail_link_note", "time", s.SpellLifetime(p, s.LinkLife(occasion.Purpose)))
	}
	// The "This wasn't me" link holds the token too, so a code-only mail must not have it.
	if methods.HasLink() && !occasion.Purpose.IsSingleUse() {
		content.Decline = p.T("not_me")
		content.DeclineLink = c.pageURL(s, "/decline/"+credential.Link)
	}
	if methods.HasCode() {
		content.CodeLead = p.T("mail_code_lead")
		if !methods.HasLink() {
			content.CodeLead = p.T("mail_code_only_lead")
		}
		content.Code = credential.Code
		content.CodeNote = p.T("mail_code_note", "time", s.SpellLifetime(p, s.CodeLife(occasion.Purpose)))
	}
	content.Subject = p.Subject(ids.subject, content.Code)

	// The settings mail_subject and mail_opening are worded for the first mail that verifies an address, so other mails ignore
	// them. An app's own translation of the message also takes precedence over them.
	usesSettings := !queued.IsReminder && !occasion.Purpose.IsSingleUse()
	if usesSettings && !p.IsOwn(ids.subject) {
		content.Subject = cmp.Or(s.MailWords("mail_subject", p.Base), content.Subject)
	}
	if usesSettings && !p.IsOwn(ids.opening) {
		content.Opening = cmp.Or(s.MailWords("mail_opening", p.Base), content.Opening)
	}
	return content
}

// link returns the URL of the mail's button. It leads to the app's own page if the app has one and made the request. A single-use
// request always comes from the app, even if its user first came through a hosted signup.
func (c *Composer) link(occasion Occasion, s *settings.Settings, token string) string {
	ours := c.pageURL(s, "/verify/"+token)
	if occasion.Origin == ledger.OriginAPI || occasion.Purpose.IsSingleUse() {
		return cmp.Or(s.OwnLink(occasion.Purpose, token), ours)
	}
	return ours
}

func (c *Composer) pageURL(s *settings.Settings, path string) string {
	return cmp.Or(s.PublicURL, c.publicURL) + path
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
