package operator

// A second factor takes two kinds of code. An authenticator app shows a new one of six digits for
// each step of 30 s (TOTP, RFC 6238). A recovery code stands in for the app, once.

import (
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const (
	stepSeconds   = 30
	appCodeLength = 6

	recoveryCodeCount = 10
	// recoveryCodeLength is in characters of base32, so a code has 50 bits.
	recoveryCodeLength = 10
)

var errMalformedCode = problem.New(problem.InvalidField, "A code from the app has six digits, and a recovery code ten letters and digits.")

// parseCode takes a code in any letter case, with any spaces and dashes.
func parseCode(typed string) (string, error) {
	isSeparator := func(r rune) bool { return text.Invisible(r) || unicode.Is(unicode.Pd, r) }
	code := strings.ToLower(strings.Join(strings.FieldsFunc(norm.NFKC.String(typed), isSeparator), ""))
	if len(code) != appCodeLength && len(code) != recoveryCodeLength {
		return "", errMalformedCode
	}
	return code, nil
}

func stepAt(now time.Time) int64 { return now.Unix() / stepSeconds }

// stepsOf lists the steps whose code this is. It allows one either side of now, for a slow hand or a phone's clock.
func stepsOf(code string, appSecret []byte, now time.Time) (steps []int64) {
	for step := stepAt(now) - 1; step <= stepAt(now)+1; step++ {
		if hotp.Validate(code, uint64(step), base32.StdEncoding.EncodeToString(appSecret)) {
			steps = append(steps, step)
		}
	}
	return steps
}

// AuthenticatorKey is what an app scans: a secret, with the names that the app shows beside its codes.
func AuthenticatorKey(o Operator, host string, appSecret []byte) (*otp.Key, error) {
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Counterfoil at " + host, AccountName: o.Email, Secret: appSecret, Period: stepSeconds})
	if err != nil {
		return nil, fmt.Errorf("make the authenticator's URL: %w", err)
	}
	return key, nil
}

// newRecoveryCode returns one as parseCode gives it, and as it is shown.
func newRecoveryCode() (code, shown string) {
	code = strings.ToLower(rand.Text()[:recoveryCodeLength])
	return code, code[:recoveryCodeLength/2] + "-" + code[recoveryCodeLength/2:]
}
