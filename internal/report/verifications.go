package report

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// maxScanned is how many verifications one page looks at. No index has a status or a mail's state, since
// each would slow every confirmation. So a page that filters by those costs this much at most, and may be short.
const maxScanned = 2000

// VerificationFilter chooses a page of an app's verifications. An empty field matches all.
type VerificationFilter struct {
	Before Cursor
	After  time.Time
	Size   int

	// Address is folded, as addresses are compared. UserID is the app's.
	Address  string
	UserID   string
	Status   ledger.Status
	Delivery ledger.MailState
}

// VerificationRow is a verification, with whose it is and what became of its last mail.
type VerificationRow struct {
	ledger.Verification
	// Status hides the stored one. Unlike that, it may be expired.
	Status     ledger.Status
	ExternalID string
	Origin     ledger.Origin
	// LastMail is nil if there was none. It has only the state and the failure.
	LastMail *ledger.Mail
}

// Verifications lists an app's verifications. A short or empty page may have more after it: only one with no Older is the last.
func (r *AppReader) Verifications(ctx context.Context, f VerificationFilter) (Page[VerificationRow], error) {
	scan := f.Size + 1
	if f.Status != "" || f.Delivery != "" {
		scan = maxScanned
	}
	window, err := r.newestBefore(ctx, f, scan)
	if err != nil {
		return Page[VerificationRow]{}, err
	}
	rows, err := r.db.VerificationsAmong(ctx, reports.VerificationsAmongParams{
		Ids:      convert(window, func(row reports.VerificationsWindowRow) uuid.UUID { return row.ID }),
		Status:   string(f.Status),
		Delivery: string(f.Delivery),
		Most:     f.Size + 1,
	})
	if err != nil {
		return Page[VerificationRow]{}, fmt.Errorf("read a page of verifications: %w", err)
	}
	page := pageOf(convert(rows, verificationRowOf), Filter{Size: f.Size}, func(row VerificationRow) Cursor { return Cursor{row.CreatedAt, row.ID} })
	if page.Older == nil && len(window) == scan {
		last := window[scan-1]
		page.Older = &Cursor{last.CreatedAt, last.ID}
	}
	return page, nil
}

// newestBefore applies the filters that have an index.
func (r *AppReader) newestBefore(ctx context.Context, f VerificationFilter, most int) (_ []reports.VerificationsWindowRow, err error) {
	params := reports.VerificationsWindowParams{
		AppID:      r.app,
		AfterTime:  f.After,
		BeforeTime: f.Before.At,
		BeforeID:   f.Before.ID,
		Address:    f.Address,
		ByUser:     f.UserID != "",
		UserIds:    []uuid.UUID{uuid.Nil}, // the query runs once for each id, so it needs one even with no user
		Most:       most,
	}
	if params.ByUser {
		if params.UserIds, err = r.usersNamed(ctx, f.UserID); err != nil {
			return nil, err
		}
	}
	window, err := r.db.VerificationsWindow(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("find a page of verifications: %w", err)
	}
	return window, nil
}

// usersNamed has the API's user first.
func (r *AppReader) usersNamed(ctx context.Context, userID string) ([]uuid.UUID, error) {
	users, err := r.db.UsersNamed(ctx, userID, r.app)
	if err != nil {
		return nil, fmt.Errorf("find the person's users: %w", err)
	}
	return users, nil
}

func verificationRowOf(row reports.VerificationsAmongRow) VerificationRow {
	v := ledger.Verification(row.Verification)
	listed := VerificationRow{Verification: v, Status: v.StatusAt(row.Now, row.LinkExpiresAt), ExternalID: row.ExternalID, Origin: row.Origin}
	if row.MailState != nil {
		listed.LastMail = &ledger.Mail{State: *row.MailState, FailureReason: row.FailureReason, Cause: row.Cause}
	}
	return listed
}
