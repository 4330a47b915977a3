package bulk

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// Blocks selects the blocks to lift. It needs an address, a period, or both.
type Blocks struct {
	// Address, if set, selects the block on that address, whatever caused the block.
	Address string
	// Period, if set, selects the blocks that began no earlier than Until minus Period. Without an address, it selects
	// only blocks that a bounce caused, because a block after a spam complaint is never lifted in bulk.
	Period time.Duration
	// Until is the end of the period. The zero time means now.
	Until time.Time
	// Resend also sends a new mail to each address whose newest verification is still open, in each app. It covers only the
	// purpose verify, because the operator has seen no list of mails.
	Resend bool
}

// liftParams is the stored form of Blocks.
type liftParams struct {
	// AddressHash is the keyed hash under which the block itself is stored.
	AddressHash []byte    `json:"address_hash,omitzero"`
	Since       time.Time `json:"since"`
	Until       time.Time `json:"until"`
	Resend      bool      `json:"resend"`
}

// liftCursor says how far the lifting has come. Blocks are lifted oldest first, and From is when the last of them began.
type liftCursor struct {
	From     time.Time `json:"from"`
	IsLifted bool      `json:"is_lifted"`
}

// StartLift starts a task that lifts blocks, and returns the task's id.
func (a *Actions) StartLift(ctx context.Context, blocks Blocks, act auditlog.Act) (id uuid.UUID, err error) {
	if err := act.RequireReason(); err != nil {
		return uuid.Nil, err
	}
	if blocks.Until.IsZero() {
		if blocks.Until, err = a.db.Now(ctx); err != nil {
			return uuid.Nil, fmt.Errorf("read the time: %w", err)
		}
	}
	params := liftParams{Since: blocks.Until.Add(-blocks.Period), Until: blocks.Until, Resend: blocks.Resend}
	subject, total := "the block on one address", 1

	switch {
	case blocks.Address != "":
		block, err := a.services.BlockOn(ctx, blocks.Address)
		if err != nil {
			return uuid.Nil, err
		}
		if blocks.Period != 0 && block.CreatedAt.Before(params.Since) {
			return uuid.Nil, problem.New(problem.NotFound, "That address was blocked before that period.")
		}
		params.AddressHash = block.AddressHash
	case blocks.Period > 0:
		subject = fmt.Sprintf("blocks after a bounce, from %s, until %s", moment(params.Since), moment(params.Until))
		if total, err = a.db.BlocksOfBouncesCount(ctx, params.Since, params.Until); err != nil {
			return uuid.Nil, fmt.Errorf("count the period's blocks: %w", err)
		}
	default:
		return uuid.Nil, problem.New(problem.InvalidField, "Give an address, or how far back to lift, such as 12h.")
	}

	if blocks.Resend {
		subject += ", with new mails"
		total *= 2 // most blocks lead to one resend
	}
	return a.start(ctx, task.Spec{Kind: Lift, Params: params, Total: total}, subject, act)
}

// liftStep lifts the next set of blocks or, once all are lifted, resends the next set of mails. The transaction that deletes a block
// also stores the verifications to resend, so an interruption leaves nobody unblocked and forgotten.
func (a *Actions) liftStep(ctx context.Context, t task.Task) (task.Write, error) {
	var params liftParams
	var cursor liftCursor
	if err := t.Decode(&params, &cursor); err != nil {
		return nil, err
	}
	if cursor.IsLifted {
		return a.resendItems(ctx, t, params.Until)
	}
	act, err := a.actOf(ctx, t)
	if err != nil {
		return nil, err
	}
	hashes, next, err := a.nextBlocks(ctx, params, cursor)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, tx *postgres.Tx) (task.Progress, error) {
		lifted, err := verification.UnblockAll(ctx, tx, hashes, params.Until, act)
		if err == nil && params.Resend {
			err = selectUnblocked(ctx, tx, t, lifted)
		}
		return task.Progress{Cursor: next, Done: len(lifted), Counts: task.Counts{Lifted: len(lifted)}}, err
	}, nil
}

func (a *Actions) nextBlocks(ctx context.Context, params liftParams, cursor liftCursor) (hashes [][]byte, next liftCursor, err error) {
	if params.AddressHash != nil {
		return [][]byte{params.AddressHash}, liftCursor{IsLifted: true}, nil
	}
	period := queries.BlocksOfBouncesOldestParams{Since: params.Since, Until: params.Until, Most: stepSize}
	if !cursor.From.IsZero() {
		period.Since = cursor.From
	}
	blocks, err := a.db.BlocksOfBouncesOldest(ctx, period)
	if err != nil {
		return nil, next, fmt.Errorf("list the period's blocks: %w", err)
	}
	for _, block := range blocks {
		hashes = append(hashes, block.AddressHash)
		next.From = block.CreatedAt
	}
	next.IsLifted = len(blocks) < stepSize
	return hashes, next, nil
}

// selectUnblocked adds the verifications of unblocked addresses to the task. It takes each address's newest verification in each app,
// because the person may have started a new verification while the address was blocked.
func selectUnblocked(ctx context.Context, tx *postgres.Tx, t task.Task, lifted []verification.LiftedBlock) error {
	var addresses []string
	blockedAt := map[string]time.Time{}
	for _, block := range lifted {
		addresses = append(addresses, block.Address)
		blockedAt[block.Address] = block.BlockedAt
	}
	newest, err := tx.VerificationsNewestOfAddresses(ctx, addresses)
	if err != nil {
		return fmt.Errorf("find the addresses' verifications: %w", err)
	}
	items := queries.TaskItemsInsertParams{TaskID: t.ID}
	for _, v := range newest {
		items.VerificationIds = append(items.VerificationIds, v.ID)
		items.Times = append(items.Times, blockedAt[v.Address])
	}
	if err := tx.TaskItemsInsert(ctx, items); err != nil {
		return fmt.Errorf("store the verifications to resend: %w", err)
	}
	return nil
}
