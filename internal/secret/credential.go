package secret

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/text"
)

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// secretSize is the length in bytes of a link's secret and of a result: 160 bits, or 32 characters in base32.
const secretSize = 20

// Credential holds the link and the code that a mail carries. Either of them can be used to confirm the token.
type Credential struct {
	// Link is the secret part of the link, not the whole URL.
	Link string
	// Code has as many digits as its purpose asks for.
	Code string
}

// Derive returns a token's credential (its link and its code), or false if this node lacks the token's server key. A token always gives the
// same credential, so its mail can be sent again although neither the link nor the code is stored.
func (keys ServerKeys) Derive(keyID string, tokenID uuid.UUID, codeDigits int) (Credential, bool) {
	key, found := keys.find(keyID)
	if !found {
		return Credential{}, false
	}
	// The link and the code come from different bytes, so neither tells anything about the other.
	sum := mac(key.raw, forCredential, string(tokenID[:]))
	link := lowerBase32.EncodeToString(sum[:secretSize])
	code := binary.BigEndian.Uint64(sum[24:]) % uint64(math.Pow10(codeDigits))
	return Credential{Link: link, Code: fmt.Sprintf("%0*d", codeDigits, code)}, true
}

// Result returns the secret that a browser carries to the return URL after it has used a token. The secret is derived from
// the token's id and is not random, so that both requests of a double click get the same secret.
func (k *Keyring) Result(tokenID uuid.UUID) string {
	sum := mac(k.hashKey, forResult, string(tokenID[:]))
	return lowerBase32.EncodeToString(sum[:secretSize])
}

// FreshResult returns a new secret for the browser to carry to the return URL, in place of the one from Result. It is derived from the
// form's idempotency key, so that both requests of a double click get the same secret.
func (k *Keyring) FreshResult(tokenID uuid.UUID, requestKey string) string {
	sum := mac(k.hashKey, forResult, string(tokenID[:]), requestKey)
	return lowerBase32.EncodeToString(sum[:secretSize])
}

// NewAPIKey returns a random API key. Its prefix lets secret scanners recognise it.
func NewAPIKey() string { return "cfk_" + lowerBase32.EncodeToString(random(25)) }

// linkSecret matches exactly 32 characters of base32, with no letter or digit on either side.
var linkSecret = regexp.MustCompile(`(?:^|[^a-z0-9])([a-z2-7]{32})(?:[^a-z0-9]|$)`)

// ParseLink returns the secret part of a link, given that part or the whole link. It allows for what
// mail programs add: brackets, punctuation, tracking queries, escapes, capitals and line breaks.
func ParseLink(pasted string) (string, bool) {
	if unescaped, err := url.PathUnescape(pasted); err == nil {
		pasted = unescaped
	}
	pasted = strings.ToLower(pasted)
	if match := linkSecret.FindStringSubmatch(pasted); match != nil {
		return match[1], true
	}
	// A line break may have split the secret, so try again without white space. This comes second because removing white space
	// would join an intact secret to the word after it.
	joined := strings.Join(strings.FieldsFunc(pasted, text.Invisible), "")
	if match := linkSecret.FindStringSubmatch(joined); match != nil {
		return match[1], true
	}
	return "", false
}

// ParseCode returns a code's ASCII digits, from digits of any script with any spacing or punctuation. It returns false unless some
// purpose has codes of that length.
func ParseCode(typed string) (string, bool) {
	code := text.BareCode(typed)
	if strings.Trim(code, "0123456789") != "" {
		return "", false
	}
	hasThisLength := func(purpose ledger.Purpose) bool { return purpose.Rules().CodeDigits == len(code) }
	return code, slices.ContainsFunc(ledger.Purposes, hasThisLength)
}
