package verification

import (
	"context"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
)

// Resend asks for another mail, and reopens an expired verification.
func (s *Service) Resend(ctx context.Context, caller Caller, id uuid.UUID, entry ledger.EntryPoint) (Answer, error) {
	return s.send(ctx, request{Caller: caller, entry: entry, resend: id, fingerprint: s.Keys.ResendFingerprint(id)})
}

// ResendAsOperator asks through the same decision, and may override the cooldown.
func (s *Service) ResendAsOperator(ctx context.Context, requestID, id uuid.UUID, override bool, act audit.Act) (Answer, error) {
	if err := act.RequireReason(); err != nil {
		return Answer{}, err
	}
	action := audit.Resend
	if override {
		action = audit.ResendOverride
	}
	return s.send(ctx, request{
		Caller: Caller{Key: act.Key, RequestID: requestID}, entry: ledger.EntryPointConsole, resend: id, override: override,
		fingerprint: s.Keys.OperatorResendFingerprint(id, override),
		also: func(tx *postgres.Tx, user uuid.UUID) error {
			act.Key = "" // the command holds the key
			return act.Record(ctx, tx, action, auditSubject(id), &user)
		},
	})
}
