package operator

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/netip"
	"runtime"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// ErrWrongPassword is returned for both a wrong password and an unknown address, so that it does not reveal who is an operator.
var ErrWrongPassword = problem.New(problem.Unauthorized, "The address or the password is wrong.")

// Passwords checks and changes operators' passwords.
type Passwords struct {
	db       *postgres.DB
	keyring  *secret.Keyring
	throttle throttle
}

// NewPasswords returns the passwords in db.
func NewPasswords(db *postgres.DB, keyring *secret.Keyring) *Passwords {
	return &Passwords{db: db, keyring: keyring, throttle: throttle{db: db}}
}

// Check returns the operator with this address and password. If the sign-in is refused, the returned Operator has only its
// Email set, for the audit log. That Email is empty if no operator has the address.
func (p *Passwords) Check(ctx context.Context, email, password string, browser Browser) (Operator, error) {
	parsed, err := address.Parse(email)
	if err != nil {
		return Operator{}, ErrWrongPassword
	}
	// For an unknown address, continue with an empty hash, so that the attempt is counted and answered as for a known address.
	row, err := p.db.OperatorByEmail(ctx, parsed.Folded())
	if err != nil && !postgres.NoRows(err) {
		return Operator{}, fmt.Errorf("read the operator: %w", err)
	}
	o := operatorOf(queries.OperatorGetRow(row))
	refused := Operator{Email: o.Email}

	// A browser is known if it has a valid device token, which it got at an earlier sign-in. Its attempts count only against its own limit.
	// Attempts from any other browser count against both the account's limit and the network's limit.
	guesser := subject{hash: p.keyring.SignInAccountHash(parsed.Folded()), limits: []limit{perAccount}}
	network := subject{hash: p.keyring.SignInClientHash(browser.Network), limits: []limit{perClient}}
	counted := []subject{guesser, network}
	device, isKnown := p.knownDevice(o, browser)
	if isKnown {
		guesser = subject{hash: device, limits: []limit{perDevice}}
		counted = []subject{guesser}
	}
	if err := p.throttle.countAttempt(ctx, counted...); err != nil {
		return refused, err
	}

	right, err := checkPassword(ctx, password, row.Operator.PasswordHash)
	if err != nil {
		return Operator{}, err
	}
	if !right {
		return refused, ErrWrongPassword
	}

	if err := p.db.FailedAttemptsClear(ctx, guesser.hash); err != nil {
		return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
	}
	if !isKnown {
		if err := p.db.FailedAttemptRefund(ctx, network.hash); err != nil {
			return Operator{}, fmt.Errorf("take back the client's count: %w", err)
		}
	}
	return o, nil
}

// Reset sets another operator's password. It ends their sessions, voids their device tokens, and lifts a lockout.
func (p *Passwords) Reset(ctx context.Context, email, password string, act auditlog.Act) error {
	hash, err := hashPassword(ctx, password)
	if err != nil {
		return err
	}
	return resetCredential(ctx, p.db, email, act, func(tx *postgres.Tx, o Operator) (Operator, error) {
		return p.store(ctx, tx, o, hash, act)
	})
}

func (p *Passwords) store(ctx context.Context, tx *postgres.Tx, o Operator, hash string, act auditlog.Act) (Operator, error) {
	if err := tx.OperatorSetPassword(ctx, hash, o.ID); err != nil {
		return Operator{}, fmt.Errorf("store the password: %w", err)
	}
	for _, failures := range [][]byte{p.keyring.SignInAccountHash(o.Email), p.keyring.CodeGuessesHash(o.ID)} {
		if err := tx.FailedAttemptsClear(ctx, failures); err != nil {
			return Operator{}, fmt.Errorf("clear the operator's failed sign-ins: %w", err)
		}
	}
	return finishChange(ctx, tx, o, auditlog.PasswordChange, act)
}

// A device token marks a browser in which an operator has signed in with their password. Wrong passwords from
// that browser are counted apart from everyone else's, so a stranger's guesses cannot lock it out. This is
// OWASP's "device cookie". The token grants nothing else.
//
// The token is the encrypted digest of the operator's password hash. Every password hash has a fresh salt, so the
// token is valid for one operator only, and setting a password voids it. Encryption is randomised, so no two
// browsers have the same token. Nothing about a device is stored.

// Browser describes the browser in which a password was typed.
type Browser struct {
	Network netip.Prefix
	// DeviceToken returns the token that the browser holds for an operator, or "".
	DeviceToken func(operator uuid.UUID) string
}

// NewDeviceToken returns a token for a browser to keep after the operator has signed in there with their password. Wrong passwords from a
// browser with this token count against that browser's own limit, and not the account's.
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

// MinPassword and maxPassword limit a password's length, in characters.
const (
	MinPassword = 10
	maxPassword = 256
)

// cost is OWASP's minimum for argon2id, with Memory in KiB. Each stored hash records its own cost, so this can be raised safely.
var cost = &argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// hashing is a semaphore that lets one hash run at a time, so that many sign-ins at once can't exhaust the node's memory.
var hashing = make(chan struct{}, 1)

// withHashingSlot runs work once no other hash is running.
func withHashingSlot[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return result, fmt.Errorf("wait for other passwords to be hashed: %w", ctx.Err())
	}
	// Free the hash's 19 MiB at once. Otherwise the garbage collector counts it as live, and lets the heap grow to three times that size.
	defer runtime.GC()
	return work()
}

// hashPassword returns a hash in the PHC string format.
func hashPassword(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", problem.New(problem.InvalidField, "A password has %d to %d characters.", MinPassword, maxPassword)
	}
	return withHashingSlot(ctx, func() (string, error) { return argon2id.CreateHash(norm.NFKC.String(password), cost) })
}

// checkPassword reports whether a password matches a stored hash. An empty hash matches no password, but
// takes as long to check, so that the response time does not reveal who is an operator.
func checkPassword(ctx context.Context, password, hash string) (bool, error) {
	password = norm.NFKC.String(password)
	return withHashingSlot(ctx, func() (bool, error) {
		if hash == "" {
			_, err := argon2id.CreateHash(password, cost)
			return false, err
		}
		matches, err := argon2id.ComparePasswordAndHash(password, hash)
		if err != nil {
			return false, fmt.Errorf("read the stored hash of a password: %w", err)
		}
		return matches, nil
	})
}
