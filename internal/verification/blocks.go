package verification

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

var errNotBlocked = problem.New(problem.NotFound, "That address is not blocked.")

// Block stops all new mail to an address, until an operator lifts the block.
func (all *AllApps) Block(ctx context.Context, typed string, act auditlog.Act) error {
	parsed, err := parseBlocked(typed)
	if err != nil {
		return err
	}
	return all.actOnce(ctx, act, auditlog.Block, func(tx *postgres.Tx) error {
		block := queries.BlockAddByOperatorParams{AddressHash: all.keyring.AddressHash(parsed.Folded())}
		if block.VerificationID, err = postgres.Optional(tx.VerificationNewestOfAddress(ctx, parsed.Folded())); err != nil {
			return fmt.Errorf("find the address's verification: %w", err)
		}
		user, err := all.lockUserOf(ctx, tx, block.VerificationID)
		if err != nil {
			return err
		}
		if user == nil {
			// Nothing else could tell the list whose block this is.
			block.VerificationID = nil
			block.Address = new(parsed.Folded())
		}
		added, err := tx.BlockAddByOperator(ctx, block)
		if err != nil {
			return fmt.Errorf("add the block: %w", err)
		}
		if added == 0 {
			return problem.New(problem.Conflict, "That address is already blocked until someone lifts the block.")
		}
		return act.Record(ctx, tx, auditlog.Block, "an address", user)
	})
}

func parseBlocked(typed string) (address.Address, error) {
	parsed, err := address.Parse(typed)
	if err != nil {
		return address.Address{}, problem.New(problem.InvalidEmail, "%v", err)
	}
	return parsed, nil
}

// Unblock lets mail go to an address again. The audit row goes to the person of askedFor, which is a
// verification of that address. Without one, it goes to the person whose mail caused the block.
func (all *AllApps) Unblock(ctx context.Context, addressHash []byte, askedFor *uuid.UUID, act auditlog.Act) error {
	return all.actOnce(ctx, act, auditlog.Unblock, func(tx *postgres.Tx) error {
		block, err := readBlock(ctx, tx.Queries, addressHash)
		if err != nil {
			return err
		}
		if askedFor != nil {
			record, err := all.readRecord(ctx, tx.Queries, *askedFor)
			if err != nil {
				return err
			}
			if !bytes.Equal(record.AddressHash, addressHash) {
				return problem.New(problem.Conflict, "That block is not on this person's address.")
			}
		}
		user, err := all.lockUserOf(ctx, tx, cmp.Or(askedFor, block.VerificationID))
		if err != nil {
			return err
		}
		if err := tx.BlockDelete(ctx, addressHash); err != nil {
			return fmt.Errorf("delete the block: %w", err)
		}
		return act.Record(ctx, tx, auditlog.Unblock, blockSubject(block), user)
	})
}

// blockSubject names a block in the audit log.
func blockSubject(block ledger.Block) string {
	switch {
	case block.ByOperator:
		return "block by an operator"
	case block.Kind == ledger.ReportKindComplaint:
		return "block after a complaint"
	}
	return "block after a bounce"
}

func readBlock(ctx context.Context, q *queries.Queries, addressHash []byte) (ledger.Block, error) {
	block, err := q.BlockGet(ctx, addressHash)
	if postgres.NoRows(err) {
		return ledger.Block{}, errNotBlocked
	}
	if err != nil {
		return ledger.Block{}, fmt.Errorf("read the block: %w", err)
	}
	return ledger.Block(block), nil
}

// readRecord finds a verification in whichever app. A block holds for all of them.
func (all *AllApps) readRecord(ctx context.Context, q *queries.Queries, id uuid.UUID) (Record, error) {
	app, err := appOf(ctx, q, id)
	if err != nil {
		return Record{}, err
	}
	return all.For(app).readRecord(ctx, q, id)
}

// lockUserOf returns nil if there is no verification, or its person was just erased.
func (all *AllApps) lockUserOf(ctx context.Context, tx *postgres.Tx, verification *uuid.UUID) (*uuid.UUID, error) {
	if verification == nil {
		return nil, nil
	}
	if err := tx.LockByVerification(ctx, *verification); err != nil {
		return nil, fmt.Errorf("lock the verification: %w", err)
	}
	record, err := all.readRecord(ctx, tx.Queries, *verification)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &record.UserID, nil
}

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
