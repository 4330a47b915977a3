package verification

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
)

// Lift asks for blocks to be lifted. It needs an address, a period, or both.
type Lift struct {
	// Address, if set, chooses its block, of whatever kind.
	Address string
	// Period, if set, chooses the blocks that began that long before Until or later. Without an address
	// it chooses only those after a bounce: a reader's complaint is never lifted in bulk.
	Period time.Duration
	// Until is now if it is zero.
	Until time.Time
	// Resend also sends a new mail to each address whose newest verification is still open, in each app.
	Resend bool
}

// Lifted counts what a Lift did.
type Lifted struct{ Blocks, Resent int }

// LiftBlocks takes one block at a time, so its counts are true after an error too, and it can be asked again.
func (all *AllApps) LiftBlocks(ctx context.Context, lift Lift, act auditlog.Act) (done Lifted, err error) {
	if err := act.RequireReason(); err != nil {
		return done, err
	}
	blocks, err := all.blocksToLift(ctx, lift)
	if err != nil {
		return done, err
	}
	for _, block := range blocks {
		// With a key of the block's own, two requests at once lift it and resend only once.
		act.Key = fmt.Sprintf("lift-%x-%d", block.AddressHash, block.CreatedAt.UnixMicro())
		err := all.Unblock(ctx, block.AddressHash, nil, act)
		if errors.Is(err, errNotBlocked) {
			continue // someone else came first
		}
		if err != nil {
			return done, err
		}
		done.Blocks++
		if !lift.Resend {
			continue
		}
		resent, err := all.resendAfterBlock(ctx, block, act)
		done.Resent += resent
		if err != nil {
			return done, err
		}
	}
	return done, nil
}

func (all *AllApps) blocksToLift(ctx context.Context, lift Lift) (blocks []ledger.Block, err error) {
	if lift.Until.IsZero() {
		if lift.Until, err = all.db.Now(ctx); err != nil {
			return nil, fmt.Errorf("read the time: %w", err)
		}
	}
	since := lift.Until.Add(-lift.Period)
	if lift.Address == "" {
		if lift.Period <= 0 {
			return nil, problem.New(problem.InvalidField, "Give an address, or how far back to lift, such as 12h.")
		}
		rows, err := all.db.BlocksOfBouncesBetween(ctx, since, lift.Until)
		if err != nil {
			return nil, fmt.Errorf("list the period's blocks: %w", err)
		}
		for _, row := range rows {
			blocks = append(blocks, ledger.Block(row))
		}
		return blocks, nil
	}

	parsed, err := parseBlocked(lift.Address)
	if err != nil {
		return nil, err
	}
	block, err := readBlock(ctx, all.db.Queries, all.keyring.AddressHash(parsed.Folded()))
	if err != nil {
		return nil, err
	}
	if lift.Period != 0 && block.CreatedAt.Before(since) {
		return nil, problem.New(problem.NotFound, "That address was blocked before that period.")
	}
	return []ledger.Block{block}, nil
}

// resendAfterBlock takes the address's newest verification in each app: the person may have started again while they were blocked.
func (all *AllApps) resendAfterBlock(ctx context.Context, block ledger.Block, act auditlog.Act) (resent int, err error) {
	folded := orZero(block.Address)
	if block.VerificationID != nil {
		record, err := all.readRecord(ctx, all.db.Queries, *block.VerificationID)
		if err != nil {
			return 0, unlessRefusal(err)
		}
		folded = record.Address
	}
	newest, err := all.db.VerificationsNewestOfAddressByApp(ctx, folded)
	if err != nil {
		return 0, fmt.Errorf("find the address's verifications: %w", err)
	}
	for _, v := range newest {
		record, err := all.For(v.AppID).Get(ctx, v.ID)
		if err := unlessRefusal(err); err != nil {
			return resent, err
		}
		if record.Renewal == ledger.RenewalStopped {
			continue // reopening it takes a decision about this one person
		}
		// The cooldown is overridden, since the mail that began it never arrived.
		answer, err := all.For(v.AppID).ResendAsOperator(ctx, uuid.Must(uuid.NewV7()), v.ID, true, act)
		if err := unlessRefusal(err); err != nil {
			return resent, err
		}
		if answer.Receipt.Decision == ledger.DecisionSent {
			resent++
		}
	}
	return resent, nil
}

// unlessRefusal drops the error of a verification that was cancelled or erased, and so needs no mail.
func unlessRefusal(err error) error {
	if problem.CodeOf(err) != "" {
		return nil
	}
	return err
}
