package delivery

import (
	"context"
	"net/url"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/views/mail"
)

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
	message, err := c.message(uuid.New(), to, relay.Relay, sample.Settings, content)
	if err != nil {
		return mailer.Result{}, err
	}
	return relay.Send(ctx, message, attemptAfter(0, false)), nil
}
