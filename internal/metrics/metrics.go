// Package metrics holds a node's Prometheus series. No label comes from a person's input.
package metrics

import (
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The series. Each counts what this node has committed.
var (
	Decisions = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_decisions_total",
		Help: "Send decisions. The reason is none when a mail was due.",
	}, []string{"decision", "reason"})
	Confirmations = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_confirmations_total",
		Help: "Attempts to confirm with a known link or a code.",
	}, []string{"method", "outcome"})
	Deliveries = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "counterfoil_deliveries_total",
		Help: "Delivery attempts and reports, by result.",
	}, []string{"result"})
	Requests = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "counterfoil_request_duration_seconds",
		Help:    "HTTP requests, by route pattern.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
	}, []string{"method", "route", "status"})
)

// WatchQueue reports the age of the oldest queued mail, read at each scrape. It is NaN while the
// database is unreachable, so that an outage doesn't look like an empty queue.
func WatchQueue(age func() (time.Duration, error)) {
	promauto.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "counterfoil_oldest_queued_mail_seconds",
		Help: "Age of the oldest mail that no relay has taken.",
	}, func() float64 {
		oldest, err := age()
		if err != nil {
			return math.NaN()
		}
		return oldest.Seconds()
	})
}
