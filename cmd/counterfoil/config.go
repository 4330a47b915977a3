package main

import (
	"cmp"
	"errors"
	"log/slog"
	"net/mail"
	"net/netip"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/internal/mailer"
	"counterfoil/internal/operator"
	"counterfoil/internal/secret"
)

// defaultRate is some twenty times what an office of a hundred people behind one address would need.
const defaultRate = 600

// config is the environment, parsed. docs/configuration.md describes each variable.
type config struct {
	database  databaseConfig
	keys      secret.ServerKeys
	publicURL string
	// relay is nil on a web node that was given none.
	relay     *mailer.Relay
	sender    mail.Address
	providers providers

	// A listener that is empty is off.
	listen, adminListen, metricsListen string
	adminURL                           string
	trustedProxies, webhookNetworks    []netip.Prefix
	rate                               int
	sso                                *operator.SSO
	logLevel                           slog.Level
}

type databaseConfig struct {
	url    string
	pooled bool
}

func newEnvironment() *environment { return &environment{lookup: os.Getenv} }

func readDatabase(e *environment) databaseConfig {
	name := "COUNTERFOIL_DATABASE_URL"
	if e.get(name) == "" && e.get("DATABASE_URL") != "" {
		name = "DATABASE_URL"
	}
	const help = "give a URL such as postgres://user:password@host/database"
	return databaseConfig{
		url: required(e, name, help+". For counterfoil dev's database, load the env file that it printed", func(raw string) (string, error) {
			if _, err := pgxpool.ParseConfig(raw); err != nil {
				return "", errors.New(help + ", with special characters percent-encoded and any files in it readable")
			}
			return raw, nil
		}),
		pooled: optional(e, "COUNTERFOIL_PGBOUNCER", false, parseSwitch),
	}
}

func readKeys(e *environment) secret.ServerKeys {
	return required(e, "COUNTERFOIL_SECRET_KEYS", "make a key with openssl rand -base64 32", secret.ParseServerKeys)
}

func readConfig(e *environment, role role) (config, error) {
	c := config{
		database:  readDatabase(e),
		keys:      readKeys(e),
		publicURL: required(e, "COUNTERFOIL_PUBLIC_URL", "give the URL that links begin with, such as https://verify.example.com", parseOrigin),
		sender:    required(e, "COUNTERFOIL_MAIL_FROM", "give the sender, such as verify@example.com", parseSender),

		listen:          cmp.Or(optional(e, "COUNTERFOIL_LISTEN", "", parseListen), optional(e, "PORT", "", parseListen)),
		adminListen:     optional(e, "COUNTERFOIL_ADMIN_LISTEN", "", parseListen),
		metricsListen:   optional(e, "COUNTERFOIL_METRICS_LISTEN", "", parseListen),
		trustedProxies:  optional(e, "COUNTERFOIL_TRUSTED_PROXIES", nil, parseNetworks),
		webhookNetworks: optional(e, "COUNTERFOIL_WEBHOOK_NETWORKS", nil, parseNetworks),
		rate:            optional(e, "COUNTERFOIL_PUBLIC_RATE", defaultRate, parseCount),
		logLevel: optional(e, "COUNTERFOIL_LOG_LEVEL", slog.LevelInfo, func(raw string) (level slog.Level, err error) {
			err = level.UnmarshalText([]byte(raw))
			return level, err
		}),
	}
	// A worker listens only when told to, so that it can share a host with a web node.
	if role != workerRole {
		c.listen = cmp.Or(c.listen, "127.0.0.1:8080")
	}
	if role != webRole || e.get("COUNTERFOIL_SMTP_URL") != "" {
		c.relay = new(required(e, "COUNTERFOIL_SMTP_URL", "give the relay, such as smtp://user:password@host:587", mailer.ParseRelay))
	}
	c.providers = readProviders(e, c.relay)
	c.adminURL = optional(e, "COUNTERFOIL_ADMIN_URL", c.publicURL, parseOrigin)
	if issuer := e.get("COUNTERFOIL_OIDC_ISSUER"); issuer != "" || e.get("COUNTERFOIL_OIDC_CLIENT_ID") != "" {
		c.sso = &operator.SSO{
			Issuer:       required(e, "COUNTERFOIL_OIDC_ISSUER", "single sign-on needs the provider's issuer URL", asIs),
			ClientID:     required(e, "COUNTERFOIL_OIDC_CLIENT_ID", "single sign-on needs the id that the provider gave", asIs),
			ClientSecret: e.get("COUNTERFOIL_OIDC_CLIENT_SECRET"), RedirectURL: c.adminURL + "/admin/login/sso/callback",
		}
	}
	return c, e.err()
}
