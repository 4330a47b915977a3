package server

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/oauth2/clientcredentials"

	"counterfoil/internal/mail/bounce"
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
	const help = "give the relay, such as smtp://user:password@host:587 or https://KEY@api.postmarkapp.com"
	relays := []mailer.Relay{required(e, relayVariable, help, parseRelay)}
	if e.get(fallbackVariable) != "" {
		fallback := optional(e, fallbackVariable, mailer.Relay{}, parseRelay)
		fallback.Name += " (fallback)" // keeps the names distinct if the relays differ only in their logins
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

// providers holds the configuration for mail providers, such as Postmark.
type providers struct {
	// webhooks holds the providers that are configured to post delivery events, by the name in their route.
	webhooks map[string]bounce.Provider
	// headers maps a relay's name to the providers whose headers are added to the mail sent through that relay.
	headers map[string][]bounce.Provider
}

func readProviders(e *environment, relays []mailer.Relay) providers {
	ses := bounce.SES{
		Topic:            optional(e, "COUNTERFOIL_SES_TOPIC_ARN", nil, bounce.NewTopic),
		ConfigurationSet: e.get("COUNTERFOIL_SES_CONFIGURATION_SET"),
	}
	postmark := bounce.Postmark{Credentials: optional(e, "COUNTERFOIL_POSTMARK_WEBHOOK_AUTH", "", parseCredentials)}
	sendgrid := bounce.SendGrid{Key: optional(e, "COUNTERFOIL_SENDGRID_WEBHOOK_KEY", nil, bounce.ParseSendGridKey)}
	mailgun := bounce.Mailgun{SigningKey: e.get("COUNTERFOIL_MAILGUN_SIGNING_KEY")}
	resend := bounce.Resend{Verifier: optional(e, "COUNTERFOIL_RESEND_WEBHOOK_SECRET", nil, standardwebhooks.NewWebhook)}

	all, webhooks := map[string]bounce.Provider{}, map[string]bounce.Provider{}
	add := func(name string, provider bounce.Provider, hasWebhook bool) {
		all[name] = provider
		if hasWebhook {
			webhooks[name] = provider
		}
	}
	add("ses", ses, ses.Topic != nil)
	add("postmark", postmark, postmark.Credentials != "")
	add("sendgrid", sendgrid, sendgrid.Key != nil)
	add("mailgun", mailgun, mailgun.SigningKey != "")
	add("resend", resend, resend.Verifier != nil)
	return providers{webhooks: webhooks, headers: headersByRelay(relays, all, webhooks)}
}

// headersByRelay chooses, for each relay, the providers whose headers its mail gets. A known provider's relay gets that
// provider's headers even with no webhook, because they turn off click tracking. An unknown relay may forward mail to a
// provider, so it gets the headers of every provider that has a webhook but no relay configured here.
func headersByRelay(relays []mailer.Relay, all, webhooks map[string]bounce.Provider) map[string][]bounce.Provider {
	unclaimed := maps.Clone(webhooks)
	for _, relay := range relays {
		delete(unclaimed, relay.Provider)
	}
	headers := map[string][]bounce.Provider{}
	for _, relay := range relays {
		if own, known := all[relay.Provider]; known {
			headers[relay.Name] = []bounce.Provider{own}
		} else if relay.Provider == "" {
			headers[relay.Name] = slices.Collect(maps.Values(unclaimed))
		}
	}
	return headers
}

func parseCredentials(raw string) (string, error) {
	if _, password, _ := strings.Cut(raw, ":"); password == "" {
		return "", errors.New("give user:password")
	}
	return raw, nil
}
