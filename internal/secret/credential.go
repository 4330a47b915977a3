package secret

import (
	"encoding/base32"
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"
)

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// secretSize is the length in bytes of a link's secret and of a result: 160 bits, or 32 characters in base32.
const secretSize = 20

// Credential is the two ways to use a token, as a mail carries them.
type Credential struct {
	// Link is the secret part of the link, not the whole URL.
	Link string
	// Code has six digits.
	Code string
}

// Derive returns a token's credential, or false if this node lacks the token's server key. The same
// token always gives the same credential, so a mail can be sent again though neither part is stored.
func (keys ServerKeys) Derive(keyID string, tokenID uuid.UUID) (Credential, bool) {
	key, found := keys.find(keyID)
	if !found {
		return Credential{}, false
	}
	// The link and the code come from different bytes, so neither tells anything about the other.
	sum := mac(key.raw, forCredential, string(tokenID[:]))
	link := lowerBase32.EncodeToString(sum[:secretSize])
	code := binary.BigEndian.Uint64(sum[24:]) % 1_000_000
	return Credential{Link: link, Code: fmt.Sprintf("%06d", code)}, true
}

// Result returns the secret that a browser carries to the return URL after it has used a token. It is
// derived and not random, so that both halves of a double click get the same one.
func (k *Keyring) Result(tokenID uuid.UUID) string {
	sum := mac(k.hashKey, forResult, string(tokenID[:]))
	return lowerBase32.EncodeToString(sum[:secretSize])
}

// FreshResult returns a result to replace a token's earlier one. It is derived from the form's
// idempotency key, so that both halves of a double click get the same one.
func (k *Keyring) FreshResult(tokenID uuid.UUID, requestKey string) string {
	sum := mac(k.hashKey, forResult, string(tokenID[:]), requestKey)
	return lowerBase32.EncodeToString(sum[:secretSize])
}

// NewAPIKey returns a random API key. Its prefix lets secret scanners recognise it.
func NewAPIKey() string { return "cfk_" + lowerBase32.EncodeToString(random(25)) }
