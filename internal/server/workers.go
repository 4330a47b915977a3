package server

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"counterfoil/internal/analytics"
	"counterfoil/internal/bulk"
	"counterfoil/internal/experiment"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/retention"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
)

const (
	// jobTimeout limits all jobs except mails and webhooks, which have their own limits.
	jobTimeout = 40 * time.Second
	// rescueAfter is how long a job must have been running before River assumes that its worker died, and retries it. A
	// mail's own time limit applies if it is longer. River checks every 30 s, so a retry comes within 90 s unless the relay
	// is slow.
	rescueAfter = 45 * time.Second
	// stopTimeout is how long shutdown waits for running jobs. It lets a relay give its last reply, and ends before systemd
	// or Kubernetes would kill the process.
	stopTimeout = 25 * time.Second
)

// startWorkers starts the River client and the background loops, which run until ctx ends.
func (n *Node) startWorkers(ctx context.Context) (*river.Client[pgx.Tx], error) {
	dispatcher := dispatch.New(n.mailers...)
	go dispatcher.Run(ctx)
	go delivery.PublishRelayFaults(ctx, n.db, dispatcher)

	workers := river.NewWorkers()
	river.AddWorker(workers, delivery.NewWorker(n.db, n.recorder, n.config.ServerKeys, n.config.Composer(), dispatcher))
	river.AddWorker(workers, n.recorder.SweepWorker())
	river.AddWorker(workers, n.recorder.ReviewWorker())
	river.AddWorker(workers, n.recorder.EarlyReportWorker())
	river.AddWorker(workers, webhook.NewWorker(n.db, n.config.ServerKeys, n.config.webhookNetworks))
	river.AddWorker(workers, webhook.SweepWorker(n.db))
	river.AddWorker(workers, webhook.ReplayWorker(n.db))
	river.AddWorker(workers, verification.ExpiryWorker(n.db))
	river.AddWorker(workers, experiment.CountWorker(n.db))
	river.AddWorker(workers, retention.NewPruner(n.db, n.settings).Worker())
	river.AddWorker(workers, analytics.Worker(n.db))
	river.AddWorker(workers, bulk.New(n.db, n.services, n.reports).Worker())

	queues := delivery.Queues(dispatcher.Connections())
	queues[delivery.UpkeepQueue] = river.QueueConfig{MaxWorkers: 1}
	queues[webhook.SweepQueue] = river.QueueConfig{MaxWorkers: 1}
	queues[task.Queue] = river.QueueConfig{MaxWorkers: 2}
	queues[river.QueueDefault] = river.QueueConfig{MaxWorkers: 3}

	onlyWarnings := &slog.HandlerOptions{Level: max(n.config.LogLevel, slog.LevelWarn)}
	client, err := river.NewClient(riverpgxv5.New(n.db.JobPool()), &river.Config{
		Workers: workers,
		Queues:  queues,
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
		// Delete finished jobs soon. The ledger already records what happened, and old rows only slow the queue.
		CompletedJobRetentionPeriod: time.Minute,
		ReindexerIndexNames:         jobIndexes(),
		Logger:                      NewLogger(slog.NewJSONHandler(os.Stderr, onlyWarnings)),
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the workers: %w", err)
	}
	if err := postgres.RetryWhileFull(ctx, func() error { return client.Start(ctx) }); err != nil {
		return nil, fmt.Errorf("start the workers: %w", err)
	}
	go n.services.KeepReminding(ctx)
	go webhook.WorkQueues(ctx, n.db, client.Queues())
	return client, nil
}

// jobIndexes returns the indexes that River rebuilds each night: its own, without those that migration 28 drops.
func jobIndexes() []string {
	return slices.DeleteFunc(river.ReindexerIndexNamesDefault(), func(name string) bool {
		return name == "river_job_args_index" || name == "river_job_metadata_index"
	})
}

// every returns a job that runs once each period, and also at start. River restarts its schedules whenever the leader
// changes, so without that first run, frequent restarts could postpone a job forever.
func every(period time.Duration, job river.JobArgs) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(period), func() (river.JobArgs, *river.InsertOpts) {
		return job, &river.InsertOpts{MaxAttempts: 3}
	}, &river.PeriodicJobOpts{RunOnStart: true})
}
