package delivery

// River takes a job that outlasts its timeout for the job of a crashed worker, and runs it again. A relay may take ten minutes
// to answer, but a crashed worker's mail must not wait that long. So a mail job holds a short lease, which its worker renews
// while it talks to the relay. The time of the last renewal is stored as the job's output.

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"counterfoil/internal/batch"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
)

const (
	// leaseTime covers the wait for a send slot, and leaves room for one renewal to fail.
	leaseTime = dispatch.MaxWait + 2*renewEvery + batch.TimeLimit
	// renewEvery is much longer than a usual attempt, so most jobs never renew their lease.
	renewEvery = 15 * time.Second
)

// Timeout limits how long a job may run. River asks when it starts the job, and again whenever it looks for the jobs of
// crashed workers. A job whose lease has run out gets a timeout that has already passed, so River runs that job again.
func (w *Worker) Timeout(job *mailJob) time.Duration {
	limit := w.db.JobTimeout(leaseTime)
	if time.Since(lastRenewal(job)) >= limit {
		return limit
	}
	attempt := w.attemptFor(job)
	return limit + attempt.Limit + attempt.FinalReplyLimit
}

// lastRenewal returns when the job was started or last renewed its lease, by the database's clock.
func lastRenewal(job *mailJob) time.Time {
	var renewedAt time.Time
	if err := json.Unmarshal(job.Output(), &renewedAt); err != nil || renewedAt.Before(*job.AttemptedAt) {
		return *job.AttemptedAt // this run of the job has not renewed its lease
	}
	return renewedAt
}

// attemptFor returns the time limits for a job's attempt.
func (w *Worker) attemptFor(job *mailJob) mailer.Attempt {
	attempt := mailer.NewAttempt(job.Args.Timeouts, w.dispatcher.HasFallback())
	attempt.FinalReplyLimit = mailer.StandardFinalReplyLimit
	return attempt
}

// lease is a worker's hold on a running job.
type lease struct {
	db     *postgres.DB
	jobID  int64
	expiry *time.Timer
}

// withLease calls work with a context that is cancelled when the lease runs out.
func (w *Worker) withLease(ctx context.Context, job *mailJob, work func(context.Context, *lease) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &lease{db: w.db, jobID: job.ID, expiry: time.AfterFunc(leaseTime, cancel)}
	defer l.expiry.Stop()
	return work(ctx, l)
}

// startRenewing renews the lease until stop is called or ctx ends. Most attempts end before the first renewal, so no goroutine
// is started until then.
func (l *lease) startRenewing(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	first := time.AfterFunc(renewEvery, func() { l.keepRenewing(ctx) })
	return func() {
		first.Stop()
		cancel()
	}
}

// keepRenewing renews the lease now, and then regularly until ctx ends. The worker keeps the lease even if a renewal cannot
// be stored, because to hang up on the relay would make a second copy certain.
func (l *lease) keepRenewing(ctx context.Context) {
	for ctx.Err() == nil {
		l.expiry.Reset(leaseTime)
		if err := l.storeRenewal(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "a mail job's lease was not renewed", "job_id", l.jobID, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(renewEvery):
		}
	}
}

func (l *lease) storeRenewal(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, batch.TimeLimit)
	defer cancel()
	_, err := l.db.Jobs.JobUpdate(ctx, l.jobID, &river.JobUpdateParams{Output: time.Now().Add(-l.db.ClockSkew())})
	return err
}
