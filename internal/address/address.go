// Package address parses every email address in Counterfoil, and works out which addresses share a mailbox.
package address

import (
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

// Address is a parsed email address.
type Address struct {
	// Local is the part before the @, in Unicode's NFC form and with its case kept.
	Local string
	// Domain is in lower-case ASCII, so an international one is in its xn-- form.
	Domain string
}

// String returns the address in the form that mail is sent to, and that is recorded as verified.
func (a Address) String() string { return a.Local + "@" + a.Domain }

// Folded returns the form in which addresses are compared. It puts only ASCII letters in lower case, because no standard
// says that É@ and é@ are the same mailbox.
func (a Address) Folded() string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, a.String())
}

// UntaggedLocal is the part before the @ without its plus tag: "ana" for "ana+shop@example.com".
func (a Address) UntaggedLocal() string {
	local, _, _ := strings.Cut(a.Local, "+")
	return local
}

var gmailDomains = []string{"gmail.com", "googlemail.com"}

// Mailbox returns the mailbox that the address probably delivers to: the address without its plus tag, and for Gmail without
// its dots. Since this is a guess, it is used only for rate limits and searches, never to prove who someone is.
func (a Address) Mailbox() string {
	mailbox := Address{Local: a.UntaggedLocal(), Domain: a.Domain}
	if slices.Contains(gmailDomains, a.Domain) {
		mailbox.Local = strings.ReplaceAll(mailbox.Local, ".", "")
		mailbox.Domain = "gmail.com"
	}
	return mailbox.Folded()
}

// OtherSpellings returns other addresses that probably reach the same mailbox, for a search to try: the address without its
// plus tag, and for Gmail also without its dots or under Gmail's other domain.
func (a Address) OtherSpellings() []string {
	spellings := []string{a.Mailbox()}
	if slices.Contains(gmailDomains, a.Domain) {
		for _, domain := range gmailDomains {
			spellings = append(spellings, a.UntaggedLocal()+"@"+domain)
		}
	}
	return spellings
}

// Stored splits an address that Parse accepted earlier.
func Stored(email string) Address {
	local, domain, _ := strings.Cut(email, "@")
	return Address{Local: local, Domain: domain}
}

// Display formats a stored address for people to read, with an xn-- domain converted back to Unicode.
func Display(email string) string {
	a := Stored(email)
	if domain, err := idna.Display.ToUnicode(a.Domain); err == nil {
		a.Domain = domain
	}
	return a.String()
}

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

// validLocal reports whether net/mail accepts a local part unchanged, without removing a comment or quotes from it.
func validLocal(local string) bool {
	email := local + "@example.com"
	parsed, err := mail.ParseAddress(email)
	return err == nil && parsed.Address == email
}

// unwrap removes what comes with a pasted address: separators, a display name and a "mailto:" prefix. It doesn't ask net/mail to read the
// display name, because real ones break its grammar: Doe, Jane <jane@example.com>.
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

// ParseSender reads an address, with or without a name before it, as in Acme <verify@acme.example>.
func ParseSender(typed string) (sender mail.Address, err error) {
	parsed, err := Parse(typed)
	if err != nil {
		return mail.Address{}, err
	}
	if name, _, named := strings.Cut(typed, "<"); named {
		sender.Name = strings.Trim(name, `" `)
	}
	sender.Address = parsed.String()
	return sender, nil
}

// inText matches an address within other text. A match ends at brackets, quotes, separators, and characters of scripts that
// are written without spaces. A few real addresses contain such characters, so try Parse on the whole text first.
var inText = func() *regexp.Regexp {
	const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}`
	const character = `[^\pZ\pC\pP\pS` + unspaced + `]`
	return regexp.MustCompile(`(?:` + character + `|[._+%'’&#-])+@(?:` + character + `|[.-])+`)
}()

// FindAll returns the distinct addresses in pasted text, such as a mail's header or a spreadsheet's row.
func FindAll(pasted string) []Address {
	var found []Address
	for _, match := range inText.FindAllString(width.Fold.String(pasted), -1) {
		parsed, err := Parse(strings.Trim(match, ".-'’"))
		isSame := func(a Address) bool { return a.Folded() == parsed.Folded() }
		if err == nil && !slices.ContainsFunc(found, isSame) {
			found = append(found, parsed)
		}
	}
	return found
}

// Mask hides all of an address but its first character. The domain is hidden too, since a domain can identify a person.
func Mask(a Address) string { return string([]rune(a.Folded())[:1]) + "…@…" }

// Defect is the reason that an address was refused. The public pages use its value to look up a translated message.
type Defect string

// The defects.
const (
	Empty         Defect = "empty"
	NoAt          Defect = "no_at"
	Several       Defect = "several"
	Control       Defect = "control"
	Space         Defect = "space"
	Quoted        Defect = "quoted"
	BadLocal      Defect = "bad_local"
	BadDomain     Defect = "bad_domain"
	IPLiteral     Defect = "ip_literal"
	TrailingDot   Defect = "trailing_dot"
	NoDot         Defect = "no_dot"
	NumericEnding Defect = "numeric_ending"
	LocalTooLong  Defect = "local_too_long"
	LabelTooLong  Defect = "label_too_long"
	TooLong       Defect = "too_long"
	Disposable    Defect = "disposable"
	RefusedDomain Defect = "domain"
)

// Causes has the English description of each defect, for developers and operators.
var Causes = map[Defect]string{
	Empty:         "The address is empty.",
	NoAt:          "The address has no @.",
	Several:       "The address has more than one @. Give one address.",
	Control:       "The address has a control character, or one that is not valid UTF-8.",
	Space:         "The address has a space or an invisible character inside.",
	Quoted:        "The part before the @ is in quotes, which is not supported.",
	BadLocal:      "The part before the @ is empty, or has a misplaced dot or a character that is not allowed.",
	BadDomain:     "The part after the @ is not a valid domain name.",
	IPLiteral:     "The part after the @ is an IP literal. Give a domain name.",
	TrailingDot:   "The address ends with a dot.",
	NoDot:         "The domain has no dot.",
	NumericEnding: "The top-level domain is numeric.",
	LocalTooLong:  "The part before the @ is too long: over 64 octets.",
	LabelTooLong:  "A label of the domain is too long: over 63 octets.",
	TooLong:       "The address is too long: over 254 octets.",
	Disposable:    "The domain is that of a disposable mail service.",
	RefusedDomain: "Addresses at this domain are not accepted.",
}

func (c Defect) Error() string { return Causes[c] }

// Unwrap returns the defect as an invalid_email problem, so that a handler can return a Defect without converting it.
func (c Defect) Unwrap() error { return &problem.Error{Code: problem.InvalidEmail, Detail: Causes[c]} }
