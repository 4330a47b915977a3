// Package metrics holds a node's Prometheus series. No label comes from a person's input.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Requests has no label for the app, because it already has 15 series for each route and status.
var Requests = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name:    "counterfoil_request_duration_seconds",
	Help:    "HTTP requests, by route pattern.",
	Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
}, []string{"method", "route", "status"})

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
