package verification

// No transaction runs when a token expires, so a periodic sweep queues the webhooks for expired tokens. Each app's row stores how
// far the sweep has come. That position advances in the transaction that queues the webhooks, so each expiry is reported once.

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// AnnounceExpiries queues a webhook for each token that has expired unused since the last sweep. It works in short transactions,
// each of which takes an equal number of tokens from every app in a group. So neither many apps nor one app's backlog delay the rest.
func AnnounceExpiries(ctx context.Context, db *postgres.DB) error {
	deadline := time.Now().Add(expiryTime)
	now, err := db.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the time: %w", err)
	}
	apps, err := db.AppsList(ctx)
	if err != nil {
		return fmt.Errorf("list the apps: %w", err)
	}
	var ids []int // in ascending order, which is the order in which every sweep locks them
	for _, app := range apps {
		ids = append(ids, int(app.ID))
	}

	groups := slices.Collect(slices.Chunk(ids, stepUsers))
	for len(groups) > 0 && time.Now().Before(deadline) {
		group := groups[0]
		groups = groups[1:]
		unfinished, err := announceNext(ctx, db, group, now.Add(-expiryLag))
		switch {
		case postgres.LockTimedOut(err):
			// One of the people is busy. Split the group until only that person's app is left, and leave that app to the next sweep.
			if half := len(group) / 2; half > 0 {
				groups = append(groups, group[:half], group[half:])
			}
		case err != nil:
			return err
		case len(unfinished) > 0:
			groups = append(groups, unfinished)
		}
	}
	return nil
}

// announceNext is one transaction of the sweep. It passes at most stepUsers tokens of some apps, and returns the apps that may have
// more tokens which expired by the time until. It takes four round trips, and holds the users' locks for the last three.
func announceNext(ctx context.Context, db *postgres.DB, apps []int, until time.Time) (unfinished []int, err error) {
	tx, err := db.BeginPipeline(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close(ctx)

	for _, app := range apps {
		if err := tx.Later.LockSweep(ctx, app); err != nil {
			return nil, fmt.Errorf("wait for the app's pruning: %w", err)
		}
	}
	if err := tx.Later.ExpiriesLock(ctx, apps); err != nil {
		return nil, fmt.Errorf("lock the sweep's positions: %w", err)
	}
	share := stepUsers / len(apps)
	tokens, err := tx.ExpiriesNext(ctx, queries.ExpiriesNextParams{Apps: apps, Until: until, Most: share})
	if err != nil {
		return nil, fmt.Errorf("find the next tokens to expire: %w", err)
	}
	if err := publishExpired(ctx, tx, tokens, until); err != nil {
		return nil, err
	}

	positions, unfinished := positionsAfter(tokens, apps, share, until)
	if err := tx.Later.ExpiriesAdvance(ctx, positions); err != nil {
		return nil, fmt.Errorf("note how far the sweep has come: %w", err)
	}
	return unfinished, tx.Commit(ctx)
}

// publishExpired queues a webhook for each of the tokens that expired unused. It locks their users and then reads the tokens
// again, because a person may have been erased in between. It fails with a lock timeout if one of the users stays busy.
func publishExpired(ctx context.Context, tx *postgres.Pipeline, tokens []queries.ExpiriesNextRow, until time.Time) error {
	var users []uuid.UUID
	var linkHashes [][]byte
	for _, token := range tokens {
		if token.ConsumedAt == nil {
			users, linkHashes = append(users, token.UserID), append(linkHashes, token.LinkHash)
		}
	}
	if len(users) == 0 {
		return nil
	}
	if err := errors.Join(tx.Later.LimitLockWait(ctx), tx.Later.LockUsers(ctx, users)); err != nil {
		return fmt.Errorf("lock the users of expired tokens: %w", err)
	}
	expired, err := tx.ExpiriesRead(ctx, linkHashes, until)
	if err != nil {
		return fmt.Errorf("read the tokens that expired unused: %w", err)
	}

	var events []webhook.Publication
	for _, token := range expired {
		data := webhook.Data{VerificationID: token.VerificationID, UserID: token.ExternalID, Email: token.Email, TokenVersion: token.Version}
		event := webhook.Event{Type: webhook.Expired, Timestamp: token.ExpiresAt, Data: data}
		events = append(events, webhook.Publication{App: token.AppID, User: &token.UserID, Event: event})
	}
	return webhook.PublishAll(ctx, tx.Tx, events)
}

// positionsAfter returns where the sweep stands in each app once it has passed some tokens. An app that filled its share of the
// tokens stands at the last of them, and is unfinished. Any other app has no more tokens up to the time until.
func positionsAfter(
	tokens []queries.ExpiriesNextRow, apps []int, share int, until time.Time,
) (positions queries.ExpiriesAdvanceParams, unfinished []int) {
	byApp := map[ledger.AppID][]queries.ExpiriesNextRow{}
	for _, token := range tokens {
		byApp[token.AppID] = append(byApp[token.AppID], token)
	}
	for _, app := range apps {
		at, id := until, uuid.Max
		if passed := byApp[ledger.AppID(app)]; len(passed) == share {
			at, id = passed[share-1].ExpiresAt, passed[share-1].ID
			unfinished = append(unfinished, app)
		}
		positions.Apps = append(positions.Apps, app)
		positions.Times = append(positions.Times, at)
		positions.TokenIds = append(positions.TokenIds, id)
	}
	return positions, unfinished
}
