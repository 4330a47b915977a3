package report

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// ReceiptRow is a receipt, with whose it is and what became of its mail.
type ReceiptRow struct {
	Request
	Email      string
	ExternalID string
	MailState  *ledger.MailState
}

// Receipts lists send decisions.
func (r *AppReader) Receipts(ctx context.Context, f Filter) (Page[ReceiptRow], error) {
	rows, err := r.db.ReceiptsPage(ctx, reports.ReceiptsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		Decision:       chosen[ledger.Decision](f.State),
		Reason:         chosen[ledger.Reason](f.Reason),
	})
	if err != nil {
		return Page[ReceiptRow]{}, fmt.Errorf("list receipts: %w", err)
	}
	receipts := convert(rows, func(row reports.ReceiptsPageRow) ReceiptRow {
		request := Request{Receipt: ledger.Receipt(row.Receipt), RequestID: row.CorrelationID}
		return ReceiptRow{Request: request, Email: row.Email, ExternalID: row.ExternalID, MailState: row.Delivery}
	})
	return pageOf(receipts, f, func(row ReceiptRow) Cursor { return Cursor{row.CreatedAt, row.CommandID} }), nil
}

// CommandRow is one idempotency key, with what its request led to.
type CommandRow struct {
	ID             uuid.UUID
	CreatedAt      time.Time
	UserID         uuid.UUID
	VerificationID uuid.UUID
	Email          string
	Status         ledger.CommandStatus
	// Reason is nil if a mail was sent.
	Reason     *ledger.Reason
	Replays    int
	RequestKey string
	RequestID  uuid.UUID
}

// Commands lists requests by their idempotency keys.
func (r *AppReader) Commands(ctx context.Context, f Filter) (Page[CommandRow], error) {
	rows, err := r.db.CommandsPage(ctx, reports.CommandsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		Status:         chosen[ledger.CommandStatus](f.State),
		Reason:         chosen[ledger.Reason](f.Reason),
	})
	if err != nil {
		return Page[CommandRow]{}, fmt.Errorf("list commands: %w", err)
	}
	commands := convert(rows, func(row reports.CommandsPageRow) CommandRow {
		return CommandRow{
			ID:             row.Command.ID,
			CreatedAt:      row.Command.CreatedAt,
			UserID:         row.Command.UserID,
			VerificationID: row.VerificationID,
			Email:          row.Email,
			Status:         row.Command.Status,
			Reason:         row.Reason,
			Replays:        row.Replays,
			RequestKey:     row.Command.IdempotencyKey,
			RequestID:      row.Command.CorrelationID,
		}
	})
	return pageOf(commands, f, func(row CommandRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
}

// TokenRow is a token, with its state now.
type TokenRow struct {
	ledger.Token
	State ledger.TokenState
	Email string
	// Method is how its verification was proven, if it was.
	Method *ledger.Method
}

// Tokens lists tokens.
func (r *AppReader) Tokens(ctx context.Context, f Filter) (Page[TokenRow], error) {
	rows, err := r.db.TokensPage(ctx, reports.TokensPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		State:          f.State,
	})
	if err != nil {
		return Page[TokenRow]{}, fmt.Errorf("list tokens: %w", err)
	}
	tokens := convert(rows, func(row reports.TokensPageRow) TokenRow {
		token := tokenOf(row.Token)
		return TokenRow{Token: token, State: token.StateAt(row.Now), Email: row.Email, Method: row.Method}
	})
	return pageOf(tokens, f, func(row TokenRow) Cursor { return Cursor{row.IssuedAt, row.VerificationID} }), nil
}

// BlockRow is a block. Email and UserID are nil once its person is erased.
type BlockRow struct {
	ledger.Block
	Email  *string
	UserID *uuid.UUID
}

// Blocks lists the blocks that are in force.
func (r *Reader) Blocks(ctx context.Context, f Filter) (Page[BlockRow], error) {
	params := reports.BlocksPageParams{BeforeTime: f.Before.At, BeforeHash: f.Before.ID[:], Most: f.rowsToFetch()}
	if f.Address != "" {
		params.AddressHash = r.keyring.AddressHash(f.Address)
	}
	rows, err := r.db.BlocksPage(ctx, params)
	if err != nil {
		return Page[BlockRow]{}, fmt.Errorf("list blocks: %w", err)
	}
	blocks := convert(rows, func(row reports.BlocksPageRow) BlockRow {
		return BlockRow{Block: ledger.Block(row.Block), Email: row.Email, UserID: row.UserID}
	})
	// A block has no id, but its hash has an id's 16 bytes.
	return pageOf(blocks, f, func(row BlockRow) Cursor { return Cursor{row.CreatedAt, uuid.UUID(row.AddressHash)} }), nil
}
