package server

import (
	"errors"
	"slices"
	"strings"

	"counterfoil/internal/captcha"
	"counterfoil/internal/weburl"
)

// readCaptcha returns the verifier for the hosted form's CAPTCHA, or nil if none of its variables is set.
func readCaptcha(e *environment) *captcha.Verifier {
	const (
		providerName = "COUNTERFOIL_CAPTCHA"
		siteKeyName  = "COUNTERFOIL_CAPTCHA_SITE_KEY"
		secretName   = "COUNTERFOIL_CAPTCHA_SECRET"
		urlName      = "COUNTERFOIL_CAPTCHA_VERIFY_URL"
	)
	isSet := func(name string) bool { return e.get(name) != "" }
	if !slices.ContainsFunc([]string{providerName, siteKeyName, secretName, urlName}, isSet) {
		return nil
	}
	provider := required(e, providerName, "give turnstile or hcaptcha, or leave out the CAPTCHA's other variables", captcha.ParseProvider)
	siteKey := required(e, siteKeyName, "a CAPTCHA needs the site key that its provider gave", checkCaptchaKey)
	secret := required(e, secretName, "a CAPTCHA needs the secret key that its provider gave", checkCaptchaKey)
	if secret != "" && secret == siteKey {
		e.errs = append(e.errs, errors.New(siteKeyName+" is the same as "+secretName+": the provider gives two keys, and the site key is public"))
	}
	return captcha.New(provider, siteKey, secret, optional(e, urlName, "", checkVerifyURL))
}

func checkCaptchaKey(raw string) (string, error) {
	if strings.ContainsFunc(raw, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return "", errors.New("give the key alone, with no spaces or quotes")
	}
	return raw, nil
}

func checkVerifyURL(raw string) (string, error) {
	if _, err := weburl.Parse(raw); err != nil {
		return "", errors.New("give a URL that begins with https:// or http://, and has no user or password")
	}
	return raw, nil
}
