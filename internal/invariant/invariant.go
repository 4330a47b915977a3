// Package invariant checks a live database against the promises. It only reads.
package invariant

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// Most is how many rows one finding names.
const Most = 100

// Finding is one promise, with the rows that break it, if any.
type Finding struct {
	Promise string
	// Table holds the rows, whose ids are in Broken.
	Table  string
	Broken []uuid.UUID
}

// Check reads one snapshot, so traffic meanwhile causes no false alarm.
func Check(ctx context.Context, db *postgres.DB) (findings []Finding, err error) {
	err = pgx.BeginTxFunc(ctx, db.Pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		q := queries.New(tx)
		cooldowns, cooldownsErr := shortestCooldowns(ctx, settings.NewStore(db), q)
		withJobs, jobsErr := mailsWithJobs(ctx, db, tx)
		if err := errors.Join(cooldownsErr, jobsErr); err != nil {
			return err
		}
		var errs []error
		note := func(promise, table string) func([]uuid.UUID, error) {
			return func(broken []uuid.UUID, err error) {
				findings, errs = append(findings, Finding{promise, table, broken}), append(errs, err)
			}
		}
		note("each key has one answer, and it is its receipt", "verification_commands")(q.BrokenKeys(ctx, Most))
		note("no cooldown has two mails", "verification_resend_receipts")(q.BrokenCooldowns(ctx, cooldowns, Most))
		note("each command has a receipt, and agrees with its mail", "verification_commands")(q.BrokenCommands(ctx, Most))
		note("each mail has a receipt", "outbox_events")(q.BrokenMails(ctx, Most))
		note("each token has at most one winner, and agrees with its verification", "verifications")(q.BrokenWinners(ctx, Most))
		note("each queued mail has a job to send it", "outbox_events")(q.QueuedMailsExcept(ctx, Most, withJobs))
		return errors.Join(errs...)
	})
	return findings, err
}

// shortestCooldowns are in seconds, from version 1 on.
func shortestCooldowns(ctx context.Context, store *settings.Store, q *queries.Queries) (seconds []float64, err error) {
	newest, err := q.SettingsNewestVersion(ctx)
	for version := 1; version <= newest; version++ {
		s, err := store.Version(ctx, q, version)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, slices.Min(s.Cooldowns).Seconds())
	}
	return seconds, err
}

func mailsWithJobs(ctx context.Context, db *postgres.DB, tx pgx.Tx) (events []uuid.UUID, err error) {
	params := river.NewJobListParams().Kinds(verification.MailJob{}.Kind()).First(10_000).
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled).
		OrderBy(river.JobListOrderByID, river.SortOrderAsc)
	for {
		page, err := db.Jobs.JobListTx(ctx, tx, params)
		if err != nil || len(page.Jobs) == 0 {
			return events, err
		}
		for _, job := range page.Jobs {
			var args verification.MailJob
			if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
				return nil, err
			}
			events = append(events, args.EventID)
		}
		params = params.After(page.LastCursor)
	}
}
