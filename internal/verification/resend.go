package verification

import (
	"context"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
)

// Resend asks for another mail, and reopens an expired verification.
func (s *Service) Resend(ctx context.Context, caller Caller, id uuid.UUID, from ledger.EntryPoint) (Answer, error) {
	return s.send(ctx, sendRequest{
		Caller:      caller,
		entryPoint:  from,
		fingerprint: s.keyring.ResendFingerprint(id),
		resendID:    id,
	})
}

// ResendAsOperator asks through the same decision, and may override the cooldown.
func (s *Service) ResendAsOperator(ctx context.Context, requestID, id uuid.UUID, override bool, act audit.Act) (Answer, error) {
	if err := act.RequireReason(); err != nil {
		return Answer{}, err
	}
	return s.send(ctx, sendRequest{
		Caller:      Caller{Key: act.Key, RequestID: requestID},
		entryPoint:  ledger.EntryPointConsole,
		fingerprint: s.keyring.OperatorResendFingerprint(id, override),
		resendID:    id,
		operator:    &operatorResend{act: act, overrideCooldown: override},
	})
}
