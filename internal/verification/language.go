package verification

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/queries"
)

// SetLanguage gives an open verification the language that its person chose. Mail that is already queued keeps its own.
func (s *Service) SetLanguage(ctx context.Context, id uuid.UUID, language string) error {
	if err := s.db.VerificationSetLocale(ctx, queries.VerificationSetLocaleParams{ID: id, AppID: s.app, Locale: language}); err != nil {
		return fmt.Errorf("change the verification's language: %w", err)
	}
	return nil
}
