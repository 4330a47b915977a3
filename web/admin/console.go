// Package admin serves the console.
package admin

import (
	"net/netip"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/apikey"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/auth/session"
	"counterfoil/internal/experiment"
	"counterfoil/internal/formstate"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/report"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	"counterfoil/web"
)

const (
	// SessionCookie is the name of the console's session cookie.
	SessionCookie   = "counterfoil_admin"
	sessionLifetime = 12 * time.Hour
	overviewPath    = "/admin"
)

// Config is all that the console is made from.
type Config struct {
	// Origin is the console's scheme and host.
	Origin string
	// SignInRate is how many sign-in requests one client may make in a minute.
	SignInRate int
	// PasswordLogin is false if single sign-on is the only way in.
	PasswordLogin bool
	// RequireSecondFactor makes each operator with a password enrol before anything else.
	RequireSecondFactor bool
	// SampleData says that the database holds made-up traffic.
	SampleData bool
	// WebhookNetworks are the private networks that webhooks may reach.
	WebhookNetworks []netip.Prefix

	Apps          *apps.Store
	Services      *verification.AllApps
	Reports       *report.Reader
	Analytics     *analytics.Reader
	Settings      *settings.Store
	Experiments   *experiment.Store
	Accounts      *operator.Accounts
	Passwords     *operator.Passwords
	SecondFactors *operator.SecondFactors
	// SSO is nil unless single sign-on is set up.
	SSO       *operator.SSO
	Sessions  *session.Store
	Outcomes  *formstate.Store
	Keyring   *secret.Keyring
	APIKeys   *apikey.Store
	Endpoints *webhook.Endpoints
	AuditLog  *auditlog.Log
	Composer  *compose.Composer
	// Mailer is nil on a node with no relay.
	Mailer *mailer.Mailer
}

// Console holds what the handlers call. Config says what each is.
type Console struct {
	origin              string
	signInRate          int
	passwordLogin       bool
	requireSecondFactor bool
	sampleData          bool
	webhookNetworks     []netip.Prefix

	apps           *apps.Store
	services       *verification.AllApps
	reports        *report.Reader
	analytics      *analytics.Reader
	settings       *settings.Store
	experiments    *experiment.Store
	accounts       *operator.Accounts
	passwords      *operator.Passwords
	secondFactors  *operator.SecondFactors
	ownCredentials *operator.OwnCredentials
	sso            *operator.SSO
	sessions       *web.Sessions
	outcomes       *formstate.Store
	keyring        *secret.Keyring
	apiKeys        *apikey.Store
	endpoints      *webhook.Endpoints
	auditLog       *auditlog.Log
	composer       *compose.Composer
	mailer         *mailer.Mailer
}

// New returns the console.
func New(c Config) *Console {
	cookies := web.CookieScope{Path: overviewPath, Secure: isHTTPS(c.Origin)}
	return &Console{
		origin:              c.Origin,
		signInRate:          c.SignInRate,
		passwordLogin:       c.PasswordLogin,
		requireSecondFactor: c.RequireSecondFactor,
		sampleData:          c.SampleData,
		webhookNetworks:     c.WebhookNetworks,

		apps:           c.Apps,
		services:       c.Services,
		reports:        c.Reports,
		analytics:      c.Analytics,
		settings:       c.Settings,
		experiments:    c.Experiments,
		accounts:       c.Accounts,
		passwords:      c.Passwords,
		secondFactors:  c.SecondFactors,
		ownCredentials: operator.NewOwnCredentials(c.Passwords, c.SecondFactors),
		sso:            c.SSO,
		sessions:       web.NewSessions(c.Sessions, sessionLifetime, func(*fiber.Ctx) web.CookieScope { return cookies }),
		outcomes:       c.Outcomes,
		keyring:        c.Keyring,
		apiKeys:        c.APIKeys,
		endpoints:      c.Endpoints,
		auditLog:       c.AuditLog,
		composer:       c.Composer,
		mailer:         c.Mailer,
	}
}

// setCookie sets a cookie that scripts cannot read. The session's cookie is set by web.Sessions instead.
func (con *Console) setCookie(c *fiber.Ctx, name, value, path string, lifetime time.Duration) {
	c.Cookie(&fiber.Cookie{
		Name:     name,
		Value:    value,
		Path:     path,
		MaxAge:   int(lifetime.Seconds()),
		Secure:   isHTTPS(con.origin),
		HTTPOnly: true,
		SameSite: fiber.CookieSameSiteLaxMode,
	})
}

func isHTTPS(origin string) bool { return strings.HasPrefix(origin, "https:") }
