package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// CaptchaChecks has series only on a node that has a CAPTCHA.
var CaptchaChecks = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "counterfoil_captcha_checks_total",
	Help: "Checks of the CAPTCHA on the hosted signup form, by outcome.",
}, []string{"outcome"})
