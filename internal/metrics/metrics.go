// Package metrics holds a node's Prometheus series. No label comes from a person's input.
package metrics

import (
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

var breakers = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "counterfoil_relay_breaker_open",
	Help: "1 while this node gives a relay no mail, because it is away or refuses us.",
}, []string{"relay"})

// SetBreaker says whether a relay's breaker is open.
func SetBreaker(relay string, isOpen bool) {
	value := 0.0
	if isOpen {
		value = 1
	}
	breakers.WithLabelValues(relay).Set(value)
}
