package operator

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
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

const costFormat = "m=%d,t=%d,p=%d"

// hashing lets one hash run at a time, so that a rush of sign-ins can't take the node's memory.
var hashing = make(chan struct{}, 1)

func (c argonCost) derive(ctx context.Context, password string, salt []byte) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Otherwise the collector takes the hash's memory for live, and lets the heap grow to a multiple of it.
	defer runtime.GC()
	return argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.threads, 32), nil
}

// hashPassword returns a hash in the PHC string format.
func hashPassword(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", problem.New(problem.InvalidField, "A password has %d to %d characters.", MinPassword, maxPassword)
	}
	salt := []byte(rand.Text())
	key, err := cost.derive(ctx, password, salt)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", cost.memoryKiB, cost.passes, cost.threads, encode(salt), encode(key)), err
}

// checkPassword takes as long with no hash, so that its time doesn't tell who is an operator.
func checkPassword(ctx context.Context, password, hash string) (bool, error) {
	stored, salt, want := cost, []byte("no such operator"), []byte(nil)
	if fields := strings.Split(hash, "$"); len(fields) == 6 {
		if _, err := fmt.Sscanf(fields[3], costFormat, &stored.memoryKiB, &stored.passes, &stored.threads); err != nil {
			return false, err
		}
		salt, _ = base64.RawStdEncoding.DecodeString(fields[4])
		want, _ = base64.RawStdEncoding.DecodeString(fields[5])
	}
	got, err := stored.derive(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}
