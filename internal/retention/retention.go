// Package retention deletes records that are older than the retention setting. It works in small batches, so that
// it never holds a user's lock for long.
package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/analytics"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

const (
	// batchSize is the most records of one kind in a batch. It also limits a transaction's advisory locks, which take
	// up PostgreSQL's shared lock table.
	batchSize = 200
	// maxRetriesAndUses is the most retries, and the most token uses, that a batch deletes. One command or token may have any number.
	maxRetriesAndUses = 1000
	// timeSlice is how long one job prunes before it snoozes. It must be well under River's time limit for a job.
	timeSlice = 20 * time.Second
)

// Pruned counts what was deleted.
type Pruned struct {
	// Commands counts commands. Deleting a command also deletes its receipt, and its mail with the delivery attempts.
	Commands      int
	Tokens        int
	Verifications int
	// Other counts old webhooks and tasks, and what the query PruneShared deletes, such as expired sessions and blocks.
	Other int

	// retriesAndUses counts deleted retries and token uses. It is not reported, but shows that a batch made progress.
	retriesAndUses int
}

func (p *Pruned) add(more Pruned) {
	p.Commands += more.Commands
	p.Tokens += more.Tokens
	p.Verifications += more.Verifications
	p.Other += more.Other
}

// Pruner applies the retention setting.
type Pruner struct {
	db       *postgres.DB
	settings *settings.Store
}

// NewPruner returns a pruner.
func NewPruner(db *postgres.DB, store *settings.Store) *Pruner {
	return &Pruner{db: db, settings: store}
}

// Prune deletes the records that are past their retention period, until none are left or ctx ends. Each batch commits separately.
func (p *Pruner) Prune(ctx context.Context) (total Pruned, err error) {
	now, err := p.db.Now(ctx)
	if err != nil {
		return total, fmt.Errorf("read the time: %w", err)
	}
	rules, err := p.readRules(ctx, now)
	if err != nil {
		return total, err
	}
	// The second pass handles the users that the first pass skipped because a request held their lock.
	for range 2 {
		if err := p.pruneAll(ctx, now, rules, &total); err != nil {
			return total, err
		}
	}
	return total, nil
}

// pruneAll goes round the apps, one batch at a time, until nothing is left. So an app with much to delete does not delay the others.
func (p *Pruner) pruneAll(ctx context.Context, now time.Time, rules []rule, total *Pruned) error {
	for len(rules) > 0 {
		next := rules[0]
		rules = rules[1:]
		batch, err := p.pruneBatch(ctx, now, next)
		if err != nil {
			return err
		}
		if batch != (Pruned{}) {
			total.add(batch)
			rules = append(rules, next)
		}
	}
	return nil
}

// rule says which of one app's records to delete: those that are older than cutoff.
type rule struct {
	app    ledger.AppID
	cutoff time.Time
	// withProofs deletes the proofs of addresses too, which are otherwise kept until erasure.
	// It is set for an app that closed before the cutoff.
	withProofs bool
}

// readRules returns each app's retention rule, which says how old a record must be to be deleted.
func (p *Pruner) readRules(ctx context.Context, now time.Time) (rules []rule, err error) {
	apps, err := p.db.AppsList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the apps: %w", err)
	}
	for _, app := range apps {
		current, err := p.settings.Current(ctx, app.ID)
		if err != nil {
			return nil, err
		}
		cutoff := now.Add(-current.Retention)
		rules = append(rules, rule{app: app.ID, cutoff: cutoff, withProofs: app.ClosedAt != nil && app.ClosedAt.Before(cutoff)})
	}
	return rules, nil
}

func (p *Pruner) pruneBatch(ctx context.Context, now time.Time, r rule) (Pruned, error) {
	pruned, err := postgres.InTx(ctx, p.db, func(tx *postgres.Tx) (Pruned, error) { return pruneRecords(ctx, tx, r) })
	if err != nil {
		return Pruned{}, err
	}
	webhooks, err := p.db.PruneWebhooks(ctx, queries.PruneWebhooksParams{AppID: r.app, Cutoff: r.cutoff, Most: batchSize})
	if err != nil {
		return Pruned{}, fmt.Errorf("prune webhooks: %w", err)
	}
	pruned.Other = int(webhooks)
	// Rows that belong to no app are pruned by the default app's retention setting.
	if r.app != ledger.DefaultApp {
		return pruned, nil
	}
	shared, err := p.db.PruneShared(ctx, queries.PruneSharedParams{
		Most:           batchSize,
		Yesterday:      now.Add(-24 * time.Hour),
		Cutoff:         r.cutoff,
		ReminderPeriod: sendrule.ReminderPeriod,
		CountedActions: auditlog.CountedActions,
	})
	if err != nil {
		return Pruned{}, fmt.Errorf("prune rows that belong to no user: %w", err)
	}
	tasks, err := p.db.PruneTasks(ctx, r.cutoff, batchSize)
	if err != nil {
		return Pruned{}, fmt.Errorf("prune finished tasks: %w", err)
	}
	pruned.Other += shared + tasks
	return pruned, nil
}

// Job is the River job that deletes old records.
type Job struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (Job) Kind() string { return "prune" }

// Worker returns the River worker for Job. It prunes for at most timeSlice, and if work is left, snoozes the job to continue later.
func (p *Pruner) Worker() river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[Job]) error {
		slice, cancel := context.WithTimeout(ctx, timeSlice)
		defer cancel()
		_, err := p.Prune(slice)
		if err != nil && errors.Is(slice.Err(), context.DeadlineExceeded) {
			return river.JobSnooze(time.Second)
		}
		return err
	})
}

// oldRecords is one batch of records that are old enough to delete. The transaction has locked their users.
type oldRecords struct {
	users         []uuid.UUID
	verifications []uuid.UUID
	commands      []uuid.UUID
	// These two slices are parallel: the entries at one index are a token's verification and its version.
	tokenVerifications []uuid.UUID
	tokenVersions      []int
}

// pruneRecords deletes a batch of old commands and a batch of old tokens, and then the verifications and users that have no records left.
func pruneRecords(ctx context.Context, tx *postgres.Tx, r rule) (pruned Pruned, err error) {
	if err := tx.LockSweep(ctx, int(r.app)); err != nil {
		return Pruned{}, fmt.Errorf("wait for the app's sweep of expired tokens: %w", err)
	}
	old, err := lockOldRecords(ctx, tx, r)
	if err != nil || len(old.users) == 0 {
		return Pruned{}, err
	}
	if err := analytics.BeforeDeleting(ctx, tx, old.users); err != nil {
		return Pruned{}, err
	}
	if err := old.pruneCommands(ctx, tx, &pruned); err != nil {
		return Pruned{}, err
	}
	if err := old.pruneTokens(ctx, tx, &pruned); err != nil {
		return Pruned{}, err
	}
	if pruned.Verifications, err = tx.PruneAbandoned(ctx, old.verifications, r.withProofs); err != nil {
		return Pruned{}, fmt.Errorf("prune abandoned verifications: %w", err)
	}
	if err := tx.PruneEmptyUsers(ctx, old.users); err != nil {
		return Pruned{}, fmt.Errorf("prune users who have nothing left: %w", err)
	}
	return pruned, nil
}

// lockOldRecords finds a batch of records to delete, and locks their users. It skips any user whose lock another transaction holds.
func lockOldRecords(ctx context.Context, tx *postgres.Tx, r rule) (old oldRecords, err error) {
	commands, err := tx.PruneLockCommands(ctx, queries.PruneLockCommandsParams{AppID: r.app, Cutoff: r.cutoff, Most: batchSize})
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of old commands: %w", err)
	}
	for _, command := range commands {
		old.add(command.UserID, command.VerificationID)
		old.commands = append(old.commands, command.ID)
	}

	tokens, err := tx.PruneLockTokens(ctx, queries.PruneLockTokensParams{AppID: r.app, Cutoff: r.cutoff, Most: batchSize})
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of old tokens: %w", err)
	}
	for _, token := range tokens {
		old.add(token.UserID, token.VerificationID)
		old.tokenVerifications = append(old.tokenVerifications, token.VerificationID)
		old.tokenVersions = append(old.tokenVersions, token.Version)
	}

	if !r.withProofs {
		return old, nil
	}
	proofs, err := tx.PruneLockProofs(ctx, r.app, batchSize)
	if err != nil {
		return oldRecords{}, fmt.Errorf("lock the users of a closed app: %w", err)
	}
	for _, proof := range proofs {
		old.add(proof.UserID, proof.ID)
	}
	return old, nil
}

func (old *oldRecords) add(user, verification uuid.UUID) {
	old.users = append(old.users, user)
	old.verifications = append(old.verifications, verification)
}

func (old *oldRecords) pruneCommands(ctx context.Context, tx *postgres.Tx, pruned *Pruned) error {
	retries, err := tx.HistoryDeleteReplays(ctx, old.commands, maxRetriesAndUses)
	if err != nil {
		return fmt.Errorf("prune retries: %w", err)
	}
	pruned.retriesAndUses += int(retries)
	if retries == maxRetriesAndUses {
		return nil // retries may be left, so a later batch deletes these commands
	}
	if pruned.Commands, err = tx.PruneCommands(ctx, old.commands); err != nil {
		return fmt.Errorf("prune commands: %w", err)
	}
	return nil
}

func (old *oldRecords) pruneTokens(ctx context.Context, tx *postgres.Tx, pruned *Pruned) error {
	uses, err := tx.PruneTokenUses(ctx, queries.PruneTokenUsesParams{
		VerificationIds: old.tokenVerifications,
		Versions:        old.tokenVersions,
		Most:            maxRetriesAndUses,
	})
	if err != nil {
		return fmt.Errorf("prune the uses of tokens: %w", err)
	}
	pruned.retriesAndUses += int(uses)
	if uses == maxRetriesAndUses {
		return nil // uses may be left, so a later batch deletes these tokens
	}
	tokens, err := tx.PruneTokens(ctx, old.tokenVerifications, old.tokenVersions)
	if err != nil {
		return fmt.Errorf("prune tokens: %w", err)
	}
	pruned.Tokens = int(tokens)
	return nil
}
