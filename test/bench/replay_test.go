//go:build bench

package bench

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var replayEvents = flag.Int("replay-events", 100_000, "how many missed events BenchmarkReplay replays")

const (
	maxReplayAnswer = time.Second
	maxNewEventWait = 5 * time.Second
)

// BenchmarkReplay presses "Replay all" on an endpoint with many missed events, and then causes one new event after another. It fails
// unless the press is answered at once and every new event arrives within 5 s. Run it with -benchtime=1x.
//
// It ends once every missed event is queued, and does not wait for all of them to be delivered.
func BenchmarkReplay(b *testing.B) {
	fmt.Printf("\n%-8s %10s %12s %11s %16s %18s %9s\n",
		"distance", "answer ms", "all queued s", "new events", "longest wait ms", "replayed a second", "RSS MiB")
	for _, roundTrip := range distances {
		b.Run(roundTrip.String(), func(b *testing.B) { timeReplay(b, roundTrip) })
	}
}

func timeReplay(b *testing.B, roundTrip time.Duration) {
	var replayed, fresh atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); bytes.Contains(body, []byte("user.erased")) {
			fresh.Add(1)
		} else {
			replayed.Add(1)
		}
	}))
	b.Cleanup(receiver.Close)
	db := OwnServer(b).Migrated(b)
	s := Plan(b, db, db.Distant(b, roundTrip).Variable())
	s.Command("webhooks", "add", receiver.URL)
	db.Exec(`INSERT INTO webhook_messages (id, endpoint_id, type, body, state, created_at)
		SELECT gen_random_uuid(), e.id, 'mail.failed', rpad('{}', 300), 'failed', now() - n * interval '1 s'
		FROM webhook_endpoints e, generate_series(1, $1::integer) n`, *replayEvents)
	db.Exec("ANALYZE webhook_messages")
	s.Start()
	page := s.Operator("owner").Open("/admin/webhooks")

	began := time.Now()
	page.Submit("/admin/webhooks/replay").Says(200, "queued again")
	answer := time.Since(began)

	var waits []time.Duration
	causeEvent := func() {
		user := fmt.Sprint("new", len(waits))
		s.Create(user, user+"@example.com").Want(201)
		caused := time.Now()
		s.Call("DELETE", "/v1/users/"+user, "").Want(204)
		Within(b, time.Minute, "a new event", func() bool { return int(fresh.Load()) > len(waits) })
		waits = append(waits, time.Since(caused))
	}
	Within(b, 2*time.Minute, "every missed event to be queued", func() bool {
		causeEvent()
		return db.Rows("SELECT EXISTS (SELECT FROM webhook_messages WHERE state = 'failed')") == "f"
	})
	queued := time.Since(began)
	for range 10 { // the backlog is now at its longest
		causeEvent()
	}

	longest, rate := slices.Max(waits), float64(replayed.Load())/time.Since(began).Seconds()
	fmt.Printf("%-8v %10d %12.1f %11d %16d %18.0f %9.1f\n",
		roundTrip, answer.Milliseconds(), queued.Seconds(), len(waits), longest.Milliseconds(), rate, s.PeakRSS())
	if answer > maxReplayAnswer {
		b.Errorf("the press was answered after %v, and the limit is %v", answer, maxReplayAnswer)
	}
	if longest > maxNewEventWait {
		b.Errorf("a new event waited %v, and the limit is %v", longest, maxNewEventWait)
	}
}
