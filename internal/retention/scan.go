package retention

// The kinds of scan, the order in which they follow each other, and the batches that need no user's lock.

import (
	"context"
	"errors"
	"slices"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// unlockedBatchSize is the most rows of one table in a batch that locks no user.
const unlockedBatchSize = 1000

// kind names what a scan deletes. The values are stored in unfinished jobs.
type kind string

const (
	// An app's ledger is pruned in this order, because a command's mail refers to a token, and both refer to a verification.
	commands kind = "commands"
	tokens   kind = "tokens"
	proofs   kind = "proofs"

	webhooks kind = "webhooks"

	// These belong to no app, and follow the default app's rule.
	sessions          kind = "sessions"
	sends             kind = "sends"
	strikes           kind = "strikes"
	nonces            kind = "nonces"
	remindedMailboxes kind = "reminded mailboxes"
	blocks            kind = "blocks"
	consoleRecords    kind = "console records"
	tasks             kind = "tasks"
)

// scan is a walk through one kind of one app's records.
type scan struct {
	App   ledger.AppID `json:"app"`
	Kind  kind         `json:"kind"`
	Since cursor       `json:"since,omitzero"`
	// HasSkipped is set once a user was skipped because a request held their lock. The app's ledger is then scanned a second
	// time, with IsRepeat set. Whoever is skipped again is left to the next run.
	HasSkipped bool `json:"has_skipped,omitzero"`
	IsRepeat   bool `json:"is_repeat,omitzero"`
}

// cursor is where a scan's next batch begins. The batch includes the rows at the cursor, because several rows may have the same time.
type cursor struct {
	// Purpose is set only for proofs, whose index is ordered by purpose and then by time.
	Purpose ledger.Purpose `json:"purpose,omitzero"`
	At      time.Time      `json:"at"`
}

// outcome is what one batch achieved.
type outcome struct {
	Pruned
	next       cursor
	isLast     bool
	hasSkipped bool
}

// firstScans returns the scans with which a run begins.
func firstScans(apps []ledger.AppID) []scan {
	var scans []scan
	for _, shared := range []kind{sessions, sends, strikes, nonces, remindedMailboxes, blocks, consoleRecords, tasks} {
		scans = append(scans, scan{App: ledger.DefaultApp, Kind: shared})
	}
	for _, app := range apps {
		scans = append(scans, scan{App: app, Kind: commands}, scan{App: app, Kind: webhooks})
	}
	return scans
}

// after returns the scan that follows a batch of s, and false if none does.
func (s scan) after(done outcome, r rule) (scan, bool) {
	s.HasSkipped = s.HasSkipped || done.hasSkipped
	switch {
	case !done.isLast:
		s.Since = done.next
	case s.Kind == commands:
		s.Kind, s.Since = tokens, cursor{}
	case s.Kind == tokens && r.withProofs:
		s.Kind, s.Since = proofs, cursor{}
	case s.HasSkipped && !s.IsRepeat:
		s = scan{App: s.App, Kind: commands, IsRepeat: true}
	default:
		return scan{}, false
	}
	return s, true
}

// pruneBatch deletes a scan's next batch.
func (p *Pruner) pruneBatch(ctx context.Context, s scan, r rule) (outcome, error) {
	untilYesterday := queries.PruneBlocksParams{Since: s.Since.At, Yesterday: r.yesterday, Most: unlockedBatchSize}
	switch s.Kind {
	case commands:
		return p.pruneLedger(ctx, s, r, lockCommands)
	case tokens:
		return p.pruneLedger(ctx, s, r, lockTokens)
	case proofs:
		return p.pruneLedger(ctx, s, r, lockProofs)
	case webhooks:
		return outcomeOfTimes(p.db.PruneWebhooks(ctx, queries.PruneWebhooksParams{
			AppID:  s.App,
			Since:  s.Since.At,
			Cutoff: r.cutoff,
			Most:   unlockedBatchSize,
		}))
	case sessions:
		return outcomeOfTimes(p.db.PruneSessions(ctx, s.Since.At, unlockedBatchSize))
	case sends:
		return outcomeOfTimes(p.db.PruneSends(ctx, queries.PruneSendsParams(untilYesterday)))
	case strikes:
		return outcomeOfTimes(p.db.PruneStrikes(ctx, queries.PruneStrikesParams(untilYesterday)))
	case nonces:
		return outcomeOfTimes(p.db.PruneNonces(ctx, queries.PruneNoncesParams(untilYesterday)))
	case blocks:
		return outcomeOfTimes(p.db.PruneBlocks(ctx, untilYesterday))
	case remindedMailboxes:
		return outcomeOfTimes(p.db.PruneRemindedMailboxes(ctx, queries.PruneRemindedMailboxesParams{
			Since:          s.Since.At,
			ReminderPeriod: sendrule.ReminderPeriod,
			Most:           unlockedBatchSize,
		}))
	case consoleRecords:
		return outcomeOfCount(p.db.PruneConsoleRecords(ctx, queries.PruneConsoleRecordsParams{
			CountedActions: auditlog.CountedActions,
			Cutoff:         r.cutoff,
			Most:           unlockedBatchSize,
		}))
	case tasks:
		return outcomeOfCount(p.db.PruneTasks(ctx, r.cutoff, unlockedBatchSize))
	}
	return outcome{}, errors.New("this program does not know that kind of record")
}

// outcomeOfTimes is the outcome of a query that returns the time of each row that it deleted.
func outcomeOfTimes(deleted []time.Time, err error) (outcome, error) {
	if len(deleted) < unlockedBatchSize {
		return outcome{Pruned: Pruned{Other: len(deleted)}, isLast: true}, err
	}
	return outcome{Pruned: Pruned{Other: len(deleted)}, next: cursor{At: slices.MaxFunc(deleted, time.Time.Compare)}}, err
}

// outcomeOfCount is the outcome of a query that has no cursor, and is repeated until it deletes nothing.
func outcomeOfCount(deleted int, err error) (outcome, error) {
	return outcome{Pruned: Pruned{Other: deleted}, isLast: deleted == 0}, err
}
