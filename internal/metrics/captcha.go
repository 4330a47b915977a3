package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// CaptchaChecks stays at zero on a node that has no CAPTCHA.
var CaptchaChecks = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "counterfoil_captcha_checks_total",
	Help: "Checks of the CAPTCHA on the hosted signup form, by outcome.",
}, []string{"outcome"})
