// Package doctor checks an installation's setup, and says how to fix what is wrong. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/weburl"
)

const checkTime = 10 * time.Second

// Status is how a check ended. Only Fail means that verification can't work.
type Status string

// The statuses of a check.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "FAIL"
)

// Check is one finding.
type Check struct {
	Status Status
	Name   string
	Found  string
	// Fix tells the operator how to fix the problem. It is empty if the check passed.
	Fix string
}

// PublicURL checks that Counterfoil answers at the public URL, which the links in mails point to. If nothing answers, that
// is only a warning, because the server may not have been started yet.
func PublicURL(ctx context.Context, publicURL string) Check {
	const name = "public URL"
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	response, err := get(ctx, publicURL+"/healthz")
	if err != nil {
		const fix = "Start counterfoil serve, and check the DNS, the certificate and the proxy of COUNTERFOIL_PUBLIC_URL."
		return Check{Warn, name, err.Error(), fix}
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		return Check{Warn, name, "it answers " + response.Status, "Start counterfoil serve, and point the proxy at COUNTERFOIL_LISTEN."}
	case response.StatusCode != http.StatusOK || response.Header.Get("X-Request-Id") == "":
		found := fmt.Sprintf("something else answers at %s/healthz, with %s", publicURL, response.Status)
		return Check{Fail, name, found, "Set COUNTERFOIL_PUBLIC_URL to where people reach Counterfoil itself."}
	case isUnencrypted(publicURL):
		const fix = "Put a TLS proxy in front, and use https:// in COUNTERFOIL_PUBLIC_URL."
		return Check{Warn, name, "links and cookies travel in the clear", fix}
	}
	return Check{OK, name, publicURL + " answers", ""}
}

func get(ctx context.Context, target string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	return http.DefaultClient.Do(request)
}

// isUnencrypted reports whether the URL uses plain HTTP over a network. Plain HTTP to loopback does not count.
func isUnencrypted(publicURL string) bool {
	u, err := url.Parse(publicURL)
	return err == nil && u.Scheme == "http" && !weburl.IsLoopback(u.Hostname())
}

// Unreachable returns the failed check for a database that could not be reached.
func Unreachable(err error) Check {
	return Check{Fail, "database", err.Error(), "Check COUNTERFOIL_DATABASE_URL, and that PostgreSQL runs and admits this host and user."}
}

// Database checks the connection, the schema, the clocks, who else may use the tables, and the server keys.
func Database(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	var checks []Check
	for _, check := range []func(context.Context, *postgres.DB) Check{connection, schema, clock, tableAccess} {
		checks = append(checks, check(ctx, db))
		if checks[len(checks)-1].Status == Fail {
			return checks
		}
	}
	return append(checks, serverKeys(ctx, db, keys))
}

func connection(ctx context.Context, db *postgres.DB) Check {
	const name = "database"
	switch err := db.CheckWritable(ctx); {
	case errors.Is(err, postgres.ErrReadOnly):
		return Check{Fail, name, err.Error(), "Point COUNTERFOIL_DATABASE_URL at the primary, or wait until the failover has ended."}
	case err != nil:
		return Unreachable(err)
	case db.Pooled():
		return Check{OK, name, "connected, through a pooler", ""}
	}
	return Check{OK, name, "connected", ""}
}

func schema(ctx context.Context, db *postgres.DB) Check {
	const name = "schema"
	err := db.CheckSchema(ctx)
	misplaced, isMisplaced := errors.AsType[postgres.SchemaError](err)
	switch {
	case isMisplaced:
		return Check{Fail, name, misplaced.Found, misplaced.Remedy + "."}
	case errors.Is(err, postgres.ErrSchemaBehind):
		const remedy = "Run counterfoil migrate. If an earlier release uses this database, first take a backup and stop its nodes."
		return Check{Fail, name, "migrations are missing", remedy}
	case err != nil:
		return Check{Fail, name, err.Error(), "Run the version of counterfoil that last migrated this database, or a newer one."}
	}
	return Check{OK, name, "current", ""}
}

func clock(ctx context.Context, db *postgres.DB) Check {
	const name = "clock"
	warning, err := db.CompareClocks(ctx)
	switch {
	case err != nil:
		return Unreachable(err)
	case warning != "":
		return Check{Warn, name, warning, "Synchronize the clocks of both hosts, for example with NTP."}
	}
	return Check{OK, name, "within a minute of the database's", ""}
}

func tableAccess(ctx context.Context, db *postgres.DB) Check {
	const name = "table access"
	exposure, err := db.Exposure(ctx)
	switch {
	case err != nil:
		return Check{Warn, name, err.Error(), "Check that this database user may read the catalogue."}
	case exposure != nil:
		return Check{Warn, name, exposure.Found, exposure.Remedy}
	}
	return Check{OK, name, "granted to no other role", ""}
}

func serverKeys(ctx context.Context, db *postgres.DB, keys secret.ServerKeys) Check {
	const name = "secret keys"
	sealed, err := db.HashKeyGet(ctx)
	if postgres.NoRows(err) {
		return Check{OK, name, "well formed, and not used yet", ""}
	}
	if err != nil {
		return Check{Fail, name, "read the hash key: " + err.Error(), "Check that this database user may read every table."}
	}
	if _, err := keys.Open(sealed); err != nil {
		return Check{Fail, name, err.Error(), "Give this node the same COUNTERFOIL_SECRET_KEYS as the others."}
	}
	inUse, err := db.KeysInUse(ctx)
	if err != nil {
		return Check{Fail, name, "list the keys in use: " + err.Error(), "Check that this database user may read every table."}
	}
	for _, id := range inUse {
		if !keys.Has(id) {
			const remedy = "Add the old key back to COUNTERFOIL_SECRET_KEYS, after the new one."
			return Check{Fail, name, "a live code needs a key that is missing", remedy}
		}
	}
	return Check{OK, name, "they open this database", ""}
}

// smtpFixes and apiFixes say what to check after a failure at each stage.
var smtpFixes = map[mailer.Stage]string{
	mailer.Connect: "Check the host and the port in COUNTERFOIL_SMTP_URL, and the firewall. " +
		"If this host blocks SMTP ports, use your provider's HTTPS API.",
	mailer.Greeting: "Check the scheme and the port in COUNTERFOIL_SMTP_URL: smtp:// goes with 587, and smtps:// with 465.",
	mailer.TLS:      "Check the scheme, the port and the host name in COUNTERFOIL_SMTP_URL.",
	mailer.Auth:     "Check the user and the password in COUNTERFOIL_SMTP_URL. Percent-encode any of / ? # %.",
	mailer.Sender:   "Use a COUNTERFOIL_MAIL_FROM that the relay allows, and add a login to COUNTERFOIL_SMTP_URL if it wants one.",
}

var apiFixes = map[mailer.Stage]string{
	mailer.Connect: "Check the host in COUNTERFOIL_SMTP_URL, the firewall, and HTTPS_PROXY if this host needs a proxy.",
	mailer.TLS:     "Check the host and the port in COUNTERFOIL_SMTP_URL.",
	mailer.Auth: "Check the key and the region's host in COUNTERFOIL_SMTP_URL. " +
		"For Mailgun, also check ?domain=. For Amazon SES, check the AWS credentials.",
}

// Relay is one of the installation's relays.
type Relay struct {
	*mailer.Mailer
	IsFallback bool
}

// CheckName returns the name of one of the relay's checks, such as "SMTP" or "fallback SMTP".
func (r Relay) CheckName(name string) string {
	if r.IsFallback {
		return "fallback " + name
	}
	return name
}

// Check turns the result of a probe or a test mail into a Check. It reports the text success if the attempt worked, and
// otherwise the failure and a suggested fix.
func (r Relay) Check(name, success string, result mailer.Result) Check {
	name = r.CheckName(name)
	if result.OK() {
		return Check{OK, name, success, ""}
	}
	fixes := smtpFixes
	if r.Relay.IsAPI() {
		fixes = apiFixes
	}
	fix, known := fixes[result.Stage]
	switch {
	case known:
	case result.RelayAtFault():
		fix = "Check that the relay knows your login, has verified your sending domain, and has quota left."
	default:
		fix = "Try another recipient, and check that the relay has verified your sending domain."
	}
	if r.IsFallback {
		fix = strings.ReplaceAll(fix, "COUNTERFOIL_SMTP_URL", "COUNTERFOIL_SMTP_FALLBACK_URL")
	}
	return Check{Fail, name, fmt.Sprintf("at the stage %q: %s", result.Stage, result.Reply), fix}
}

// SenderDomain checks the domain's SPF and DMARC records. A missing record is only a warning, since mail can still be sent.
func SenderDomain(ctx context.Context, resolver *net.Resolver, domain string) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	spf, _ := record(ctx, resolver, "SPF", domain, "v=spf1", "the value that your mail provider gives, which begins v=spf1")
	dmarc, isMissing := record(ctx, resolver, "DMARC", "_dmarc."+domain, "v=dmarc1", "v=DMARC1; p=none")
	if !isMissing {
		return []Check{spf, dmarc}
	}
	// A subdomain with no DMARC record of its own inherits the record of a parent domain.
	for parent := parentOf(domain); strings.Contains(parent, "."); parent = parentOf(parent) {
		if above, isMissing := record(ctx, resolver, "DMARC", "_dmarc."+parent, "v=dmarc1", ""); !isMissing {
			return []Check{spf, above}
		}
	}
	return []Check{spf, dmarc}
}

func parentOf(domain string) string {
	_, parent, _ := strings.Cut(domain, ".")
	return parent
}

func record(ctx context.Context, resolver *net.Resolver, name, host, prefix, example string) (_ Check, isMissing bool) {
	texts, err := resolver.LookupTXT(ctx, host+".")
	dnsErr, fromDNS := errors.AsType[*net.DNSError](err)
	noRecord := fromDNS && dnsErr.IsNotFound
	if err != nil && !noRecord {
		return Check{Warn, name, "the look-up of " + host + " failed", "Check this host's DNS, or name a server with --resolver."}, false
	}
	var found []string
	for _, text := range texts {
		if strings.HasPrefix(strings.ToLower(text), prefix) {
			found = append(found, text)
		}
	}
	switch len(found) {
	case 0:
		fix := fmt.Sprintf("Add a TXT record at %s with %s.", host, example)
		return Check{Warn, name, host + " has no record, so mail may land in spam", fix}, true
	case 1:
		return Check{OK, name, found[0], ""}, false
	}
	return Check{Fail, name, fmt.Sprintf("%s has %d records, and receivers then use none", host, len(found)), "Merge them into one."}, false
}
