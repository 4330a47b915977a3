// Package test runs the built binary from outside. Each test asserts on the ledger first and the inbox second.
package test

import (
	"crypto/rand"
	"net/url"
	"testing"

	. "counterfoil/test/bed"
)

const (
	ana        = "ana@example.com"
	createPath = "/v1/email-verifications"
	resendPath = "/verification-email/resend"
)

func TestMain(m *testing.M) { Main(m) }

// newSite also makes the test parallel: each has a database, a relay and a node of its own.
func newSite(t *testing.T, variables ...string) *Site {
	t.Helper()
	t.Parallel()
	return NewSite(t, variables...)
}

// keyed is a form with a new idempotency key.
func keyed() url.Values { return url.Values{"request_key": {rand.Text()}} }

// planSite is newSite with no node started.
func planSite(t *testing.T) *Site {
	t.Helper()
	t.Parallel()
	return Plan(t, NewDatabase(t))
}
