package verification

import (
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/queries"
)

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

// suggest adds the address that was probably meant, if this is the receipt of a create.
func (r *Receipt) suggest(asked address.Address) {
	if r.EntryPoint != ledger.EntryPointAPICreate {
		return
	}
	if meant, ok := asked.Suggestion(); ok {
		r.SuggestedEmail = new(meant.String())
	}
}

func (s *Service) receiptOf(row queries.Receipt) Receipt {
	return Receipt{
		CommandID: row.CommandID, VerificationID: row.VerificationID, PageURL: s.PublicURL + PagePath(row.VerificationID),
		Decision: row.Decision, Reason: row.Reason,
		TokenVersion: row.TokenVersion, TokenAction: row.TokenAction, OutboxEventID: row.OutboxEventID,
		CooldownBucket: row.CooldownBucket.UTC(), CooldownOverridden: row.CooldownOverridden, RetryAt: utc(row.RetryAt),
		EntryPoint: row.EntryPoint, SettingsVersion: row.SettingsVersion, CreatedAt: row.CreatedAt.UTC(),
	}
}

// PagePath is the path of a verification's waiting page.
func PagePath(id uuid.UUID) string { return "/verifications/" + id.String() }

func utc(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
