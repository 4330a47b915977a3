package address

import (
	"net/mail"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"counterfoil/internal/text"
)

// Limits in octets, from RFC 5321. A domain is measured in its xn-- form.
const (
	maxLocal   = 64
	maxLabel   = 63
	maxAddress = 254
)

// maxInput limits what Parse will look at. It leaves room for a display name around the address.
const maxInput = 2000

// Parse reads one address as people type and paste it. Its errors are of type Defect, and are never
// wrapped, because their text is shown to whoever gave the address.
func Parse(input string) (Address, error) {
	if len(input) > maxInput {
		return Address{}, TooLong
	}
	bare, err := unwrap(input)
	if err != nil {
		return Address{}, err
	}
	typedLocal, typedDomain, found := strings.Cut(bare, "@")
	local := norm.NFC.String(typedLocal)
	switch {
	case bare == "":
		return Address{}, Empty
	case !text.Plain(bare, maxInput):
		return Address{}, Control
	case strings.HasPrefix(bare, `"`):
		return Address{}, Quoted
	case !found:
		return Address{}, NoAt
	case strings.Contains(typedDomain, "@"):
		return Address{}, Several
	case strings.ContainsFunc(local, text.Invisible) || strings.ContainsFunc(typedDomain, unicode.IsSpace):
		return Address{}, Space
	case len(local) > maxLocal:
		return Address{}, LocalTooLong
	}
	if !validLocal(local) {
		return Address{}, BadLocal
	}
	domain, err := parseDomain(typedDomain)
	if err != nil {
		return Address{}, err
	}
	// The local part must also fit as it was typed, since the app may keep that spelling and mail to it.
	localLength := max(len(local), len(typedLocal))
	if localLength+len("@")+len(domain) > maxAddress {
		return Address{}, TooLong
	}
	return Address{Local: local, Domain: domain}, nil
}

// validLocal reports whether net/mail takes a local part as it is, without dropping a comment or quotes from it.
func validLocal(local string) bool {
	email := local + "@example.com"
	parsed, err := mail.ParseAddress(email)
	return err == nil && parsed.Address == email
}

// unwrap removes what comes with a pasted address: separators, a display name and mailto:. It doesn't
// ask net/mail to read the display name, because real ones break its grammar: Doe, Jane <jane@example.com>.
func unwrap(input string) (string, error) {
	if strings.Contains(input, "＠") {
		input = width.Fold.String(input) // typed with a full-width keyboard
	}
	s := strings.TrimFunc(input, func(r rune) bool { return text.Invisible(r) || r == ',' || r == ';' })

	name, rest, _ := strings.Cut(s, "<")
	if bracketed, found := strings.CutSuffix(rest, ">"); found {
		nameHasAddress := strings.Contains(name, "@") && strings.ContainsAny(name, ",;")
		if nameHasAddress || strings.Contains(bracketed, "<") {
			return "", Several
		}
		if !text.Plain(name, maxInput) {
			return "", Control
		}
		s = text.Trim(bracketed)
	}

	scheme, rest, found := strings.Cut(s, ":")
	if found && strings.EqualFold(scheme, "mailto") {
		s, _, _ = strings.Cut(rest, "?")
		if unescaped, err := url.PathUnescape(s); err == nil {
			s = unescaped
		}
	}

	// Phones replace a typed apostrophe with a curly one.
	return strings.ReplaceAll(text.Trim(s), "’", "'"), nil
}

// parseDomain returns a domain in lower-case ASCII.
func parseDomain(typed string) (string, error) {
	if strings.HasPrefix(typed, "[") {
		return "", IPLiteral
	}
	domain, err := idna.Lookup.ToASCII(typed)
	if err != nil || domain == "" {
		return "", BadDomain
	}
	if strings.HasSuffix(domain, ".") {
		return "", TrailingDot
	}
	labels := strings.Split(domain, ".")
	for _, label := range labels {
		if label == "" {
			return "", BadDomain
		}
		if len(label) > maxLabel {
			return "", LabelTooLong
		}
	}
	if len(labels) == 1 {
		return "", NoDot
	}
	topLevel := labels[len(labels)-1]
	if strings.Trim(topLevel, "0123456789") == "" {
		return "", NumericEnding
	}
	return domain, nil
}
