package node

import (
	"errors"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/bounce"
	"counterfoil/internal/mailer"
)

// providers are the mail services that a node deals with.
type providers struct {
	// webhooks may post events, each under its name.
	webhooks map[string]bounce.Provider
	// headers also has the relay's own service, whose click tracking must be off even with no webhook.
	headers []bounce.Provider
}

func readProviders(e *environment, relay *mailer.Relay) providers {
	ses := bounce.SES{
		Topic:            optional(e, "COUNTERFOIL_SES_TOPIC_ARN", nil, bounce.NewTopic),
		ConfigurationSet: e.get("COUNTERFOIL_SES_CONFIGURATION_SET"),
	}
	postmark := bounce.Postmark{Credentials: optional(e, "COUNTERFOIL_POSTMARK_WEBHOOK_AUTH", "", parseCredentials)}
	sendgrid := bounce.SendGrid{Key: optional(e, "COUNTERFOIL_SENDGRID_WEBHOOK_KEY", nil, bounce.ParseSendGridKey)}
	mailgun := bounce.Mailgun{SigningKey: e.get("COUNTERFOIL_MAILGUN_SIGNING_KEY")}
	resend := bounce.Resend{Verifier: optional(e, "COUNTERFOIL_RESEND_WEBHOOK_SECRET", nil, standardwebhooks.NewWebhook)}

	found := providers{webhooks: map[string]bounce.Provider{}}
	for _, p := range []struct {
		name, relayDomain string
		configured        bool
		provider          bounce.Provider
	}{
		{"ses", ".amazonaws.com", ses.Topic != nil, ses},
		{"postmark", ".postmarkapp.com", postmark.Credentials != "", postmark},
		{"sendgrid", ".sendgrid.net", sendgrid.Key != nil, sendgrid},
		{"mailgun", ".mailgun.org", mailgun.SigningKey != "", mailgun},
		{"resend", ".resend.com", resend.Verifier != nil, resend},
	} {
		if p.configured {
			found.webhooks[p.name] = p.provider
		}
		isOurRelay := relay != nil && strings.HasSuffix(strings.ToLower(relay.Host), p.relayDomain)
		if p.configured || isOurRelay {
			found.headers = append(found.headers, p.provider)
		}
	}
	return found
}

func parseCredentials(raw string) (string, error) {
	if _, password, _ := strings.Cut(raw, ":"); password == "" {
		return "", errors.New("give user:password")
	}
	return raw, nil
}
