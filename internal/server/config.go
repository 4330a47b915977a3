package server

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"net/mail"
	"net/netip"

	"counterfoil/internal/address"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/captcha"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/weburl"
	"counterfoil/web"
)

const (
	// defaultRate is the default limit on one client's requests a minute. It is about twenty times what an office of a
	// hundred people behind one IP address would need.
	defaultRate   = 600
	defaultListen = "127.0.0.1:8080"
	// unreachableRate is more requests a minute than a node can serve.
	unreachableRate = 10_000_000
)

// Role says which work a node does.
type Role string

// The roles. A web node serves HTTP, and a worker sends mail and webhooks and does the housekeeping.
const (
	AllRoles   Role = "all"
	WebRole    Role = "web"
	WorkerRole Role = "worker"
)

// Lookup returns an environment variable's value, or "" if it is unset. In production it is os.Getenv.
type Lookup func(name string) string

// Config holds the parsed environment variables. docs/reference/configuration.md describes each of them.
type Config struct {
	Role       Role
	Database   postgres.Config
	ServerKeys secret.ServerKeys
	PublicURL  string
	// Relays are the relay and its fallback, if it has one. A web node may have been given none.
	Relays []mailer.Relay
	Sender mail.Address
	// Listen is empty on a worker that serves no health checks.
	Listen   string
	LogLevel slog.Level

	providers providers
	// adminListen and metricsListen are addresses to listen on. An empty address turns that listener off.
	adminListen   string
	metricsListen string
	// adminURL is empty if the console is not served.
	adminURL        string
	trustedProxies  web.Proxies
	webhookNetworks []netip.Prefix
	publicRate      int
	// captcha is nil unless the hosted form has a CAPTCHA.
	captcha *captcha.Verifier
	// sso is nil unless single sign-on is set up.
	sso                 *operator.SSOConfig
	passwordLogin       bool
	requireSecondFactor bool
	// noLimits has no variable, so that only counterfoil dev can set it.
	noLimits bool
}

// ReadConfig reads the variables that a node with this role needs. Its error names every variable that is wrong.
func ReadConfig(lookup Lookup, role Role) (Config, error) {
	e := &environment{lookup: lookup}
	c := Config{
		Role:       role,
		Database:   readDatabase(e),
		ServerKeys: readServerKeys(e),
		PublicURL:  readPublicURL(e),
		Sender:     required(e, "COUNTERFOIL_MAIL_FROM", "give the sender, such as verify@example.com", address.ParseSender),
		Listen:     readListen(e, role),
		LogLevel:   optional(e, "COUNTERFOIL_LOG_LEVEL", slog.LevelInfo, parseLogLevel),

		adminListen:     readAdminListen(e),
		metricsListen:   optional(e, "COUNTERFOIL_METRICS_LISTEN", "", ParseListen),
		trustedProxies:  optional(e, "COUNTERFOIL_TRUSTED_PROXIES", web.Proxies{PrivatePeer: true}, parseProxies),
		webhookNetworks: readWebhookNetworks(e),
		publicRate:      optional(e, "COUNTERFOIL_PUBLIC_RATE", defaultRate, parseCount),
	}
	c.Relays = readRelays(e, role)
	c.providers = readProviders(e, c.Relays)
	c.captcha = readCaptcha(e)
	c.adminURL = readAdminURL(e, c.PublicURL, c.adminListen)
	c.sso = readSSO(e, c.adminURL)
	c.requireSecondFactor = optional(e, "COUNTERFOIL_REQUIRE_SECOND_FACTOR", false, parseSwitch)
	c.passwordLogin = readPasswordLogin(e)
	if !c.passwordLogin && c.sso == nil && e.err() == nil {
		e.errs = append(e.errs, errors.New("COUNTERFOIL_PASSWORD_LOGIN is off, so nobody could sign in: set COUNTERFOIL_OIDC_ISSUER too"))
	}
	return c, e.err()
}

// WithoutLimits returns the configuration with no cooldown, no budgets and no limit on a client's requests.
func (c Config) WithoutLimits() Config {
	c.noLimits, c.publicRate = true, unreachableRate
	return c
}

func readPublicURL(e *environment) string {
	return required(e, "COUNTERFOIL_PUBLIC_URL", "give the URL that links begin with, such as https://verify.example.com", weburl.ParseBase)
}

// readAdminURL returns the console's origin, which defaults to the public URL. A public URL with a path shares its origin
// with the customer's own scripts, so the console may not use that origin. The default is then the admin listener's
// address, or "" if there is no such listener.
func readAdminURL(e *environment, publicURL, adminListen string) string {
	const name = "COUNTERFOIL_ADMIN_URL"
	public, err := weburl.Parse(publicURL)
	if err != nil || public.Path == "" {
		return optional(e, name, publicURL, parseOrigin)
	}
	var ofListener string
	if host, port, err := net.SplitHostPort(adminListen); err == nil {
		ofListener = "http://" + net.JoinHostPort(cmp.Or(host, "localhost"), port)
	}
	adminURL := optional(e, name, ofListener, parseOrigin)
	if adminURL == weburl.Origin(public) {
		e.errs = append(e.errs, errors.New(name+": give the console a host of its own, as it would share this one with whatever runs beside COUNTERFOIL_PUBLIC_URL"))
	}
	return adminURL
}

func readAdminListen(e *environment) string {
	return optional(e, "COUNTERFOIL_ADMIN_LISTEN", "", ParseListen)
}

func readWebhookNetworks(e *environment) []netip.Prefix {
	return optional(e, "COUNTERFOIL_WEBHOOK_NETWORKS", nil, parseNetworks)
}

func readPasswordLogin(e *environment) bool {
	return optional(e, "COUNTERFOIL_PASSWORD_LOGIN", true, parseSwitch)
}

// Composer returns a mail composer with this node's public URL and the extra headers that its mail providers need.
func (c Config) Composer() *compose.Composer {
	return compose.NewComposer(c.PublicURL, c.providers.headers)
}

// Mailers returns a new mailer for each relay.
func (c Config) Mailers() (mailers []*mailer.Mailer) {
	for _, relay := range c.Relays {
		mailers = append(mailers, mailer.New(relay, c.Sender))
	}
	return mailers
}

func readDatabase(e *environment) postgres.Config {
	name := "COUNTERFOIL_DATABASE_URL"
	if e.get(name) == "" && e.get("DATABASE_URL") != "" {
		name = "DATABASE_URL"
	}
	return postgres.Config{
		URL:             required(e, name, databaseHelp+". For counterfoil dev's database, load the env file that it printed", checkDatabaseURL),
		BehindPgBouncer: optional(e, "COUNTERFOIL_PGBOUNCER", false, parseSwitch),
	}
}

func readServerKeys(e *environment) secret.ServerKeys {
	return required(e, "COUNTERFOIL_SECRET_KEYS", "make a key with openssl rand -base64 32", secret.ParseServerKeys)
}

func readListen(e *environment, role Role) string {
	listen := cmp.Or(optional(e, "COUNTERFOIL_LISTEN", "", ParseListen), optional(e, "PORT", "", ParseListen))
	// A worker listens only when told to, so that it can share a host with a web node.
	if role == WorkerRole {
		return listen
	}
	return cmp.Or(listen, defaultListen)
}

func readSSO(e *environment, adminURL string) *operator.SSOConfig {
	if e.get("COUNTERFOIL_OIDC_ISSUER") == "" && e.get("COUNTERFOIL_OIDC_CLIENT_ID") == "" {
		return nil
	}
	return &operator.SSOConfig{
		Issuer:       required(e, "COUNTERFOIL_OIDC_ISSUER", "single sign-on needs the provider's issuer URL", checkIssuer),
		ClientID:     required(e, "COUNTERFOIL_OIDC_CLIENT_ID", "single sign-on needs the id that the provider gave", asIs),
		ClientSecret: e.get("COUNTERFOIL_OIDC_CLIENT_SECRET"),
		RedirectURL:  adminURL + "/admin/login/sso/callback",
	}
}

// readPart reads one part of the configuration. The Read functions below use it to serve commands that must work without a
// node's full configuration.
func readPart[Part any](lookup Lookup, read func(*environment) Part) (Part, error) {
	e := &environment{lookup: lookup}
	part := read(e)
	return part, e.err()
}

// ReadDatabase reads only the database's variables.
func ReadDatabase(lookup Lookup) (postgres.Config, error) {
	return readPart(lookup, readDatabase)
}

// ReadDatabaseAndKeys reads only the database's variables and the server keys.
func ReadDatabaseAndKeys(lookup Lookup) (postgres.Config, secret.ServerKeys, error) {
	e := &environment{lookup: lookup}
	keys := readServerKeys(e)
	database := readDatabase(e)
	return database, keys, e.err()
}

// ReadPublicURL reads only COUNTERFOIL_PUBLIC_URL, for a command that queues mail.
func ReadPublicURL(lookup Lookup) (string, error) {
	return readPart(lookup, readPublicURL)
}

// ReadAdminURL returns the console's origin, or "" if the console is not served. Commands check an app's public URL
// against it.
func ReadAdminURL(lookup Lookup) (string, error) {
	return readPart(lookup, func(e *environment) string { return readAdminURL(e, readPublicURL(e), readAdminListen(e)) })
}

// ReadWebhookNetworks reads only COUNTERFOIL_WEBHOOK_NETWORKS, for the commands that add or move an endpoint.
func ReadWebhookNetworks(lookup Lookup) ([]netip.Prefix, error) {
	return readPart(lookup, readWebhookNetworks)
}

// ReadPasswordLogin reads only COUNTERFOIL_PASSWORD_LOGIN, for the command that adds an operator.
func ReadPasswordLogin(lookup Lookup) (bool, error) {
	return readPart(lookup, readPasswordLogin)
}
