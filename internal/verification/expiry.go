package verification

// No transaction runs when a token expires, so a periodic sweep queues the webhooks for expired tokens. Each app's row stores the
// time that the sweep has reached. That time advances in the transaction that queues the webhooks, so each expiry is reported once.

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

const (
	// ExpiryPeriod is the time between two sweeps.
	ExpiryPeriod = 10 * time.Second
	// expiryLag keeps the sweep behind the clock by more than a request can take. So even a very short-lived token is
	// committed before the sweep passes its expiry time.
	expiryLag = 5 * time.Second
	// expiryTime is the longest that one sweep runs. If it leaves a backlog, as after an outage, the next sweep continues.
	expiryTime = 8 * time.Second
)

// ExpiryJob tells apps of the tokens that have expired unused.
type ExpiryJob struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (ExpiryJob) Kind() string { return "announce_expiries" }

// InsertOpts puts the job in the queue for webhook sweeps.
func (ExpiryJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: webhook.SweepQueue} }

// ExpiryWorker returns the River worker that runs AnnounceExpiries for each ExpiryJob.
func ExpiryWorker(db *postgres.DB) river.Worker[ExpiryJob] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[ExpiryJob]) error { return AnnounceExpiries(ctx, db) })
}

// AnnounceExpiries queues a webhook for each token that has expired unused since the last sweep. It goes round the
// apps, one short transaction at a time, so that an app with many expired tokens does not delay the others.
func AnnounceExpiries(ctx context.Context, db *postgres.DB) error {
	queue, err := db.AppsList(ctx)
	if err != nil {
		return fmt.Errorf("list the apps: %w", err)
	}
	deadline := time.Now().Add(expiryTime)
	for len(queue) > 0 && time.Now().Before(deadline) {
		app := queue[0]
		queue = queue[1:]
		more, err := postgres.InTx(ctx, db, func(tx *postgres.Tx) (bool, error) { return announceSome(ctx, tx, app.ID) })
		if err != nil {
			return err
		}
		if more {
			queue = append(queue, app)
		}
	}
	return nil
}

func announceSome(ctx context.Context, tx *postgres.Tx, app ledger.AppID) (more bool, err error) {
	if err := tx.LockSweep(ctx, int(app)); err != nil {
		return false, fmt.Errorf("wait for the app's pruning: %w", err)
	}
	mark, err := tx.ExpiriesLock(ctx, app)
	if err != nil {
		return false, fmt.Errorf("read how far the sweep has come: %w", err)
	}
	after, until := mark.ExpiriesUntil, mark.Now.Add(-expiryLag)
	if !until.After(after) {
		return false, nil
	}
	next, err := tx.ExpiriesNext(ctx, queries.ExpiriesNextParams{AppID: app, After: after, Until: until, Most: stepUsers})
	if err != nil {
		return false, fmt.Errorf("find the next tokens to expire: %w", err)
	}
	if more = len(next) == stepUsers; more {
		until = next[len(next)-1]
	}
	expired, err := lockExpired(ctx, tx, queries.ExpiriesUnusedParams{AppID: app, After: after, Until: until})
	if err != nil {
		return false, err
	}
	for _, token := range expired {
		if !token.LivedToTheEnd || token.ExpiresAt.Before(mark.ExpiryEventsFrom) {
			continue
		}
		data := webhook.Data{VerificationID: token.VerificationID, UserID: token.ExternalID, Email: token.Email, TokenVersion: token.Version}
		event := webhook.Event{Type: webhook.Expired, Timestamp: token.ExpiresAt, Data: data}
		if err := webhook.Publish(ctx, tx, app, &token.UserID, event); err != nil {
			return false, err
		}
	}
	if err := tx.ExpiriesAdvance(ctx, until, app); err != nil {
		return false, fmt.Errorf("note how far the sweep has come: %w", err)
	}
	return more, nil
}

// lockExpired locks the users of the tokens that expired unused in a period, and returns those tokens. It reads
// the tokens again after locking, because a person may have been erased in between.
func lockExpired(ctx context.Context, tx *postgres.Tx, period queries.ExpiriesUnusedParams) ([]queries.ExpiriesUnusedRow, error) {
	expired, err := tx.ExpiriesUnused(ctx, period)
	if err != nil {
		return nil, fmt.Errorf("find the tokens that expired unused: %w", err)
	}
	var users []uuid.UUID
	for _, token := range expired {
		users = append(users, token.UserID)
	}
	if err := tx.LockUsers(ctx, users); err != nil {
		return nil, fmt.Errorf("lock the users of expired tokens: %w", err)
	}
	if expired, err = tx.ExpiriesUnused(ctx, period); err != nil {
		return nil, fmt.Errorf("read the expired tokens again: %w", err)
	}
	return expired, nil
}
