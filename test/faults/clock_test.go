package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

// planWithClockAhead plans a site whose nodes' clock is ahead of the database's, or behind it if lead is negative.
// It does so by moving the database's clock: a node finds clock.now before PostgreSQL's own function, and so does River.
func planWithClockAhead(t *testing.T, lead time.Duration) *Site {
	s := Plan(t, NewDatabase(t))
	s.DB.Exec(fmt.Sprintf("CREATE FUNCTION clock.now() RETURNS timestamptz STABLE LANGUAGE sql AS $$SELECT pg_catalog.now() - interval '%.0f s'$$", lead.Seconds()))
	s.DB.Advance(-lead)
	return s
}

func TestMailAndItsRetryLeaveOnTimeWhenTheClocksDifferByAMinute(t *testing.T) {
	t.Parallel()
	for name, lead := range map[string]time.Duration{"the node is ahead": time.Minute, "the node is behind": -time.Minute} {
		t.Run(name, func(t *testing.T) {
			s := planWithClockAhead(t, lead)
			s.Start()
			var refused atomic.Bool
			s.Relay.Behave(Behaviour{Rcpt: func(string) error {
				if !refused.Swap(true) {
					return Reply(451, smtp.NoEnhancedCode, "Greylisted")
				}
				return nil
			}})

			s.Begin("1", ana)

			s.DB.Expect("t", "SELECT max(created_at) - min(created_at) BETWEEN '1 s' AND '30 s' FROM delivery_attempts")
			s.DB.Expect("t", "SELECT min(a.created_at) - min(o.created_at) < '30 s' FROM delivery_attempts a, outbox_events o")
			Lacks(t, s.Output(), "clock is")
			Contains(t, s.Try("", "doctor", "--resolver", Resolver(t, nil)).Stdout, "ok    clock")
		})
	}
}

func TestLargerClockDifferenceIsWarnedOf(t *testing.T) {
	t.Parallel()
	for warning, lead := range map[string]time.Duration{"clock is 5m0s ahead of": 5 * time.Minute, "clock is 5m0s behind": -5 * time.Minute} {
		t.Run(warning, func(t *testing.T) {
			s := planWithClockAhead(t, lead)
			s.Start()
			Contains(t, s.Try("", "doctor", "--resolver", Resolver(t, nil)).Stdout, "warn  clock", warning)
			Contains(t, s.Output(), warning)
		})
	}
}

func TestNodeWhoseClockIsAheadRescuesOnlyJobsThatAreStuck(t *testing.T) {
	s := planWithClockAhead(t, 5*time.Minute)
	app := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(app.Close)
	s.Start("--role=web")
	s.Command("webhooks", "add", app.URL)
	for _, user := range []string{"stuck", "busy"} {
		s.Create(user, user+"@example.com")
		s.Call("DELETE", "/v1/users/"+user, "").Want(204)
	}
	// Another node has just begun the second user's mail and webhook. The node that began the first user's died an hour ago.
	s.DB.Exec(`UPDATE river_job SET state = 'running', attempt = 1,
		attempted_at = clock.now() - CASE WHEN id <= 2 THEN interval '1 hour' ELSE interval '0' END`)

	s.Another("--role=worker")

	const rescued = "SELECT id, kind FROM river_job WHERE errors IS NOT NULL ORDER BY id"
	s.DB.Await("t", "SELECT EXISTS ("+rescued+")")
	s.DB.Expect("1 send_mail, 2 deliver_webhook", rescued)
}
