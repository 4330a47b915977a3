package delivery

import (
	"context"
	"errors"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// oldQueue is several retries: one greylisted mail shouldn't raise an alarm at once.
	oldQueue = 2 * time.Minute
	// A domain is failing when at least this many, and half, of its recent mails are.
	leastFailing = 3
)

// Health is what operators should be warned of. Its zero value is healthy.
type Health struct {
	// QueueAge is set when the oldest queued mail is old.
	QueueAge       time.Duration
	Refusal        *queries.RelayRefusalRow
	FailingDomains []queries.RecentDeliveryByDomainRow
}

// CheckHealth reads a bounded number of rows, so every console page can ask.
func CheckHealth(ctx context.Context, db *postgres.DB) (health Health, err error) {
	age, ageErr := db.Reports.QueueAge(ctx)
	if age > oldQueue {
		health.QueueAge = age
	}
	health.Refusal, err = postgres.Optional(db.Reports.RelayRefusal(ctx))
	domains, domainsErr := db.Reports.RecentDeliveryByDomain(ctx)
	for _, domain := range domains {
		if domain.Failing >= leastFailing && 2*domain.Failing >= domain.Mails {
			health.FailingDomains = append(health.FailingDomains, domain)
		}
	}
	return health, errors.Join(ageErr, err, domainsErr)
}
