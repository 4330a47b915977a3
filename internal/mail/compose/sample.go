package compose

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/views/mail"
)

// SampleToken replaces the token in the links of a test mail. Such a link opens a page that says the mail was a test.
const SampleToken = "sample"

// Sample describes a mail that belongs to no verification, and is only previewed or sent as a test.
type Sample struct {
	Settings *settings.Settings
	// AppSlug may be empty for the default app, and Language for the default language.
	AppSlug, Language string
	// Purpose may be empty for verify, and Methods for the purpose's default methods.
	Purpose     ledger.Purpose
	Methods     ledger.MethodSet
	Description string
	// IsChange and IsReminder have no effect on a single-use purpose.
	IsChange, IsReminder bool
}

// Preview returns the content of a sample mail, with the link and the code masked.
func (c *Composer) Preview(sample Sample) mail.Content {
	return c.contentOfSample(sample, Masked(sample.Purpose).Link, hiddenDigit)
}

// contentOfSample returns a sample mail whose code repeats digit as often as the purpose's codes have digits.
func (c *Composer) contentOfSample(sample Sample, token, digit string) mail.Content {
	rules := cmp.Or(sample.Purpose, ledger.PurposeVerify).Rules()
	queued := ledger.Mail{Locale: sample.Language, IsReminder: sample.IsReminder}
	occasion := Occasion{
		IsChange:    sample.IsChange,
		Purpose:     rules.Purpose,
		Description: sample.Description,
		Methods:     cmp.Or(sample.Methods, rules.DefaultMethods),
	}
	content := c.ContentOf(queued, occasion, sample.Settings, secret.Credential{Link: token, Code: strings.Repeat(digit, rules.CodeDigits)})
	if content.Link != "" {
		content.Link = c.pageURL(sample.Settings, "/verify/"+token) // the app's own page would not know a sample's token
	}
	return content
}

// SendTest sends a sample mail straight through the relay. Its link and code prove nothing, so no receipt is stored.
func (c *Composer) SendTest(ctx context.Context, relay *mailer.Mailer, sample Sample, to string) (mailer.Result, error) {
	// The link has no real token from which its page could find the app and the language, so both go in the query.
	query := url.Values{"locale": {sample.Settings.Printer(sample.Language).Language}}
	if sample.AppSlug != "" {
		query.Set("app", sample.AppSlug)
	}
	content := c.contentOfSample(sample, SampleToken+"?"+query.Encode(), "0")
	content.Subject = "[Test] " + content.Subject
	message, err := c.Message(uuid.New(), to, relay.Relay, sample.Settings, content)
	if err != nil {
		return mailer.Result{}, err
	}
	return relay.Send(ctx, message, mailer.NewAttempt(0, false)), nil
}
