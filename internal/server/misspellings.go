package server

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

const variablePrefix = "COUNTERFOIL_"

// variableNames lists our variables, without their prefix. A test compares it with the names that this package reads.
var variableNames = []string{
	"DATABASE_URL", "PGBOUNCER", "SECRET_KEYS", "PUBLIC_URL", "PUBLIC_RATE", "LOG_LEVEL",
	"LISTEN", "ADMIN_LISTEN", "ADMIN_URL", "METRICS_LISTEN", "TRUSTED_PROXIES", "WEBHOOK_NETWORKS",
	"CAPTCHA", "CAPTCHA_SITE_KEY", "CAPTCHA_SECRET", "CAPTCHA_VERIFY_URL",
	"OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET", "PASSWORD_LOGIN", "REQUIRE_SECOND_FACTOR",
	"MAIL_FROM", "SMTP_URL", "SMTP_FALLBACK_URL",
	"SMTP_OAUTH_TOKEN_URL", "SMTP_OAUTH_CLIENT_ID", "SMTP_OAUTH_CLIENT_SECRET", "SMTP_OAUTH_SCOPE",
	"SES_TOPIC_ARN", "SES_CONFIGURATION_SET", "POSTMARK_WEBHOOK_AUTH", "SENDGRID_WEBHOOK_KEY",
	"MAILGUN_SIGNING_KEY", "RESEND_WEBHOOK_SECRET",
}

// serviceLink matches the variables that Kubernetes sets for each Service in a pod's namespace. For a Service named
// counterfoil-database, they include COUNTERFOIL_DATABASE_PORT, which is close to one of our names.
var serviceLink = regexp.MustCompile(`_(SERVICE_HOST|PORT)(_|$)`)

// Misspellings returns a warning for each variable whose name is close to one of ours. environ is in the form of os.Environ.
// Names that are not close get no warning, since an app that calls Counterfoil may share the environment, with variables
// such as COUNTERFOIL_API_KEY. A warning never has the value, which may be a secret.
func Misspellings(environ []string) (warnings []string) {
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		if meant := closestVariable(name); meant != "" && meant != name && !serviceLink.MatchString(name) {
			warnings = append(warnings, fmt.Sprintf("The variable %+q is ignored. Did you mean %s?", name, meant))
		}
	}
	slices.Sort(warnings)
	return warnings
}

// closestVariable returns our variable that is the fewest edits away from name, or "" if none is close.
// A name may have one edit for every four characters after the prefix, and at most three. Letter case does not count.
func closestVariable(name string) (closest string) {
	const mostEdits = 3
	fewest := mostEdits + 1
	for _, ours := range variableNames {
		for _, candidate := range []string{variablePrefix + ours, variablePrefix + ours + fileSuffix} {
			edits := edlib.OSADamerauLevenshteinDistance(strings.ToUpper(name), candidate)
			if edits < fewest && edits <= len(ours)/4 {
				closest, fewest = candidate, edits
			}
		}
	}
	return closest
}
