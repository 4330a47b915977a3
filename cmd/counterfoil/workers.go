package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"counterfoil/internal/delivery"
	"counterfoil/internal/postgres"
	"counterfoil/internal/retention"
	"counterfoil/internal/tally"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
)

const (
	// jobTimeout covers a connection and the wait for a relay's last reply.
	jobTimeout = 40 * time.Second
	// rescueAfter, River's 30 s between searches for dead jobs, and a retry stay under 90 s together.
	rescueAfter = 45 * time.Second
	// stopTimeout lets a relay give its last reply, and ends before systemd's or Kubernetes' patience does.
	stopTimeout = 25 * time.Second
)

// startWorkers works jobs until ctx ends.
func (n *node) startWorkers(ctx context.Context) (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, &delivery.Worker{Ledger: n.ledger, Keys: n.keys, Composer: n.composer, Mailer: n.mailer})
	river.AddWorker(workers, webhook.NewWorker(n.db, n.keys, n.webhookNetworks))
	river.AddWorker(workers, retention.Pruner{DB: n.db, Settings: n.service.Settings}.Worker())
	river.AddWorker(workers, tally.FoldWorker(n.db))

	client, err := river.NewClient(riverpgxv5.New(n.db.Pool), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			// The poll finds retries that fall due, and all jobs where PgBouncer rules out notifications.
			verification.MailQueue: {MaxWorkers: n.relay.Senders(), FetchPollInterval: 200 * time.Millisecond},
			webhook.Queue:          {MaxWorkers: 10},
			river.QueueDefault:     {MaxWorkers: 2},
		},
		PeriodicJobs:  []*river.PeriodicJob{every(time.Hour, retention.Job{}), every(time.Minute, tally.FoldJob{})},
		FetchCooldown: postgres.JobCooldown, PollOnly: n.database.pooled,
		JobTimeout: jobTimeout, RescueStuckJobsAfter: rescueAfter, SoftStopTimeout: stopTimeout,
		// The ledger is the record, so a finished job is only weight.
		CompletedJobRetentionPeriod: time.Minute,
		Logger:                      slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: max(n.logLevel, slog.LevelWarn)})),
	})
	if err != nil {
		return nil, err
	}
	return client, client.Start(ctx)
}

// every also runs at once, since River's schedules begin anew with each leader.
func every(period time.Duration, job river.JobArgs) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(period), func() (river.JobArgs, *river.InsertOpts) {
		return job, &river.InsertOpts{MaxAttempts: 3}
	}, &river.PeriodicJobOpts{RunOnStart: true})
}
