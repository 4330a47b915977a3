// Package crowd holds that no visitor, tab, user or receiver can starve the rest. Its tests stall one kind
// of work with a lock or a silent socket, and then see that other work still ends well. None is timed.
package crowd

import (
	"crypto/rand"
	"net/url"
	"sync"
	"testing"

	. "counterfoil/test/bed"
)

const (
	ana = "ana@example.com"
	bo  = "bo@example.com"
)

func TestMain(m *testing.M) { Main(m) }

func newSite(t *testing.T, variables ...string) *Site {
	t.Helper()
	t.Parallel()
	return NewSite(t, variables...)
}

// keyed is a form with a new idempotency key, and with these pairs of name and value.
func keyed(pairs ...string) url.Values {
	form := url.Values{"request_key": {rand.Text()}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

// meanwhile starts n calls. Its result waits for them, and so does the test's end.
func meanwhile(t *testing.T, n int, call func(i int) Response) (answers func() []Response) {
	answers = sync.OnceValue(func() []Response { return AtOnce(n, call) })
	go answers()
	t.Cleanup(func() { answers() })
	return answers
}

// strangerVerifies takes somebody else through the hosted pages.
func strangerVerifies(s *Site) {
	stranger := s.Visitor()
	stranger.SignUp(bo).Says(200, "Check your inbox")
	stranger.Follow(s.Relay.Await(bo, 1)).Says(200, "all set")
}
