package crowd

import (
	"net/http"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

// siteWithUndelivered returns a site with no worker, whose endpoint has missed 2,500 events and has 2,500 more that wait for a retry.
func siteWithUndelivered(t *testing.T, url string) *Site {
	s := ParallelPlan(t)
	s.Start("--role=web")
	s.Command("webhooks", "add", url)
	s.DB.Exec(`INSERT INTO webhook_messages (id, endpoint_id, type, body, state, created_at)
		SELECT gen_random_uuid(), e.id, 'mail.failed', '{}', state, now() - interval '1 hour'
		FROM webhook_endpoints e, generate_series(1, 2500), unnest('{failed,pending}'::webhook_state[]) state`)
	s.DB.Exec(`INSERT INTO river_job (kind, args, queue, max_attempts, attempt, state, scheduled_at)
		SELECT 'deliver_webhook', jsonb_build_object('message_id', id), 'webhooks-' || endpoint_id,
			11, 5, 'retryable', now() + interval '1 hour'
		FROM webhook_messages WHERE state = 'pending'`)
	return s
}

const (
	replayIsQueued = "SELECT count(*) FROM river_job WHERE kind = 'replay_webhooks' AND finalized_at IS NULL"
	jobsAndEvents  = `SELECT count(*), count(DISTINCT args), max(attempt) < 5 FROM river_job
		WHERE kind = 'deliver_webhook' AND finalized_at IS NULL`
)

func TestANewEventGoesBeforeThoseOfAReplay(t *testing.T) {
	app := newReceiver(t)
	app.status.Store(http.StatusServiceUnavailable)
	s := siteWithUndelivered(t, app.URL)
	// While the queue is paused, the replay and the new event line up in it.
	s.DB.Exec("INSERT INTO river_queue (name, paused_at, updated_at) SELECT 'webhooks-' || id, now(), now() FROM webhook_endpoints")
	s.Operator("owner").Open("/admin/webhooks").Submit("/admin/webhooks/replay").Says(200, "queued again")
	worker := s.Another("--role=worker")
	s.DB.Await("0", replayIsQueued)
	s.DB.Expect("5000 5000 t", jobsAndEvents)
	eraseNew(s, 1)
	worker.Stop(syscall.SIGTERM)

	app.status.Store(http.StatusNoContent)
	s.DB.Exec("UPDATE river_queue SET paused_at = NULL")
	s.Another("--role=worker")

	s.DB.Await("delivered", "SELECT state FROM webhook_messages WHERE type = 'user.erased'")
	s.DB.Expect("t", `SELECT count(*) < 1000 FROM webhook_attempts WHERE created_at < (
		SELECT a.created_at FROM webhook_attempts a JOIN webhook_messages m ON m.id = a.message_id WHERE m.type = 'user.erased')`)
}

func TestAReplayAnswersFirstAndEndsThoughTheReceiverStillFails(t *testing.T) {
	app := newReceiver(t)
	app.status.Store(http.StatusServiceUnavailable)
	s := siteWithUndelivered(t, app.URL)

	s.Operator("owner").Open("/admin/webhooks").Submit("/admin/webhooks/replay").Says(200, "queued again")
	s.DB.Expect("pending 2500, failed 2500", messagesByState)
	s.Stop(syscall.SIGKILL)
	s.Start()

	s.DB.Await("0", replayIsQueued)
	s.DB.Expect("pending 5000", messagesByState)
	s.DB.Expect("5000 5000 t", jobsAndEvents)
}
