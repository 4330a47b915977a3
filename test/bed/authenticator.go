package bed

import (
	"encoding/base32"
	"encoding/hex"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

// Authenticator is the app on an operator's phone. It keeps the database's time.
type Authenticator struct {
	db     *Database
	secret string
}

// Authenticator returns one that has scanned an otpauth:// URL.
func (db *Database) Authenticator(url string) Authenticator {
	db.t.Helper()
	Contains(db.t, url, "otpauth://totp/")
	return Authenticator{db: db, secret: Must(otp.NewKeyFromURL(url))(db.t).Secret()}
}

// Code is the one that the app shows so many steps of 30 s from now.
func (a Authenticator) Code(steps int) string {
	a.db.t.Helper()
	now := Must(a.db.Now(a.db.t.Context()))(a.db.t)
	return a.CodeAt(now.Add(time.Duration(steps) * 30 * time.Second))
}

// CodeAt is the one that the app shows at some time.
func (a Authenticator) CodeAt(at time.Time) string {
	a.db.t.Helper()
	return Must(totp.GenerateCode(a.secret, at))(a.db.t)
}

// Spellings are the ways in which the secret could appear in a dump or a log.
func (a Authenticator) Spellings() []string {
	raw := Must(base32.StdEncoding.DecodeString(a.secret))(a.db.t)
	return []string{a.secret, hex.EncodeToString(raw), hex.EncodeToString([]byte(a.secret))}
}
