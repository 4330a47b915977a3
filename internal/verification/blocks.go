package verification

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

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
