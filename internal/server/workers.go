package server

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"counterfoil/internal/analytics"
	"counterfoil/internal/experiment"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/retention"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
)

const (
	// jobTimeout is for all jobs but mails and webhooks, which have their own.
	jobTimeout = 40 * time.Second
	// rescueAfter, or a mail's own time limit, is when a dead worker's job is tried again. With the 30 s
	// between River's searches, that is within 90 s unless the relay is slow.
	rescueAfter = 45 * time.Second
	// stopTimeout lets a relay give its last reply, and ends before systemd's or Kubernetes' patience does.
	stopTimeout = 25 * time.Second
)

// startWorkers works jobs until ctx ends.
func (n *Node) startWorkers(ctx context.Context) (*river.Client[pgx.Tx], error) {
	dispatcher := dispatch.New(n.mailers...)
	go dispatcher.Run(ctx)
	go delivery.PublishRelayFaults(ctx, n.db, dispatcher)

	workers := river.NewWorkers()
	river.AddWorker(workers, delivery.NewWorker(n.db, n.recorder, n.config.ServerKeys, n.config.Composer(), dispatcher))
	river.AddWorker(workers, n.recorder.SweepWorker())
	river.AddWorker(workers, n.recorder.ReviewWorker())
	river.AddWorker(workers, webhook.NewWorker(n.db, n.config.ServerKeys, n.config.webhookNetworks))
	river.AddWorker(workers, webhook.SweepWorker(n.db))
	river.AddWorker(workers, verification.ExpiryWorker(n.db))
	river.AddWorker(workers, experiment.CountWorker(n.db))
	river.AddWorker(workers, retention.NewPruner(n.db, n.settings).Worker())
	river.AddWorker(workers, analytics.Worker(n.db))

	onlyWarnings := &slog.HandlerOptions{Level: max(n.config.LogLevel, slog.LevelWarn)}
	client, err := river.NewClient(riverpgxv5.New(n.db.JobPool()), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			// Three workers keep a connection busy: one sends, while the last records and the next is fetched.
			// The poll finds retries that fall due, and all jobs where PgBouncer rules out notifications.
			verification.MailQueue:     {MaxWorkers: 3*dispatcher.Connections() + 2*dispatch.Room, FetchPollInterval: 200 * time.Millisecond},
			delivery.BacklogQueue:      {MaxWorkers: 2 * dispatcher.Connections(), FetchPollInterval: 500 * time.Millisecond},
			verification.ReminderQueue: {MaxWorkers: dispatcher.Connections()},
			delivery.UpkeepQueue:       {MaxWorkers: 1},
			webhook.SweepQueue:         {MaxWorkers: 1},
			river.QueueDefault:         {MaxWorkers: 3},
		},
		PeriodicJobs: []*river.PeriodicJob{
			every(time.Hour, retention.Job{}),
			every(analytics.Period, analytics.Job{}),
			every(5*time.Minute, webhook.SweepJob{}),
			every(verification.ExpiryPeriod, verification.ExpiryJob{}),
			every(experiment.CountPeriod, experiment.CountJob{}),
			every(15*time.Second, delivery.SweepJob{}),
		},
		FetchCooldown:        postgres.JobCooldown,
		PollOnly:             n.db.Pooled(),
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: rescueAfter,
		SoftStopTimeout:      stopTimeout,
		// The ledger is the record, so a finished job is only weight.
		CompletedJobRetentionPeriod: time.Minute,
		Logger:                      NewLogger(slog.NewJSONHandler(os.Stderr, onlyWarnings)),
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the workers: %w", err)
	}
	if err := client.Start(ctx); err != nil {
		return nil, fmt.Errorf("start the workers: %w", err)
	}
	go n.services.KeepReminding(ctx)
	go webhook.WorkQueues(ctx, n.db, client.Queues())
	return client, nil
}

// every also runs at once, since River's schedules begin anew with each leader.
func every(period time.Duration, job river.JobArgs) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(period), func() (river.JobArgs, *river.InsertOpts) {
		return job, &river.InsertOpts{MaxAttempts: 3}
	}, &river.PeriodicJobOpts{RunOnStart: true})
}
