package verification

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
)

// maxReceipts bounds what one read returns. The console lists them all.
const maxReceipts = 1000

// Receipt is one send decision as callers see it. Its JSON is stored, and replayed byte for byte.
type Receipt struct {
	CommandID          uuid.UUID           `json:"command_id"`
	VerificationID     uuid.UUID           `json:"verification_id"`
	PageURL            string              `json:"page_url"`
	Decision           ledger.Decision     `json:"decision"`
	Reason             *ledger.Reason      `json:"reason"`
	TokenVersion       *int                `json:"token_version"`
	TokenAction        *ledger.TokenAction `json:"token_action"`
	OutboxEventID      *uuid.UUID          `json:"outbox_event_id"`
	CooldownBucket     time.Time           `json:"cooldown_bucket"`
	CooldownOverridden bool                `json:"cooldown_overridden"`
	RetryAt            *time.Time          `json:"retry_at"`
	EntryPoint         ledger.EntryPoint   `json:"entry_point"`
	SettingsVersion    int                 `json:"settings_version"`
	CreatedAt          time.Time           `json:"created_at"`
	SuggestedEmail     *string             `json:"suggested_email"`
}

// publicReceipt needs the email only for a create, whose receipt says what address was probably meant.
func publicReceipt(r ledger.Receipt, email, publicURL string) Receipt {
	receipt := Receipt{
		CommandID:          r.CommandID,
		VerificationID:     r.VerificationID,
		PageURL:            publicURL + PagePath(r.VerificationID),
		Decision:           r.Decision,
		Reason:             r.Reason,
		TokenVersion:       r.TokenVersion,
		TokenAction:        r.TokenAction,
		OutboxEventID:      r.OutboxEventID,
		CooldownBucket:     r.CooldownBucket.UTC(),
		CooldownOverridden: r.CooldownOverridden,
		EntryPoint:         r.EntryPoint,
		SettingsVersion:    r.SettingsVersion,
		CreatedAt:          r.CreatedAt.UTC(),
	}
	if r.RetryAt != nil {
		receipt.RetryAt = new(r.RetryAt.UTC())
	}
	if r.EntryPoint == ledger.EntryPointAPICreate {
		if meant, ok := address.Stored(email).Suggestion(); ok {
			receipt.SuggestedEmail = new(meant.String())
		}
	}
	return receipt
}

// PagePath is the path of a verification's waiting page.
func PagePath(id uuid.UUID) string { return "/verifications/" + id.String() }

// Receipts returns a verification's latest receipts, in the order they were written.
func (s *Service) Receipts(ctx context.Context, record Record) ([]Receipt, error) {
	rows, err := s.db.ReceiptsOfVerification(ctx, record.ID, maxReceipts)
	if err != nil {
		return nil, fmt.Errorf("read the receipts: %w", err)
	}
	current, err := s.settingsOf(ctx, s.settings, record)
	if err != nil {
		return nil, err
	}
	receipts := make([]Receipt, 0, len(rows))
	for _, row := range slices.Backward(rows) {
		receipts = append(receipts, publicReceipt(ledger.Receipt(row), record.Email, s.publicURLUnder(current)))
	}
	return receipts, nil
}

// Command is one request for a mail, with the answer that it got.
type Command struct {
	ID        uuid.UUID
	Status    ledger.CommandStatus
	Body      json.RawMessage
	Code      int
	RequestID uuid.UUID
}

// Command reads one.
func (s *Service) Command(ctx context.Context, id uuid.UUID) (Command, error) {
	row, err := s.db.CommandGet(ctx, id, s.app)
	if postgres.NoRows(err) {
		return Command{}, problem.New(problem.NotFound, "There is no such command.")
	}
	if err != nil {
		return Command{}, fmt.Errorf("read the command: %w", err)
	}
	return Command{ID: row.ID, Status: row.Status, Body: json.RawMessage(row.Response), Code: row.ResponseCode, RequestID: row.CorrelationID}, nil
}
