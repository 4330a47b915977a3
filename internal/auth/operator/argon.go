package operator

import (
	"context"
	"fmt"
	"runtime"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/problem"
)

// MinPassword and maxPassword are in characters.
const (
	MinPassword = 10
	maxPassword = 256
)

// cost is OWASP's minimum for argon2id, with Memory in KiB. Each stored hash names its own cost, so this can rise.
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
	// Collect the hash's 19 MiB at once. The collector would count it as live, and let the heap grow to three times that.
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
