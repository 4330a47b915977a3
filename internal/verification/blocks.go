package verification

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

var (
	errNotBlocked   = problem.New(problem.NotFound, "That address is not blocked.")
	errBlockPattern = problem.New(problem.InvalidEmail,
		"A block takes one whole address, and no pattern or domain. To refuse a domain, add it to the setting blocked_domains.")
)

// Block stops all new mail to an address, until an operator lifts the block.
func (all *AllApps) Block(ctx context.Context, typed string, act auditlog.Act) error {
	parsed, err := parseBlocked(typed)
	if err != nil && (isPattern(typed) || namesDomains(typed)) {
		return errBlockPattern
	}
	if err != nil {
		return err
	}
	return all.actOnce(ctx, act, auditlog.Block, func(tx *postgres.Tx) error {
		block := queries.BlockAddByOperatorParams{AddressHash: all.keyring.AddressHash(parsed.Folded())}
		if block.VerificationID, err = postgres.Optional(tx.VerificationNewestOfAddress(ctx, parsed.Folded())); err != nil {
			return fmt.Errorf("find the address's verification: %w", err)
		}
		// An address may really have a * in it. If so, it has a verification.
		if block.VerificationID == nil && isPattern(parsed.String()) {
			return errBlockPattern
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

// isPattern reports whether typed has a wildcard of the shell or of SQL.
func isPattern(typed string) bool { return strings.ContainsAny(typed, "*%") }

func namesDomains(typed string) bool {
	domains, err := address.ParseDomains(typed)
	return err == nil && len(domains) > 0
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
//
// seen is the creation time of the block that the operator was looking at. A newer block is kept, and the call is refused.
func (all *AllApps) Unblock(ctx context.Context, addressHash []byte, seen time.Time, askedFor *uuid.UUID, act auditlog.Act) error {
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
		deleted, err := tx.BlocksDelete(ctx, [][]byte{addressHash}, seen)
		if err != nil {
			return fmt.Errorf("delete the block: %w", err)
		}
		if len(deleted) == 0 {
			return whyNotUnblocked(ctx, tx, addressHash)
		}
		return act.Record(ctx, tx, auditlog.Unblock, blockSubject(block), user)
	})
}

// whyNotUnblocked returns the refusal for a block that was lifted or replaced after the operator saw it.
func whyNotUnblocked(ctx context.Context, tx *postgres.Tx, addressHash []byte) error {
	newer, err := readBlock(ctx, tx.Queries, addressHash)
	if err != nil {
		return err
	}
	return problem.New(problem.Conflict,
		"The address was blocked again after you opened the page, so nothing was lifted. "+
			"It now has a %s. Check why before you lift that.", blockSubject(newer))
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

// BlockOn returns the block on an address, as an operator typed it.
func (all *AllApps) BlockOn(ctx context.Context, typed string) (ledger.Block, error) {
	parsed, err := parseBlocked(typed)
	if err != nil {
		return ledger.Block{}, err
	}
	return readBlock(ctx, all.db.Queries, all.keyring.AddressHash(parsed.Folded()))
}

// LiftedBlock is a block that UnblockAll has removed.
type LiftedBlock struct {
	// Address is the folded address. It is empty if its person has been erased.
	Address   string
	BlockedAt time.Time
}

// UnblockAll removes a set of blocks in tx, with an audit entry for each. It keeps any block that was renewed after until.
func UnblockAll(ctx context.Context, tx *postgres.Tx, addressHashes [][]byte, until time.Time, act auditlog.Act) ([]LiftedBlock, error) {
	users, err := tx.BlocksUsers(ctx, addressHashes)
	if err != nil {
		return nil, fmt.Errorf("find the blocks' users: %w", err)
	}
	if err := lockUsersBriefly(ctx, tx, users); err != nil {
		return nil, err
	}
	rows, err := tx.BlocksDelete(ctx, addressHashes, until)
	if err != nil {
		return nil, fmt.Errorf("delete the blocks: %w", err)
	}
	var lifted []LiftedBlock
	var targets []auditlog.Target
	for _, row := range rows {
		lifted = append(lifted, LiftedBlock{Address: row.FoldedAddress, BlockedAt: row.Block.CreatedAt})
		targets = append(targets, auditlog.Target{Subject: blockSubject(ledger.Block(row.Block)), User: row.UserID})
	}
	return lifted, act.RecordEach(ctx, tx, auditlog.Unblock, targets)
}
