// Package metrics holds a node's Prometheus series. No label comes from a person's input.
package metrics

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"counterfoil/internal/ledger"
)

// The series. Each counts what this node has committed.
var (
	Decisions = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_decisions_total",
		Help: "Send decisions. The reason is none when a mail was due.",
	}, []string{"decision", "reason", "purpose"})
	Confirmations = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_confirmations_total",
		Help: "Attempts to confirm with a known link or a code.",
	}, []string{"method", "outcome", "purpose"})
	Deliveries = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_deliveries_total",
		Help: "Delivery attempts and reports, by result.",
	}, []string{"result", "purpose"})
	Requests = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "counterfoil_request_duration_seconds",
		Help:    "HTTP requests, by route pattern.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
	}, []string{"method", "route", "status"})
)

var breakers = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "counterfoil_relay_breaker_open",
	Help: "1 while this node gives a relay no mail, because it is away or refuses us.",
}, []string{"relay"})

// SetBreaker sets the gauge that shows whether a relay's circuit breaker is open on this node.
func SetBreaker(relay string, isOpen bool) { breakers.WithLabelValues(relay).Set(oneIf(isOpen)) }

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// readTime is how long a scrape waits for the database.
const readTime = time.Second

// Queue summarizes the mails that are waiting to be sent, across all nodes.
type Queue struct {
	Mails int
	// Held counts the mails that a relay has refused in a row, and that get another try once a relay accepts a mail.
	Held int
	// Bulk counts the bulk mails, which Oldest leaves out.
	Bulk   int
	Oldest time.Duration
}

// WatchQueue registers the gauges for the mail queue. They call read at each scrape.
func WatchQueue(read func(context.Context) (Queue, error)) {
	prometheus.MustRegister(collector[Queue]{read: read, gauges: []gauge[Queue]{
		{"counterfoil_queued_mails", "Mails that no relay has taken yet.",
			func(q Queue) float64 { return float64(q.Mails) }},
		{"counterfoil_held_mails", "Mails that a relay has refused in a row. They get another try once a relay takes a mail.",
			func(q Queue) float64 { return float64(q.Held) }},
		{"counterfoil_queued_bulk_mails", "Queued mails that leave only when no other mail waits.",
			func(q Queue) float64 { return float64(q.Bulk) }},
		{"counterfoil_oldest_queued_mail_seconds", "Age of the oldest stuck mail, apart from bulk and greylisted mail.",
			func(q Queue) float64 { return q.Oldest.Seconds() }},
	}})
	// Create each series at zero now. Prometheus sees no increase in a series that first appears with a nonzero value, so an
	// alert would miss the first failures.
	for _, purpose := range ledger.Purposes {
		Deliveries.WithLabelValues("accepted", string(purpose))
		for _, reason := range ledger.FailureReasons {
			Deliveries.WithLabelValues(string(reason), string(purpose))
		}
	}
}

// Webhooks summarizes the undelivered webhook events of all endpoints.
type Webhooks struct {
	Pending, Missed int
	// Oldest is the age of the oldest pending event.
	Oldest time.Duration
}

// WatchWebhooks registers the gauges for undelivered webhook events. They call read at each scrape.
func WatchWebhooks(read func(context.Context) (Webhooks, error)) {
	prometheus.MustRegister(collector[Webhooks]{read: read, gauges: []gauge[Webhooks]{
		{"counterfoil_pending_webhooks", "Events that an endpoint has not taken yet, and that will be tried again.",
			func(w Webhooks) float64 { return float64(w.Pending) }},
		{"counterfoil_missed_webhooks", "Events that came while their endpoint was off, or ran out of attempts.",
			func(w Webhooks) float64 { return float64(w.Missed) }},
		{"counterfoil_oldest_pending_webhook_seconds", "Age of the oldest pending event.",
			func(w Webhooks) float64 { return w.Oldest.Seconds() }},
	}})
}

// WatchSurges registers the gauge for surges of hosted signups. It calls read at each scrape, which says for each app's slug
// whether the app has a surge.
func WatchSurges(read func(context.Context) (map[string]bool, error)) {
	// The label is not named "app", because many scrape jobs give that label to every series of a target.
	description := prometheus.NewDesc(
		"counterfoil_signup_surge", "1 while an app has many hosted signups and few of them verify.", []string{"app_slug"}, nil,
	)
	prometheus.MustRegister(surgeCollector{read: read, description: description})
}

// surgeCollector reports one series for each app. If the read fails, it reports none, because the apps are then unknown.
type surgeCollector struct {
	read        func(context.Context) (map[string]bool, error)
	description *prometheus.Desc
}

func (c surgeCollector) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- c.description }

func (c surgeCollector) Collect(series chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTime)
	defer cancel()
	surges, err := c.read(ctx)
	if err != nil {
		slog.WarnContext(ctx, "the gauge of signup surges could not be read", "error", err)
		return
	}
	for slug, isSurge := range surges {
		series <- prometheus.MustNewConstMetric(c.description, prometheus.GaugeValue, oneIf(isSurge), slug)
	}
}

// collector reports several gauges from one call of read. If the read fails, they are all NaN, so that a database outage
// doesn't look like an empty queue.
type collector[Reading any] struct {
	read   func(context.Context) (Reading, error)
	gauges []gauge[Reading]
}

type gauge[Reading any] struct {
	name, help string
	value      func(Reading) float64
}

func (g gauge[Reading]) description() *prometheus.Desc {
	return prometheus.NewDesc(g.name, g.help, nil, nil)
}

func (c collector[Reading]) Describe(descriptions chan<- *prometheus.Desc) {
	for _, g := range c.gauges {
		descriptions <- g.description()
	}
}

func (c collector[Reading]) Collect(series chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTime)
	defer cancel()
	reading, err := c.read(ctx)
	for _, g := range c.gauges {
		value := g.value(reading)
		if err != nil {
			value = math.NaN()
		}
		series <- prometheus.MustNewConstMetric(g.description(), prometheus.GaugeValue, value)
	}
}
