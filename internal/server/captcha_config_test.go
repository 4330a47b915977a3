package server

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPartialOrWrongCaptchaIsRefusedWithoutQuotingTheSecret(t *testing.T) {
	const secret = "0xSECRET"
	for _, c := range []struct{ provider, siteKey, secret, url, want string }{
		{want: "<nil>"},
		{provider: "hCaptcha", siteKey: "site", secret: secret, want: "<nil>"},
		{provider: "turnstile", secret: secret, want: "COUNTERFOIL_CAPTCHA_SITE_KEY is not set"},
		{provider: "turnstile", siteKey: "site", want: "COUNTERFOIL_CAPTCHA_SECRET is not set"},
		{siteKey: "site", secret: secret, want: "COUNTERFOIL_CAPTCHA is not set"},
		{url: "http://127.0.0.1/", want: "COUNTERFOIL_CAPTCHA is not set"},
		{provider: secret, siteKey: "site", secret: secret, want: "give turnstile or hcaptcha"},
		{provider: "turnstile", siteKey: secret, secret: secret, want: "is the same as"},
		{provider: "turnstile", siteKey: "site", secret: `"` + secret + `"`, want: "has kept its quotes"},
		{provider: "turnstile", siteKey: "site", secret: secret, url: secret, want: "COUNTERFOIL_CAPTCHA_VERIFY_URL: give a URL"},
	} {
		variables := map[string]string{"": c.provider, "_SITE_KEY": c.siteKey, "_SECRET": c.secret, "_VERIFY_URL": c.url}
		e := &environment{lookup: func(name string) string { return variables[strings.TrimPrefix(name, "COUNTERFOIL_CAPTCHA")] }}
		readCaptcha(e)
		if got := fmt.Sprint(e.err()); !strings.Contains(got, c.want) || strings.Contains(got, secret) {
			t.Errorf("%+v gave: %s", c, got)
		}
	}
}
