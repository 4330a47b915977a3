package bed

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// The keys that a Captcha accepts.
const (
	CaptchaSiteKey = "the-site-key"
	CaptchaSecret  = "the-captcha-secret"
)

// Captcha stands in for the verification URL of Turnstile or hCaptcha. A token of the form "HOSTNAME/ANYTHING" was passed on
// that host, and is confirmed once. Any other token is invalid.
type Captcha struct {
	// Variables point a node at this stand-in.
	Variables []string
	// Field is the form field that holds the token.
	Field string

	provider string
	mu       sync.Mutex
	calls    int
	spent    map[string]bool
	wrap     func(usual http.HandlerFunc) http.HandlerFunc
}

// NewCaptcha starts a stand-in for "turnstile" or "hcaptcha".
func NewCaptcha(t testing.TB, provider string) *Captcha {
	c := &Captcha{provider: provider, spent: map[string]bool{}}
	c.Field = map[string]string{"turnstile": "cf-turnstile-response", "hcaptcha": "h-captcha-response"}[provider]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_ = request.ParseForm()
		c.mu.Lock()
		c.calls++
		handle := c.verify
		if c.wrap != nil {
			handle = c.wrap(c.verify)
		}
		c.mu.Unlock()
		handle(w, request)
	}))
	t.Cleanup(server.Close)
	c.Variables = []string{
		"COUNTERFOIL_CAPTCHA=" + provider,
		"COUNTERFOIL_CAPTCHA_SITE_KEY=" + CaptchaSiteKey,
		"COUNTERFOIL_CAPTCHA_SECRET=" + CaptchaSecret,
		"COUNTERFOIL_CAPTCHA_VERIFY_URL=" + server.URL,
	}
	return c
}

func (c *Captcha) verify(w http.ResponseWriter, request *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	token := request.PostFormValue("response")
	hostname, _, isPassed := strings.Cut(token, "/")
	var refusal string
	switch {
	case request.PostFormValue("secret") != CaptchaSecret:
		refusal = "invalid-input-secret"
	case c.provider == "hcaptcha" && request.PostFormValue("sitekey") != CaptchaSiteKey:
		refusal = "sitekey-secret-mismatch"
	case !isPassed:
		refusal = "invalid-input-response"
	case c.spent[token] && c.provider == "hcaptcha":
		refusal = "already-seen-response"
	case c.spent[token]:
		refusal = "timeout-or-duplicate"
	}
	c.spent[token] = true
	answer := map[string]any{"success": true, "hostname": hostname}
	if refusal != "" {
		answer = map[string]any{"success": false, "error-codes": []string{refusal}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// Behave answers later calls with the handler that wrap returns. Nil restores the usual answers.
func (c *Captcha) Behave(wrap func(usual http.HandlerFunc) http.HandlerFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wrap = wrap
}

// Calls returns how many calls have arrived.
func (c *Captcha) Calls() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls
}
