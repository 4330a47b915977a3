// Package address is the one parser of email addresses, and knows which ones share a mailbox.
package address

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Address is a parsed email address.
type Address struct {
	// Local is the part before the @, in Unicode's NFC form and with its case kept.
	Local string
	// Domain is in lower-case ASCII, so an international one is in its xn-- form.
	Domain string
}

// String is the address as it is mailed, and recorded as proven.
func (a Address) String() string { return a.Local + "@" + a.Domain }

// Folded is the address as it is compared. Only ASCII letters are put in lower case, because no
// standard says that É@ and é@ are the same mailbox.
func (a Address) Folded() string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, a.String())
}

// UntaggedLocal is the part before the @ without its plus tag: ana for ana+shop@example.com.
func (a Address) UntaggedLocal() string {
	local, _, _ := strings.Cut(a.Local, "+")
	return local
}

var gmailDomains = []string{"gmail.com", "googlemail.com"}

// Mailbox is where the mail probably lands: the address without its plus tag, and for Gmail without
// its dots. That is a guess, so it is used only to count mail and wrong codes and to help a search, never to prove who someone is.
func (a Address) Mailbox() string {
	mailbox := Address{Local: a.UntaggedLocal(), Domain: a.Domain}
	if slices.Contains(gmailDomains, a.Domain) {
		mailbox.Local = strings.ReplaceAll(mailbox.Local, ".", "")
		mailbox.Domain = "gmail.com"
	}
	return mailbox.Folded()
}

// OtherSpellings are the likely ones for the same mailbox that add no tag and no dot.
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

// Display spells a stored address for a reader, with the domain in its own script.
func Display(email string) string {
	a := Stored(email)
	if domain, err := idna.Display.ToUnicode(a.Domain); err == nil {
		a.Domain = domain
	}
	return a.String()
}
