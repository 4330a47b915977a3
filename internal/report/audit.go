package report

import (
	"context"
	"fmt"
	"strings"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// AuditLog lists what operators did.
func (r *Reader) AuditLog(ctx context.Context, f Filter) (Page[ledger.AuditEntry], error) {
	rows, err := r.db.AuditPage(ctx, reports.AuditPageParams{
		BeforeTime: f.Before.At,
		BeforeID:   f.Before.ID,
		Most:       f.rowsToFetch(),
		Since:      f.Since,
		Action:     f.Action,
		Actor:      f.Actor,
	})
	if err != nil {
		return Page[ledger.AuditEntry]{}, fmt.Errorf("list the audit log: %w", err)
	}
	cursorOf := func(entry ledger.AuditEntry) Cursor { return Cursor{entry.CreatedAt, entry.ID} }
	return pageOf(convert(rows, auditEntryOf), f, cursorOf), nil
}

// SubjectWords is an audit row's subject for a reader. Release 0.1.0 stored one with a kind of bounce in it.
func SubjectWords(subject string) string {
	return strings.Replace(subject, "block after a hard_bounce", "block after a bounce", 1)
}

func auditEntryOf(row reports.AuditLog) ledger.AuditEntry { return ledger.AuditEntry(row) }
