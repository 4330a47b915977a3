package secret

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/text"
)

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Credential is what a mail carries: a link token of 160 bits, and a code of six digits.
type Credential struct{ Link, Code string }

// CurrentID names the key for new tokens.
func (keys ServerKeys) CurrentID() string { return keys[0].id }

// Has reports whether this node can derive tokens that were made under a key.
func (keys ServerKeys) Has(keyID string) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return k.id == keyID })
}

// Derive returns a token's credential, or false if this node lacks its key.
func (keys ServerKeys) Derive(keyID string, tokenID uuid.UUID) (Credential, bool) {
	for _, key := range keys {
		if key.id == keyID {
			sum := mac(key.raw, forCredential, string(tokenID[:]))
			return Credential{
				Link: lowerBase32.EncodeToString(sum[:20]),
				Code: fmt.Sprintf("%06d", binary.BigEndian.Uint64(sum[24:])%1_000_000),
			}, true
		}
	}
	return Credential{}, false
}

// Result is what the browser that used a token carries to the return URL. It is derived, so that a
// double click gets the same one.
func (k *Keyring) Result(tokenID uuid.UUID) string {
	return lowerBase32.EncodeToString(mac(k.hashKey, forResult, string(tokenID[:]))[:20])
}

// FreshResult replaces a token's earlier result. It is derived from the form's request key, for the same reason.
func (k *Keyring) FreshResult(tokenID uuid.UUID, requestKey string) string {
	return lowerBase32.EncodeToString(mac(k.hashKey, forResult, string(tokenID[:]), requestKey)[:20])
}

// NewAPIKey returns a fresh API key. Its prefix lets secret scanners know it.
func NewAPIKey() string { return "cfk_" + lowerBase32.EncodeToString(random(25)) }

var linkToken = regexp.MustCompile(`(?:^|[^a-z0-9])([a-z2-7]{32})(?:[^a-z0-9]|$)`)

// ParseLink finds the link token in a token or a whole link, despite what mail programs add:
// brackets, punctuation, tracking queries, escapes, capitals and line breaks.
func ParseLink(pasted string) (string, bool) {
	if unescaped, err := url.PathUnescape(pasted); err == nil {
		pasted = unescaped
	}
	pasted = strings.ToLower(pasted)
	match := linkToken.FindStringSubmatch(pasted)
	if match == nil {
		match = linkToken.FindStringSubmatch(strings.Join(strings.FieldsFunc(pasted, text.Invisible), ""))
	}
	if match == nil {
		return "", false
	}
	return match[1], true
}

// ParseCode returns six ASCII digits, from digits of any script with any spacing or punctuation.
func ParseCode(typed string) (string, bool) {
	var code []byte
	for _, r := range norm.NFKC.String(typed) {
		switch {
		case unicode.IsDigit(r):
			code = append(code, '0'+digitValue(r))
		case !text.Invisible(r) && !unicode.IsPunct(r) && !strings.ContainsRune("−ー`", r):
			return "", false
		}
	}
	return string(code), len(code) == 6
}

// digitValue relies on Unicode keeping each script's digits together, from 0 to 9.
func digitValue(r rune) byte {
	var before byte
	for ; unicode.IsDigit(r - 1); r-- {
		before++
	}
	return before % 10
}
