package server

import (
	"errors"
	"maps"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/mailer"
)

// providers are the mail services that a node deals with.
type providers struct {
	// webhooks may post events, each under its name.
	webhooks map[string]bounce.Provider
	// headers has the services whose headers a relay's mail gets, by the relay's name.
	headers map[string][]bounce.Provider
}

// providerDomains has the ending of each service's relays.
var providerDomains = map[string]string{
	"ses":      ".amazonaws.com",
	"postmark": ".postmarkapp.com",
	"sendgrid": ".sendgrid.net",
	"mailgun":  ".mailgun.org",
	"resend":   ".resend.com",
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

	all := map[string]bounce.Provider{"ses": ses, "postmark": postmark, "sendgrid": sendgrid, "mailgun": mailgun, "resend": resend}
	webhooks := map[string]bounce.Provider{}
	for name, configured := range map[string]bool{
		"ses":      ses.Topic != nil,
		"postmark": postmark.Credentials != "",
		"sendgrid": sendgrid.Key != nil,
		"mailgun":  mailgun.SigningKey != "",
		"resend":   resend.Verifier != nil,
	} {
		if configured {
			webhooks[name] = all[name]
		}
	}
	return providers{webhooks: webhooks, headers: headersByRelay(relays, all, webhooks)}
}

// headersByRelay gives a relay its own service's headers, since click tracking must be off even with no
// webhook. An unknown relay may pass mail on to a service. It gets those that have a webhook and no relay of their own.
func headersByRelay(relays []mailer.Relay, all, webhooks map[string]bounce.Provider) map[string][]bounce.Provider {
	unclaimed := maps.Clone(webhooks)
	for _, relay := range relays {
		delete(unclaimed, providerOf(relay))
	}
	headers := map[string][]bounce.Provider{}
	for _, relay := range relays {
		name := providerOf(relay)
		if own, known := all[name]; known {
			headers[relay.Name] = []bounce.Provider{own}
		} else if name == "" {
			headers[relay.Name] = slices.Collect(maps.Values(unclaimed))
		}
	}
	return headers
}

// providerOf is "" if neither the relay's URL nor its host says.
func providerOf(relay mailer.Relay) string {
	for name, domain := range providerDomains {
		if relay.Provider == "" && strings.HasSuffix(strings.ToLower(relay.Host), domain) {
			return name
		}
	}
	return relay.Provider
}

func parseCredentials(raw string) (string, error) {
	if _, password, _ := strings.Cut(raw, ":"); password == "" {
		return "", errors.New("give user:password")
	}
	return raw, nil
}
