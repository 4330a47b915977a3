package crowd

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// receiver is an app's endpoint. It answers with its status, or never while that is 0.
type receiver struct {
	*httptest.Server
	status atomic.Int32
	posts  atomic.Int32
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{}
	r.status.Store(http.StatusNoContent)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		r.posts.Add(1)
		if status := r.status.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		select {
		case <-request.Context().Done():
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(r.Close)
	return r
}

// eraseNew causes one event for each of n new users.
func eraseNew(s *Site, n int) {
	for i := range n {
		s.Create(fmt.Sprint("erased", i), "erased@example.com")
		s.Call("DELETE", fmt.Sprint("/v1/users/erased", i), "").Want(204)
	}
}

func metric(t *testing.T, address, name string) float64 {
	t.Helper()
	page := NewAPI(t, "http://"+address, "").Read("/metrics").Body
	line := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(page)
	if line == nil {
		t.Fatalf("there is no series %s", name)
	}
	return Must(strconv.ParseFloat(line[1], 64))(t)
}

const messagesByState = "SELECT state, count(*) FROM webhook_messages GROUP BY 1 ORDER BY 1"

func TestAHangingReceiverStallsOnlyItself(t *testing.T) {
	metrics := FreeAddress(t)
	s, hanging, healthy := newSite(t, "COUNTERFOIL_METRICS_LISTEN="+metrics), newReceiver(t), newReceiver(t)
	hanging.status.Store(0)
	s.Command("webhooks", "add", hanging.URL)
	s.Command("webhooks", "add", healthy.URL)

	// In one queue, these would take over two minutes.
	eraseNew(s, 100)

	s.DB.Await("pending 100, delivered 100", messagesByState)
	Equal(t, "events at the healthy endpoint", healthy.posts.Load(), 100)
	s.DB.Advance(time.Hour)
	Equal(t, "pending events", metric(t, metrics, "counterfoil_pending_webhooks"), 100)
	Equal(t, "the oldest is over an hour old", metric(t, metrics, "counterfoil_oldest_pending_webhook_seconds") > 3600, true)

	s.Command("webhooks", "remove", hanging.URL, "--discard")
	Equal(t, "the oldest of none", metric(t, metrics, "counterfoil_oldest_pending_webhook_seconds"), 0)
	s.DB.Await("0", "SELECT count(*) FROM river_job WHERE kind = 'deliver_webhook' AND finalized_at IS NULL")
}

func TestWhatAnEndpointMissedIsKeptAndReplayedInOnePress(t *testing.T) {
	metrics := FreeAddress(t)
	s, app, other := newSite(t, "COUNTERFOIL_METRICS_LISTEN="+metrics), newReceiver(t), newReceiver(t)
	app.status.Store(http.StatusGone)
	s.Command("webhooks", "add", app.URL)
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token())
	s.DB.Await("failed 1", messagesByState)

	_, mail = s.Begin("2", bo)
	s.Confirm(mail.Token())
	eraseNew(s, 1)
	s.DB.Expect("verification.verified, verification.verified, user.erased", "SELECT type FROM webhook_messages ORDER BY created_at")
	// More than one step of a replay takes.
	s.DB.Exec(`INSERT INTO webhook_messages SELECT gen_random_uuid(), endpoint_id, user_id, type, body, state, created_at
		FROM webhook_messages, generate_series(1, 5100) WHERE type = 'user.erased'`)
	Equal(t, "missed events", metric(t, metrics, "counterfoil_missed_webhooks"), 5103)
	s.Command("webhooks", "add", other.URL)

	owner := s.Operator("owner")
	off := owner.Open("/admin/webhooks").Says(200, "5103 missed")
	owner.Do("POST", "/admin/webhooks/replay", keyed("endpoint", app.URL)).Says(409, "is off")
	owner.Do("POST", "/admin/webhooks/messages/"+s.DB.Rows("SELECT id FROM webhook_messages LIMIT 1")+"/replay", keyed()).Says(409, "is off")
	app.status.Store(http.StatusNoContent)
	on := off.Submit("/enable", "reason", "mended")
	AtOnce(2, func(int) Page { return on.Submit("/admin/webhooks/replay").Says(200, "queued again") })

	s.DB.Await("delivered 5103", messagesByState)
	s.DB.Await("0", "SELECT count(*) FROM river_job WHERE kind = 'deliver_webhook' AND finalized_at IS NULL")
	Equal(t, "posts, with the one that got 410", app.posts.Load(), 5104)
	Equal(t, "posts to the other endpoint", other.posts.Load(), 0)
	s.DB.Expect("1", "SELECT count(*) FROM audit_log WHERE action = 'webhook_replay'")
	Lacks(t, owner.Open("/admin/webhooks").Text(), "missed")
}

func TestReplayOfAPendingEventLeavesItOneJob(t *testing.T) {
	s, app := newSite(t), newReceiver(t)
	app.status.Store(http.StatusInternalServerError)
	s.Command("webhooks", "add", app.URL)
	eraseNew(s, 1)
	owner := s.Operator("owner")
	for range 3 {
		owner.Open("/admin/webhooks").Submit(s.DB.Rows("SELECT id FROM webhook_messages")+"/replay").Says(200, "queued again")
	}
	// A job that was running takes a moment to end.
	s.DB.Await("1", "SELECT count(*) FROM river_job WHERE kind = 'deliver_webhook' AND finalized_at IS NULL")
}

func TestAnEventThatHasLostItsJobIsStillDelivered(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(*Site){
		"by the sweep": func(s *Site) {
			s.Stop(syscall.SIGTERM)
			s.Start()
		},
		"by a replay": func(s *Site) { s.Operator("owner").Open("/admin/webhooks").Submit("/admin/webhooks/replay") },
	} {
		t.Run(name, func(t *testing.T) {
			s, app := newSite(t), newReceiver(t)
			app.status.Store(http.StatusInternalServerError)
			s.Command("webhooks", "add", app.URL)
			// A node sweeps once as it starts, and that must not be what mends it.
			s.DB.Await("completed", "SELECT DISTINCT state FROM river_job WHERE kind = 'sweep_webhooks'")
			eraseNew(s, 1)
			// As after a worker's death in the last attempt.
			s.DB.Await("discarded", `UPDATE river_job SET state = 'discarded', finalized_at = now()
				WHERE kind = 'deliver_webhook' AND attempt > 0 AND state <> 'running' RETURNING state`)
			app.status.Store(http.StatusNoContent)

			mend(s)

			s.DB.Await("delivered 1", messagesByState)
		})
	}
}

// No event happens here, so nothing connects to these URLs.
func TestAddingAnEndpointWarnsOfAURLThatIsNeverReached(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_WEBHOOK_NETWORKS=127.0.0.2/32")
	for _, url := range []string{"http://127.0.0.1:1/a", "http://localhost:1/a", "http://[::1]:1/a"} {
		ran := s.Try("", "webhooks", "add", url)
		Equal(t, "the status", ran.Status, 0)
		Equal(t, "the secret is printed alone", regexp.MustCompile(`^whsec_\S+\n$`).MatchString(ran.Stdout), true)
		Contains(t, ran.Stderr, "COUNTERFOIL_WEBHOOK_NETWORKS")
	}
	Contains(t, s.Try("", "webhooks", "add", "http://127.0.0.2:99999/a").Stderr, "a port is")
	Equal(t, "the warning of a listed network", s.Try("", "webhooks", "add", "http://127.0.0.2:1/a").Stderr, "")

	page := s.Operator("owner").Open("/admin/webhooks")
	page.Submit("/admin/webhooks", "url", "http://127.0.0.1:1/b").Says(200, "whsec_", "No event will reach")
	Lacks(t, page.Submit("/admin/webhooks", "url", "http://127.0.0.2:1/b").Text(), "No event will reach")
}
