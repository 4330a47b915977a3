package verification

import (
	"context"
	"log/slog"

	"github.com/google/uuid"
)

// ClaimCorrections follows a browser's own proof of a signup. The signups that this browser mistyped, and corrected
// to the proven address, now count among that person's records. A proof in any other browser claims nothing:
// anyone can "correct" a signup to another person's address, and that person may then click the mail.
//
// The proof has already committed, so a failure here must not fail the request.
func (s *Service) ClaimCorrections(ctx context.Context, proven Record, browserOwns []uuid.UUID) {
	// A correction leaves its browser with at least two signups.
	if !proven.Hosted() || len(browserOwns) < 2 {
		return
	}
	if err := s.db.CorrectionsMarkProven(ctx, browserOwns, proven.UserID); err != nil {
		slog.WarnContext(ctx, "a person's mistyped signups stay out of their records", "error", err)
	}
}
