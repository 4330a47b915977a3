package verification

import (
	"strings"

	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const (
	maxKey    = 255
	maxUserID = 255
	maxState  = 1024
	maxTag    = 40
)

// RequireKey refuses a missing or malformed idempotency key.
func RequireKey(key string) error {
	if key == "" {
		return problem.New(problem.KeyRequired, "This request needs a key, in the header Idempotency-Key or X-Request-Key.")
	}
	return checkKey(key)
}

// checkKey refuses a malformed idempotency key, but not a missing one.
func checkKey(key string) error {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if len(key) > maxKey || strings.ContainsFunc(key, unprintable) {
		return problem.New(problem.InvalidKey, "A key has 1 to %d printable ASCII characters.", maxKey)
	}
	return nil
}

// CheckUserID refuses what can't be an app's id for a user.
func CheckUserID(id string) error {
	if id == "" || !text.Plain(id, maxUserID) {
		return problem.New(problem.InvalidUserID, "user_id must be an integer, or 1 to %d characters with no controls.", maxUserID)
	}
	return nil
}

// CheckState refuses a state that couldn't go back to the app unchanged.
func CheckState(state string) error {
	if !text.Plain(state, maxState) {
		return problem.New(problem.InvalidField, "state has at most %d characters, and no controls.", maxState)
	}
	return nil
}

// parseTag refuses an address, since the counts are kept for good and no erasure reaches them.
func parseTag(typed string) (string, error) {
	tag := norm.NFC.String(text.Trim(typed))
	switch {
	case !text.Plain(tag, maxTag):
		return "", problem.New(problem.InvalidField, "tag has at most %d characters, and no controls.", maxTag)
	case len(address.FindAll(tag)) > 0:
		return "", problem.New(problem.InvalidField, "tag is kept for good, and so may not hold an email address.")
	}
	return tag, nil
}
