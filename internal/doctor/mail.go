package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"counterfoil/internal/mail/mailer"
)

var mends = map[mailer.Stage]string{
	mailer.Connect:  "Check the host and the port in COUNTERFOIL_SMTP_URL, and the firewall. Many hosts block port 25.",
	mailer.Greeting: "Check the scheme and the port in COUNTERFOIL_SMTP_URL: smtp:// goes with 587, and smtps:// with 465.",
	mailer.TLS:      "Check the scheme, the port and the host name in COUNTERFOIL_SMTP_URL.",
	mailer.Auth:     "Check the user and the password in COUNTERFOIL_SMTP_URL. Percent-encode any of / ? # %.",
	mailer.Sender:   "Use a COUNTERFOIL_MAIL_FROM that the relay allows, and add a login to COUNTERFOIL_SMTP_URL if it wants one.",
}

// SMTP turns an attempt's result into a check.
func SMTP(name, success string, result mailer.Result) Check {
	if result.OK() {
		return Check{OK, name, success, ""}
	}
	mend, known := mends[result.Stage]
	switch {
	case known:
	case result.RelayAtFault():
		mend = "Check that the relay knows your login, has verified your sending domain, and has quota left."
	default:
		mend = "Try another recipient, and check that the relay has verified your sending domain."
	}
	if strings.HasPrefix(name, "fallback") {
		mend = strings.ReplaceAll(mend, "COUNTERFOIL_SMTP_URL", "COUNTERFOIL_SMTP_FALLBACK_URL")
	}
	return Check{Fail, name, fmt.Sprintf("at the stage %q: %s", result.Stage, result.Reply), mend}
}

// SenderDomain reads the SPF and DMARC records. A missing one is a warning, as mail still leaves.
func SenderDomain(ctx context.Context, resolver *net.Resolver, domain string) []Check {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	spf, _ := record(ctx, resolver, "SPF", domain, "v=spf1", "the value that your mail provider gives, which begins v=spf1")
	dmarc, isMissing := record(ctx, resolver, "DMARC", "_dmarc."+domain, "v=dmarc1", "v=DMARC1; p=none")
	if !isMissing {
		return []Check{spf, dmarc}
	}
	// A subdomain with no DMARC record of its own has that of a domain above.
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
		mend := fmt.Sprintf("Add a TXT record at %s with %s.", host, example)
		return Check{Warn, name, host + " has no record, so mail may land in spam", mend}, true
	case 1:
		return Check{OK, name, found[0], ""}, false
	}
	return Check{Fail, name, fmt.Sprintf("%s has %d records, and receivers then use none", host, len(found)), "Merge them into one."}, false
}
