// Package captcha asks Cloudflare Turnstile or hCaptcha whether a visitor has passed a challenge. The provider's widget puts a
// token into the form, and the provider confirms each token once.
package captcha

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// Timeout limits one call to the provider. It leaves half of a request's deadline for the signup itself.
	Timeout = 2 * time.Second

	maxAnswerBytes = 64 << 10
)

// Outcome is the result of checking one token. Its values are a label of a metric.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "passed"
	// Missing means that the form had no token, so the provider was not asked.
	Missing Outcome = "missing"
	Failed  Outcome = "failed"
	// Spent means that the token has been checked before. Turnstile gives the same answer for an expired token.
	Spent Outcome = "spent"
	// WrongHostname means that the challenge was passed on another site.
	WrongHostname Outcome = "wrong_hostname"
	// Unavailable means that the provider gave no verdict: it is down or slow, or it refuses our keys.
	Unavailable Outcome = "unavailable"
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{Passed, Missing, Failed, Spent, WrongHostname, Unavailable}

// errorCodes gives the outcome for the error codes of both providers. Any other code means Failed.
var errorCodes = map[string]Outcome{
	"timeout-or-duplicate":             Spent,
	"already-seen-response":            Spent,
	"invalid-or-already-seen-response": Spent,

	"missing-input-secret":     Unavailable,
	"invalid-input-secret":     Unavailable,
	"invalid-parsed-secret":    Unavailable,
	"invalid-widget-id":        Unavailable,
	"invalid-sitekey":          Unavailable,
	"sitekey-secret-mismatch":  Unavailable,
	"not-using-dummy-passcode": Unavailable,
	"invalid-remoteip":         Unavailable,
	"bad-request":              Unavailable,
	"internal-error":           Unavailable,
}

// Verifier checks tokens with one provider and one pair of keys.
type Verifier struct {
	Provider Provider
	// SiteKey is public, and goes into the page.
	SiteKey string

	secret    string
	verifyURL string
	client    *http.Client
}

// New returns a Verifier. An empty verifyURL means the provider's own.
func New(provider Provider, siteKey, secret, verifyURL string) *Verifier {
	// Redirects are not followed, because they could carry the secret to another host.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Verifier{Provider: provider, SiteKey: siteKey, secret: secret, verifyURL: cmp.Or(verifyURL, provider.verifyURL), client: client}
}

// HasTestSecret reports whether the secret is one that the provider publishes for tests. Such a secret stops no bot.
func (v *Verifier) HasTestSecret() bool { return slices.Contains(v.Provider.testSecrets, v.secret) }

// Verify spends a token, and reports whether its challenge was passed on one of these host names. For Unavailable and
// WrongHostname, which an operator may have to fix, it also returns an error that says why.
func (v *Verifier) Verify(ctx context.Context, token string, client netip.Addr, hostnames []string) (Outcome, error) {
	if token == "" {
		return Missing, nil
	}
	// The provider may call an overlong token a bad request, and a visitor must not be able to make it look unavailable.
	if len(token) > v.Provider.maxToken {
		return Failed, nil
	}
	answer, err := v.ask(ctx, token, client)
	if err != nil {
		return Unavailable, fmt.Errorf("ask %s about a token: %w", v.Provider.Name, err)
	}
	if !*answer.Success {
		for _, code := range answer.ErrorCodes {
			switch errorCodes[code] {
			case Unavailable:
				return Unavailable, fmt.Errorf("%s refused our request with %s", v.Provider.Name, code)
			case Spent:
				return Spent, nil
			}
		}
		return Failed, nil
	}
	if !v.accepts(answer.Hostname, hostnames) {
		return WrongHostname, fmt.Errorf("the challenge was passed on %.100q, and the page is served at %q", answer.Hostname, hostnames)
	}
	return Passed, nil
}

// accepts reports whether the host name in the provider's answer is one of ours, or a placeholder that the provider may give.
func (v *Verifier) accepts(answered string, ours []string) bool {
	accepted := slices.Concat(ours, v.Provider.withheldHostnames)
	if v.HasTestSecret() {
		accepted = append(accepted, v.Provider.testHostnames...)
	}
	return slices.ContainsFunc(accepted, func(hostname string) bool { return strings.EqualFold(hostname, answered) })
}

// answer is the provider's verdict. Success is a pointer, to tell a refusal from JSON that has no verdict.
type answer struct {
	Success    *bool    `json:"success"`
	Hostname   string   `json:"hostname"`
	ErrorCodes []string `json:"error-codes"`
}

// ask posts the token to the provider. Its errors never quote the response, which might repeat the secret.
func (v *Verifier) ask(ctx context.Context, token string, client netip.Addr) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()

	form := url.Values{"secret": {v.secret}, "response": {token}}
	if v.Provider.checksSiteKey {
		form.Set("sitekey", v.SiteKey)
	}
	if client.IsValid() {
		form.Set("remoteip", client.String())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.verifyURL, strings.NewReader(form.Encode()))
	if err != nil {
		return answer{}, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	if err != nil {
		return answer{}, withoutURL(err)
	}
	defer response.Body.Close()

	var got answer
	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&got)
	hasVerdict := err == nil && got.Success != nil
	// Turnstile gives some of its refusals the status 400.
	isRefusal := hasVerdict && !*got.Success && response.StatusCode == http.StatusBadRequest
	if isRefusal || hasVerdict && response.StatusCode == http.StatusOK {
		return got, nil
	}
	return answer{}, fmt.Errorf("the answer, with status %d, has no usable verdict", response.StatusCode)
}

// withoutURL removes the URL from an HTTP client's error, since an operator's own verification URL may hold a secret.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
