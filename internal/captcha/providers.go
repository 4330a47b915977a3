package captcha

import (
	"cmp"
	"errors"
	"strings"
)

// Provider holds all that differs between the CAPTCHA services.
type Provider struct {
	// Name is the value of COUNTERFOIL_CAPTCHA. It is also the name of the global object that the provider's script defines.
	Name string
	// ScriptURL is the widget's script, set to render no widget until the page asks for one.
	ScriptURL string
	// Field is the form field in which the widget puts its token.
	Field string
	// Sources are the origins that a page with the widget must allow, in each of these Directives of its content policy.
	Sources    string
	Directives []string

	verifyURL string
	maxToken  int
	// checksSiteKey is true if one secret serves several site keys, so that a request must say which key it expects.
	checksSiteKey bool
	// languages has the provider's code for each of our languages that it names differently.
	languages map[string]string
	// withheldHostnames are what the provider may answer in place of the real host name. hCaptcha does so under heavy traffic.
	withheldHostnames []string
	// testSecrets are published by the provider. The answers for them name one of testHostnames, whatever the page's host.
	testSecrets, testHostnames []string
}

var providers = []Provider{
	{
		Name:       "turnstile",
		ScriptURL:  "https://challenges.cloudflare.com/turnstile/v0/api.js?render=explicit",
		Field:      "cf-turnstile-response",
		Sources:    "https://challenges.cloudflare.com",
		Directives: []string{"script-src", "frame-src"},

		verifyURL:     "https://challenges.cloudflare.com/turnstile/v0/siteverify",
		maxToken:      2048,
		languages:     map[string]string{"zh-Hans": "zh-cn", "zh-Hant": "zh-tw"},
		testSecrets:   []string{"1x0000000000000000000000000000000AA"},
		testHostnames: []string{"example.com", "localhost"},
	},
	{
		Name:       "hcaptcha",
		ScriptURL:  "https://js.hcaptcha.com/1/api.js?render=explicit&recaptchacompat=off",
		Field:      "h-captcha-response",
		Sources:    "https://hcaptcha.com https://*.hcaptcha.com",
		Directives: []string{"script-src", "frame-src", "style-src", "connect-src"},

		verifyURL:         "https://api.hcaptcha.com/siteverify",
		maxToken:          32 << 10,
		checksSiteKey:     true,
		languages:         map[string]string{"zh-Hans": "zh-CN", "zh-Hant": "zh-TW", "nb": "no", "pt": "pt-BR"},
		withheldHostnames: []string{"not-provided"},
		testSecrets:       []string{"0x0000000000000000000000000000000000000000"},
		testHostnames:     []string{"dummy-key-pass"},
	},
}

// ParseProvider returns the provider with this name. Its error does not quote the name, which may be a misplaced secret.
func ParseProvider(name string) (Provider, error) {
	for _, provider := range providers {
		if strings.EqualFold(provider.Name, name) {
			return provider, nil
		}
	}
	return Provider{}, errors.New("give turnstile or hcaptcha")
}

// Language returns the provider's code for one of our languages.
func (p Provider) Language(ours string) string { return cmp.Or(p.languages[ours], ours) }
