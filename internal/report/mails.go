package report

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// MailRow is a mail, with the last that was heard of it.
type MailRow struct {
	ledger.Mail
	Email  string
	UserID uuid.UUID
	// Relay is that of its last attempt. Reply is from its bounce, or else from that attempt.
	Relay    string
	Reply    string
	Attempts int
}

// Mails lists mails.
func (r *AppReader) Mails(ctx context.Context, f Filter) (Page[MailRow], error) {
	params := reports.MailsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		State:          chosen[ledger.MailState](f.State),
		Cause:          string(f.Cause),
		Relay:          f.Relay,
		Domain:         f.Domain,
	}
	for _, reason := range ledger.ReasonsOf(f.Cause) {
		params.Reasons = append(params.Reasons, string(reason))
	}
	rows, err := r.db.MailsPage(ctx, params)
	if err != nil {
		return Page[MailRow]{}, fmt.Errorf("list mails: %w", err)
	}
	mails := convert(rows, func(row reports.MailsPageRow) MailRow {
		return MailRow{
			Mail:     ledger.Mail(row.OutboxEvent),
			Email:    row.Email,
			UserID:   row.UserID,
			Relay:    row.Relay,
			Reply:    row.Reply,
			Attempts: row.Attempts,
		}
	})
	return pageOf(mails, f, func(row MailRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
}

// SentMail is a mail with its recipient, and the settings that it was written under.
type SentMail struct {
	ledger.Mail
	Email    string
	UserID   uuid.UUID
	Origin   ledger.Origin
	IsChange bool
	Settings *settings.Settings
}

// Mail reads one mail.
func (r *Reader) Mail(ctx context.Context, id uuid.UUID) (SentMail, error) {
	row, err := r.db.PersonMail(ctx, id)
	if postgres.NoRows(err) {
		return SentMail{}, problem.New(problem.NotFound, "There is no such mail.")
	}
	if err != nil {
		return SentMail{}, fmt.Errorf("read the mail: %w", err)
	}
	mail := SentMail{Mail: ledger.Mail(row.OutboxEvent), Email: row.Email, UserID: row.UserID, Origin: row.Origin, IsChange: row.IsChange}
	mail.Settings, err = r.settings.Version(ctx, mail.SettingsVersion)
	return mail, err
}
