// Package address is the one parser of email addresses, and knows which ones share a mailbox.
package address

import (
	"net/mail"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"counterfoil/internal/text"
)

// Limits in octets, from RFC 5321, on the xn-- form. maxInput leaves room for a display name.
const (
	maxLocal   = 64
	maxLabel   = 63
	maxAddress = 254
	maxInput   = 2000
)

// Address is a parsed address: the local part in NFC with its case kept, the domain in lower-case ASCII.
type Address struct{ Local, Domain string }

// String is the address as it is mailed, and recorded as proven.
func (a Address) String() string { return a.Local + "@" + a.Domain }

// Folded is the address as it is compared. Only ASCII case is folded: no standard says that É is é.
func (a Address) Folded() string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, a.String())
}

// Mailbox is where the mail probably lands, with plus tags and Gmail's dots left out. It serves
// budgets, never identity.
func (a Address) Mailbox() string {
	a.Local, _, _ = strings.Cut(a.Local, "+")
	if a.Domain == "gmail.com" || a.Domain == "googlemail.com" {
		a = Address{strings.ReplaceAll(a.Local, ".", ""), "gmail.com"}
	}
	return a.Folded()
}

// Stored splits an address that Parse accepted earlier.
func Stored(email string) Address {
	local, domain, _ := strings.Cut(email, "@")
	return Address{local, domain}
}

// Display spells a stored address for a reader, with the domain in its own script.
func Display(email string) string {
	a := Stored(email)
	if domain, err := idna.Display.ToUnicode(a.Domain); err == nil {
		a.Domain = domain
	}
	return a.String()
}

// Parse reads one address as people type and paste it. Its errors are of type Cause.
func Parse(input string) (Address, error) {
	if len(input) > maxInput {
		return Address{}, TooLong
	}
	bare, err := unwrap(input)
	if err != nil {
		return Address{}, err
	}
	typedLocal, domain, found := strings.Cut(bare, "@")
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
	case strings.Contains(domain, "@"):
		return Address{}, Several
	case strings.ContainsFunc(local, text.Invisible) || strings.ContainsFunc(domain, unicode.IsSpace):
		return Address{}, Space
	case len(local) > maxLocal:
		return Address{}, LocalTooLong
	}
	if parsed, err := mail.ParseAddress(local + "@example.com"); err != nil || parsed.Address != local+"@example.com" {
		return Address{}, BadLocal
	}
	if domain, err = parseDomain(domain); err != nil {
		return Address{}, err
	}
	// As typed too, since the app may keep and mail that spelling.
	if max(len(local), len(typedLocal))+1+len(domain) > maxAddress {
		return Address{}, TooLong
	}
	return Address{local, domain}, nil
}

// unwrap takes off what comes with a pasted address. It doesn't ask net/mail to read the display
// name, as real ones break its grammar: Doe, Jane <jane@example.com>.
func unwrap(input string) (string, error) {
	if strings.Contains(input, "＠") {
		input = width.Fold.String(input) // typed with a full-width keyboard
	}
	s := strings.TrimFunc(input, func(r rune) bool { return text.Invisible(r) || r == ',' || r == ';' })
	if name, rest, found := strings.Cut(s, "<"); found && strings.HasSuffix(rest, ">") {
		if strings.Contains(rest, "<") || strings.Contains(name, "@") && strings.ContainsAny(name, ",;") {
			return "", Several
		}
		if !text.Plain(name, maxInput) {
			return "", Control
		}
		s = text.Trim(strings.TrimSuffix(rest, ">"))
	}
	if scheme, rest, found := strings.Cut(s, ":"); found && strings.EqualFold(scheme, "mailto") {
		s, _, _ = strings.Cut(rest, "?")
		if unescaped, err := url.PathUnescape(s); err == nil {
			s = unescaped
		}
	}
	// Phones curl an apostrophe as it is typed.
	return strings.ReplaceAll(text.Trim(s), "’", "'"), nil
}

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
	if strings.Trim(labels[len(labels)-1], "0123456789") == "" {
		return "", NumericEnding
	}
	return domain, nil
}
