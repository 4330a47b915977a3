package webhooks

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestRetryWaitsAsLongAsTheReceiverAsks(t *testing.T) {
	t.Parallel()
	const hoursUntilRetry = `SELECT round(extract(epoch FROM scheduled_at - now()) / 3600) FROM river_job
		WHERE kind = 'deliver_webhook' AND state = 'retryable'`
	for name, c := range map[string]struct{ header, wantHours string }{
		"seconds":  {"7200", "2"},
		"a date":   {time.Now().Add(3 * time.Hour).UTC().Format(http.TimeFormat), "3"},
		"too long": {"99999999999999999999", "4"},
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", c.header)
				w.WriteHeader(http.StatusTooManyRequests)
			}))
			t.Cleanup(app.Close)
			s.Command("webhooks", "add", app.URL)
			_, mail := s.Begin("1", "ana@example.com")
			s.Confirm(mail.Token()).Want(200)
			s.DB.Await("t", "SELECT count(*) > 0 FROM river_job WHERE kind = 'deliver_webhook' AND errors IS NOT NULL")
			s.DB.Expect(c.wantHours, hoursUntilRetry)
		})
	}
}
