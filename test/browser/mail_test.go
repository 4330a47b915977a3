package browser

import (
	"strings"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

// A mailbox at a well-known provider, and two ways to mistype it.
const (
	ownAddress = "ana@gmail.com"
	// wrongDomain draws a suggestion, and wrongName doesn't.
	wrongDomain = "ana@gmial.com"
	wrongName   = "anna@gmail.com"
)

// declineLink is the mail's "This wasn't me".
func declineLink(mail Mail) string { return strings.Replace(mail.Link, "/verify/", "/decline/", 1) }

// otherCodeThan returns a code that is sure to be wrong.
func otherCodeThan(code string) string {
	if code == "123456" {
		return "654321"
	}
	return "123456"
}
