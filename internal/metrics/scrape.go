package metrics

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"counterfoil/internal/ledger"
)

// readTime is how long a scrape waits for the database. All reads run at once, so an outage delays a scrape by no more than this.
const readTime = 2 * time.Second

// The gauges that are read from the database.
var (
	databaseUp = newGauge("counterfoil_database_up", "1 if this node reaches the database and may write to it.")

	queuedMails = newGauge("counterfoil_queued_mails", "Mails that no relay has taken yet.")
	heldMails   = newGauge("counterfoil_held_mails",
		"Mails that a relay has refused in a row. They get another try once a relay takes a mail.")
	bulkMails  = newGauge("counterfoil_queued_bulk_mails", "Queued mails that leave only when no other mail waits.")
	oldestMail = newGauge("counterfoil_oldest_queued_mail_seconds", "Age of the oldest stuck mail, apart from bulk and greylisted mail.")

	pendingWebhooks = newGauge("counterfoil_pending_webhooks", "Events that an endpoint has not taken yet, and that will be tried again.")
	missedWebhooks  = newGauge("counterfoil_missed_webhooks", "Events that came while their endpoint was off, or ran out of attempts.")
	oldestWebhook   = newGauge("counterfoil_oldest_pending_webhook_seconds", "Age of the oldest pending event.")
)

func newGauge(name, help string) prometheus.Gauge {
	return promauto.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
}

// Queue summarizes the mails that are waiting to be sent, across all nodes.
type Queue struct {
	Mails int
	// Held counts the mails that a relay has refused in a row, and that get another try once a relay accepts a mail.
	Held int
	// Bulk counts the bulk mails, which Oldest leaves out.
	Bulk   int
	Oldest time.Duration
}

// Webhooks summarizes the undelivered webhook events of all endpoints.
type Webhooks struct {
	Pending, Missed int
	// Oldest is the age of the oldest pending event.
	Oldest time.Duration
}

// Sources are what each scrape reads.
type Sources struct {
	// CheckDatabase returns nil if the database can be written to.
	CheckDatabase func(context.Context) error
	Apps          func(context.Context) ([]ledger.App, error)
	Queue         func(context.Context) (Queue, error)
	Webhooks      func(context.Context) (Webhooks, error)
	// Surges says for each app whether its hosted signups are surging.
	Surges func(context.Context) (map[ledger.AppID]bool, error)
	// CaptchaOutcomes is empty on a node that has no CAPTCHA.
	CaptchaOutcomes []string
}

// Handler answers scrapes. It also answers while the database is away.
func Handler(sources Sources) http.Handler {
	exposition := promhttp.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		sources.readAll()
		exposition.ServeHTTP(w, request)
	})
}

func (s Sources) readAll() {
	ctx, cancel := context.WithTimeout(context.Background(), readTime)
	defer cancel()
	var reads sync.WaitGroup
	for what, read := range map[string]func(context.Context) error{
		"database": s.readDatabase,
		"apps":     s.readApps,
		"queue":    s.readQueue,
		"webhooks": s.readWebhooks,
		"surges":   s.readSurges,
	} {
		reads.Go(func() {
			if err := read(ctx); err != nil {
				slog.WarnContext(ctx, "some metrics could not be read", "metrics", what, "error", err)
			}
		})
	}
	reads.Wait()
}

func (s Sources) readDatabase(ctx context.Context) error {
	err := s.CheckDatabase(ctx)
	databaseUp.Set(oneIf(err == nil))
	return err
}

// readApps publishes the series of new apps. If the read fails, the apps that earlier scrapes found stay published.
func (s Sources) readApps(ctx context.Context) error {
	all, err := s.Apps(ctx)
	for _, app := range all {
		Of(app.ID).publish(app.Slug, s.CaptchaOutcomes)
	}
	return err
}

func (s Sources) readQueue(ctx context.Context) error {
	queue, err := s.Queue(ctx)
	set(queuedMails, float64(queue.Mails), err)
	set(heldMails, float64(queue.Held), err)
	set(bulkMails, float64(queue.Bulk), err)
	set(oldestMail, queue.Oldest.Seconds(), err)
	return err
}

func (s Sources) readWebhooks(ctx context.Context) error {
	webhooks, err := s.Webhooks(ctx)
	set(pendingWebhooks, float64(webhooks.Pending), err)
	set(missedWebhooks, float64(webhooks.Missed), err)
	set(oldestWebhook, webhooks.Oldest.Seconds(), err)
	return err
}

func (s Sources) readSurges(ctx context.Context) error {
	surges, err := s.Surges(ctx)
	for id := range surges {
		Of(id) // readApps may not have added this app yet
	}
	appsMutex.Lock()
	defer appsMutex.Unlock()
	for id, app := range apps {
		set(app.surge, oneIf(surges[id]), err)
	}
	return err
}

// set gives a gauge its value, or NaN if the read failed, so that a database outage doesn't look like an empty queue.
func set(gauge prometheus.Gauge, value float64, readErr error) {
	if readErr != nil {
		value = math.NaN()
	}
	gauge.Set(value)
}
