package operator

// A device token marks a browser in which an operator has signed in with their password. Wrong passwords from
// that browser are counted apart from everyone else's, so a stranger's guesses cannot lock it out. This is
// OWASP's "device cookie". The token grants nothing else.
//
// The token is the encrypted digest of the operator's password hash. Every password hash has a fresh salt, so the
// token is valid for one operator only, and setting a password voids it. Encryption is randomised, so no two
// browsers have the same token. Nothing about a device is stored.

import (
	"bytes"
	"encoding/base64"
	"net/netip"

	"github.com/google/uuid"

	"counterfoil/internal/secret"
)

// Browser says where a password was typed.
type Browser struct {
	Network netip.Prefix
	// DeviceToken returns the token that the browser holds for an operator, or "".
	DeviceToken func(operator uuid.UUID) string
}

// NewDeviceToken returns a token for a browser in which the operator has just signed in with their password.
func (p *Passwords) NewDeviceToken(o Operator) string {
	return base64.RawURLEncoding.EncodeToString(p.keyring.Seal(o.passwordDigest))
}

// knownDevice returns the hash under which a browser's wrong passwords are counted.
// It returns false if the browser has no valid token for the operator.
func (p *Passwords) knownDevice(o Operator, browser Browser) (hash []byte, known bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(browser.DeviceToken(o.ID))
	if err != nil {
		return nil, false
	}
	digest, err := p.keyring.Open(sealed)
	if err != nil || !bytes.Equal(digest, o.passwordDigest) {
		return nil, false
	}
	// Hash the decoded bytes, because one token has several spellings in base64, and each would get its own count.
	return secret.Digest(string(sealed)), true
}
