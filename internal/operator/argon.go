package operator

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/problem"
)

// MinPassword and maxPassword are in characters.
const (
	MinPassword = 10
	maxPassword = 256
)

// cost is OWASP's minimum for argon2id. A hash names its own, so this can rise.
var cost = argonCost{memoryKiB: 19 * 1024, passes: 2, threads: 1}

type argonCost struct {
	memoryKiB, passes uint32
	threads           uint8
}

const (
	costFormat = "m=%d,t=%d,p=%d"
	hashBytes  = 32
)

// hashing lets one hash run at a time, so that a rush of sign-ins can't take the node's memory.
var hashing = make(chan struct{}, 1)

func (c argonCost) derive(ctx context.Context, password string, salt []byte) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for a turn to hash a password: %w", ctx.Err())
	}
	// Collect the hash's 19 MiB at once. The collector would count it as live, and let the heap grow to three times that.
	defer runtime.GC()
	return argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.threads, hashBytes), nil
}

// hashPassword returns a hash in the PHC string format.
func hashPassword(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", problem.New(problem.InvalidField, "A password has %d to %d characters.", MinPassword, maxPassword)
	}
	salt := []byte(rand.Text())
	key, err := cost.derive(ctx, password, salt)
	if err != nil {
		return "", err
	}
	costs := fmt.Sprintf(costFormat, cost.memoryKiB, cost.passes, cost.threads)
	return strings.Join([]string{"$argon2id$v=19", costs, phcBase64.EncodeToString(salt), phcBase64.EncodeToString(key)}, "$"), nil
}

var phcBase64 = base64.RawStdEncoding

// storedHash is what hashPassword wrote, read again.
type storedHash struct {
	cost argonCost
	salt []byte
	key  []byte
}

func parseHash(hash string) (stored storedHash, err error) {
	// It reads $argon2id$v=19$COSTS$SALT$KEY.
	fields := strings.Split(hash, "$")
	if len(fields) != 6 {
		return storedHash{}, errors.New("it has the wrong number of fields")
	}
	if _, err := fmt.Sscanf(fields[3], costFormat, &stored.cost.memoryKiB, &stored.cost.passes, &stored.cost.threads); err != nil {
		return storedHash{}, err
	}
	if stored.salt, err = phcBase64.DecodeString(fields[4]); err != nil {
		return storedHash{}, err
	}
	stored.key, err = phcBase64.DecodeString(fields[5])
	return stored, err
}

// checkPassword takes as long with no hash, so that its time doesn't tell who is an operator.
func checkPassword(ctx context.Context, password, hash string) (right bool, err error) {
	stored := storedHash{cost: cost, salt: []byte("no such operator")}
	if hash != "" {
		if stored, err = parseHash(hash); err != nil {
			return false, fmt.Errorf("read the stored hash of a password: %w", err)
		}
	}
	key, err := stored.cost.derive(ctx, password, stored.salt)
	if err != nil {
		return false, err
	}
	return subtle.ConstantTimeCompare(key, stored.key) == 1, nil
}
