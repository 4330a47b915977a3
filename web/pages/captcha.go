package pages

// While a CAPTCHA is configured, every post that would start a signup goes through passChallenge. Only two pages show the
// widget: the signup form and the correction page. A post from any other page has no token, and is led to one of those two with
// its address filled in. So no other page loads the provider's script.

import (
	"log/slog"
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/captcha"
	"counterfoil/internal/metrics"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

const (
	// captchaNeeded and captchaUnavailable each name a form error and its message.
	captchaNeeded      = "captcha_needed"
	captchaUnavailable = "captcha_unavailable"

	// twinPatience is how long after its start a request with a spent token waits for the request that spent it. That request
	// may wait for the provider until captcha.Timeout, and must then store its signup.
	twinPatience = captcha.Timeout + time.Second
	twinPause    = 100 * time.Millisecond
)

var (
	errCaptchaNeeded      = problem.New(problem.Forbidden, "This form needs the token of a CAPTCHA that was passed on its page.")
	errCaptchaUnavailable = problem.New(problem.Unavailable, "The CAPTCHA could not be checked, so no mail was sent. Retry with a new token.")
)

func warnOfTestSecret(verifier *captcha.Verifier) {
	if verifier != nil && verifier.HasTestSecret() {
		slog.Warn("COUNTERFOIL_CAPTCHA_SECRET is the provider's test secret, which stops no bot")
	}
}

// passChallenge returns nil if this post may go on to its signup. The caller must hold no lock, since the provider may be slow.
//
// The provider confirms a token only once, but a double click posts it twice. So a post also passes if the ledger already has a
// signup with its address and idempotency key. Such a post gets the stored answer, and sends no mail.
func (p *Pages) passChallenge(c *fiber.Ctx, by verification.Caller, form verification.Form) error {
	verifier := p.config.Captcha
	if verifier == nil {
		return nil
	}
	ctx, began := c.UserContext(), time.Now()
	isRetry := func() (bool, error) { return p.service(c).HasSignup(ctx, by.Key, form.Email) }
	if found, err := isRetry(); found || err != nil {
		return err
	}
	if err := verification.CheckSignup(p.app(c).App, p.settings(c), form); err != nil {
		return err
	}

	outcome, err := verifier.Verify(ctx, web.Field(c, verifier.Provider.Field), by.Client, p.hostnames(c))
	metrics.Of(p.app(c).ID).CountCaptchaCheck(string(outcome))
	if err != nil {
		slog.WarnContext(ctx, "a signup's CAPTCHA was not confirmed", "request_id", by.RequestID, "outcome", outcome, "error", err)
	}
	switch outcome {
	case captcha.Passed:
		return nil
	case captcha.Unavailable:
		return errCaptchaUnavailable
	case captcha.Spent:
		// The other half of a double click may have spent the token, here or on another node, and not yet have committed.
		for pause := twinPause; time.Since(began) < twinPatience; pause *= 2 {
			time.Sleep(min(pause, twinPatience-time.Since(began)))
			if found, err := isRetry(); found || err != nil {
				return err
			}
		}
	}
	return errCaptchaNeeded
}

// hostnames returns the host names on which this request's form may have been shown: that of the public URL which the request
// came to, and that of the app's own public URL, which a proxy that rewrites Host would hide.
func (p *Pages) hostnames(c *fiber.Ctx) (names []string) {
	publicURLs := []string{web.PlaceOf(c).Origin()}
	if own := p.app(c).PublicURL; own != nil {
		publicURLs = append(publicURLs, *own)
	}
	for _, publicURL := range publicURLs {
		if parsed, err := url.Parse(publicURL); err == nil && parsed.Hostname() != "" {
			names = append(names, parsed.Hostname())
		}
	}
	return names
}

// allowWidget returns the widget for a page, or nil if no CAPTCHA is configured. It also adds the provider to the content
// policy that was set when the page's frame was made.
func (p *Pages) allowWidget(c *fiber.Ctx, frame view.Frame) *view.Captcha {
	verifier := p.config.Captcha
	if verifier == nil {
		return nil
	}
	provider := verifier.Provider
	for _, directive := range provider.Directives {
		web.AllowSources(c, directive, provider.Sources)
	}
	return &view.Captcha{
		Provider:  provider.Name,
		ScriptURL: provider.ScriptURL,
		SiteKey:   verifier.SiteKey,
		Language:  provider.Language(frame.Language),
	}
}
