package server

import (
	"errors"
	"net/netip"
	"strings"

	"golang.org/x/oauth2/clientcredentials"

	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/weburl"
)

const (
	relayVariable    = "COUNTERFOIL_SMTP_URL"
	fallbackVariable = "COUNTERFOIL_SMTP_FALLBACK_URL"
)

func readRelays(e *environment, role Role) []mailer.Relay {
	if role == WebRole && e.get(relayVariable) == "" {
		return nil
	}
	relays := []mailer.Relay{required(e, relayVariable, "give the relay, such as smtp://user:password@host:587", parseRelay)}
	if e.get(fallbackVariable) != "" {
		fallback := optional(e, fallbackVariable, mailer.Relay{}, parseRelay)
		fallback.Name += " (fallback)" // the two may differ in their logins alone
		relays = append(relays, fallback)
	}
	var tokens *mailer.Tokens
	for i := range relays {
		if relays[i].UsesOAuth {
			if tokens == nil {
				tokens = readTokens(e)
			}
			relays[i].Tokens = tokens
		}
	}
	return relays
}

func parseRelay(raw string) (mailer.Relay, error) {
	if hasAtAfterHost(raw, "/?#") {
		return mailer.Relay{}, errUnencodedLogin
	}
	relay, err := mailer.ParseRelay(raw)
	if _, notIP := netip.ParseAddr(relay.Host); notIP != nil && strings.Contains(relay.Host, ":") {
		return mailer.Relay{}, errors.New("the URL's host has a colon in it: give a URL such as smtp://user:password@host:587")
	}
	if _, known := providerDomains[relay.Provider]; err == nil && !known && relay.Provider != "" && relay.Provider != "none" {
		return relay, errors.New("option provider: give ses, postmark, sendgrid, mailgun, resend or none")
	}
	return relay, err
}

func readTokens(e *environment) *mailer.Tokens {
	const needs = "a relay with ?auth=xoauth2 needs "
	return mailer.NewTokens(clientcredentials.Config{
		TokenURL:     required(e, "COUNTERFOIL_SMTP_OAUTH_TOKEN_URL", needs+"the URL that gives its tokens", parseTokenURL),
		ClientID:     required(e, "COUNTERFOIL_SMTP_OAUTH_CLIENT_ID", needs+"the id of the registered app", asIs),
		ClientSecret: required(e, "COUNTERFOIL_SMTP_OAUTH_CLIENT_SECRET", needs+"the secret of the registered app", asIs),
		Scopes:       strings.Fields(e.get("COUNTERFOIL_SMTP_OAUTH_SCOPE")),
	})
}

func parseTokenURL(raw string) (string, error) {
	u, err := weburl.Parse(raw)
	if err != nil {
		return "", err
	}
	if u.Scheme != "https" && !weburl.IsLoopback(u.Hostname()) {
		return "", errors.New("give an https:// URL, since the secret is sent there")
	}
	return u.String(), nil
}
