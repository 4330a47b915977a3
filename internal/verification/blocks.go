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
			// No verification has this address, so the block stores the address itself, for the console's list of blocks to show.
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

// Unblock removes the block on an address. askedFor is an optional verification of that address, and the audit row is filed
// under the person it belongs to. If askedFor is nil, the row is filed under the person whose mail caused the block.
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

// readRecord returns a verification of any app. Blocks need this, because a block applies to all apps.
func (all *AllApps) readRecord(ctx context.Context, q *queries.Queries, id uuid.UUID) (Record, error) {
	app, err := appOf(ctx, q, id)
	if err != nil {
		return Record{}, err
	}
	return all.For(app).readRecord(ctx, q, id)
}

// lockUserOf locks a verification's user, and returns the user's id. It returns nil if verification is nil, or has just been erased.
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

// Lift selects the blocks that LiftBlocks removes. It needs an address, a period, or both.
type Lift struct {
	// Address, if set, selects the block on that address, whatever caused the block.
	Address string
	// Period, if set, selects the blocks that began no earlier than Until minus Period. Without an address, it selects
	// only blocks that a bounce caused, because a block after a spam complaint is never lifted in bulk.
	Period time.Duration
	// Until is the end of the period. The zero time means now.
	Until time.Time
	// Resend also sends a new mail to each address whose newest verification is still open, in each app.
	Resend bool
}

// Lifted counts the blocks that LiftBlocks removed, and the mails that it resent.
type Lifted struct{ Blocks, Resent int }

// LiftBlocks removes the blocks that lift selects, and resends mail if asked. Each block has its own transaction,
// so after an error the returned counts are still true, and the call can safely be repeated.
func (all *AllApps) LiftBlocks(ctx context.Context, lift Lift, act auditlog.Act) (done Lifted, err error) {
	if err := act.RequireReason(); err != nil {
		return done, err
	}
	blocks, err := all.blocksToLift(ctx, lift)
	if err != nil {
		return done, err
	}
	for _, block := range blocks {
		// The idempotency key is derived from the block, so two concurrent requests lift the block and resend its mail only once.
		act.Key = fmt.Sprintf("lift-%x-%d", block.AddressHash, block.CreatedAt.UnixMicro())
		err := all.Unblock(ctx, block.AddressHash, nil, act)
		if errors.Is(err, errNotBlocked) {
			continue // another request has already lifted this block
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

// resendAfterBlock resends to an address whose block was lifted, and returns the number of mails. It uses the address's
// newest verification in each app, because the person may have started a new verification while the address was blocked.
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
			continue // only an operator's resend of this one verification may reopen it
		}
		answer, err := all.For(v.AppID).ResendInBulk(ctx, v.ID, record.Now, act)
		if err := unlessRefusal(err); err != nil {
			return resent, err
		}
		if answer.Receipt.Decision == ledger.DecisionSent {
			resent++
		}
	}
	return resent, nil
}

// unlessRefusal returns nil if err is a refusal, and otherwise returns err. A refusal, such as for a verification
// that was cancelled or erased, only means that no mail is needed.
func unlessRefusal(err error) error {
	if problem.CodeOf(err) != "" {
		return nil
	}
	return err
}
