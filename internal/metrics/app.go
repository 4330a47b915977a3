package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"counterfoil/internal/ledger"
)

const (
	// Accepted is the result of a delivery attempt in which the relay took the mail.
	Accepted = "accepted"
	// noReason is the reason of a decision to send.
	noReason = "none"
)

// App holds the series of one app. The code that counts knows only the app's id. A scrape reads the slug and adds it as
// the label "app", so counting never needs the database.
type App struct {
	decisions, confirmations, deliveries, captchaChecks *prometheus.CounterVec

	timeToRelay prometheus.Histogram
	surge       prometheus.Gauge
	published   sync.Once
}

var (
	appsMutex sync.Mutex
	apps      = map[ledger.AppID]*App{}
)

// Of returns an app's series.
func Of(id ledger.AppID) *App {
	appsMutex.Lock()
	defer appsMutex.Unlock()
	if apps[id] == nil {
		apps[id] = newApp()
	}
	return apps[id]
}

func newApp() *App {
	return &App{
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "counterfoil_decisions_total",
			Help: "Send decisions. The reason is none when a mail was due.",
		}, []string{"decision", "reason", "purpose"}),
		confirmations: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "counterfoil_confirmations_total",
			Help: "Attempts to confirm with a known link or a code.",
		}, []string{"method", "outcome", "purpose"}),
		deliveries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "counterfoil_deliveries_total",
			Help: "Delivery attempts and reports, by result.",
		}, []string{"result", "purpose"}),
		captchaChecks: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "counterfoil_captcha_checks_total",
			Help: "Checks of the CAPTCHA on the hosted signup form, by outcome.",
		}, []string{"outcome"}),
		timeToRelay: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "counterfoil_request_to_relay_seconds",
			Help:    "Time from a request until a relay took its mail, apart from bulk mail.",
			Buckets: []float64{.05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800},
		}),
		surge: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "counterfoil_signup_surge",
			Help: "1 while an app has many hosted signups and few of them verify.",
		}),
	}
}

// CountDecision counts a committed receipt.
func (a *App) CountDecision(receipt ledger.Receipt, purpose ledger.Purpose) {
	reason := noReason
	if receipt.Reason != nil {
		reason = string(*receipt.Reason)
	}
	a.decisions.WithLabelValues(string(receipt.Decision), reason, string(purpose)).Inc()
}

// CountConfirmation counts an attempt to confirm.
func (a *App) CountConfirmation(method ledger.Method, outcome ledger.Outcome, purpose ledger.Purpose) {
	a.confirmations.WithLabelValues(string(method), string(outcome), string(purpose)).Inc()
}

// CountDelivery counts an attempt or a report. The result is Accepted, a ledger.FailureReason or a ledger.ReportKind.
func (a *App) CountDelivery(result string, purpose ledger.Purpose) {
	a.deliveries.WithLabelValues(result, string(purpose)).Inc()
}

// CountCaptchaCheck counts a check of the CAPTCHA.
func (a *App) CountCaptchaCheck(outcome string) { a.captchaChecks.WithLabelValues(outcome).Inc() }

// ObserveTimeToRelay records how long a mail waited until a relay took it. Bulk mail is left out, since it is meant to wait.
func (a *App) ObserveTimeToRelay(mail ledger.Mail, acceptedAt time.Time) {
	if mail.Class != ledger.MailClassBulk {
		a.timeToRelay.Observe(max(acceptedAt.Sub(mail.CreatedAt), 0).Seconds())
	}
}

// publish makes the app's series part of every scrape. A slug never changes, so only the first call does anything.
func (a *App) publish(slug string, captchaOutcomes []string) {
	a.published.Do(func() {
		for _, purpose := range ledger.Purposes {
			a.createAtZero(string(purpose))
		}
		for _, outcome := range captchaOutcomes {
			a.captchaChecks.WithLabelValues(outcome)
		}
		labelled := prometheus.WrapRegistererWith(prometheus.Labels{"app": slug}, prometheus.DefaultRegisterer)
		labelled.MustRegister(a.decisions, a.confirmations, a.deliveries, a.captchaChecks, a.timeToRelay, a.surge)
	})
}

// createAtZero creates every counter of a purpose. Prometheus sees no increase in a series that first appears with a nonzero
// value, so an alert would miss the first failure. Only combinations of labels that can occur are created, because each
// costs up to 500 series: one for each purpose of each app.
func (a *App) createAtZero(purpose string) {
	a.decisions.WithLabelValues(string(ledger.DecisionSent), noReason, purpose)
	for _, reason := range ledger.Reasons {
		a.decisions.WithLabelValues(string(ledger.DecisionSuppressed), string(reason), purpose)
	}

	for _, outcome := range []ledger.Outcome{
		ledger.OutcomeConfirmed, ledger.OutcomeTokenUsed, ledger.OutcomeTokenExpired, ledger.OutcomeTokenRevoked,
	} {
		a.confirmations.WithLabelValues(string(ledger.MethodLink), string(outcome), purpose)
		a.confirmations.WithLabelValues(string(ledger.MethodCode), string(outcome), purpose)
	}
	a.confirmations.WithLabelValues(string(ledger.MethodCode), string(ledger.OutcomeWrongCode), purpose)
	a.confirmations.WithLabelValues(string(ledger.MethodCode), string(ledger.OutcomeCodeLocked), purpose)

	a.deliveries.WithLabelValues(Accepted, purpose)
	for _, kind := range ledger.ReportKinds {
		a.deliveries.WithLabelValues(string(kind), purpose)
	}
	for _, reason := range ledger.FailureReasons {
		// A mail whose token is dead ends without an attempt.
		if reason != ledger.FailureLinkExpired && reason != ledger.FailureTokenDead {
			a.deliveries.WithLabelValues(string(reason), purpose)
		}
	}
}
