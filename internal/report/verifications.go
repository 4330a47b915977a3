package report

// This file reads the API's list of verifications.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/queries/reports"
)

// maxScanned is the most verifications that are examined for one page. The status and the mail's state have no index, because
// an index would slow every confirmation. A page that filters by them stops after this many rows, and may be short.
const maxScanned = 2000

// VerificationFilter chooses a page of an app's verifications. An empty field matches all.
type VerificationFilter struct {
	Before Cursor
	After  time.Time
	Size   int
	// Purposes lists the purposes to include. It is the only field that matches nothing if it is empty.
	Purposes []ledger.Purpose

	// Address must be in its folded form (see address.Address.Folded). UserID is the app's own user_id.
	Address  string
	UserID   string
	Tag      string
	Status   ledger.Status
	Delivery ledger.MailState
}

// VerificationRow is a verification with its user's user_id and origin, and the state of its last mail.
type VerificationRow struct {
	ledger.Verification
	// Status shadows the stored Verification.Status. It is computed from the current time, so it can also be "expired".
	Status     ledger.Status
	ExternalID string
	Origin     ledger.Origin
	// LastMail is nil if no mail was queued. Only its State, FailureReason and Cause are set.
	LastMail *ledger.Mail
}

// Verifications returns a page of an app's verifications. More pages may follow a short or empty page. The list has
// ended only when Older is nil.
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
	page := PageOf(convert(rows, verificationRowOf), f.Size, func(row VerificationRow) Cursor { return Cursor{row.CreatedAt, row.ID} })
	if page.Older == nil && len(window) == scan {
		last := window[scan-1]
		page.Older = &Cursor{last.CreatedAt, last.ID}
	}
	return page, nil
}

// newestBefore returns the ids and times of the newest verifications before the cursor. It applies only the filters
// that have an index: time, purpose, address, tag and user.
func (r *AppReader) newestBefore(ctx context.Context, f VerificationFilter, most int) (window []reports.VerificationsWindowRow, err error) {
	params := reports.VerificationsWindowParams{
		AppID:      r.app,
		AfterTime:  f.After,
		BeforeTime: f.Before.At,
		BeforeID:   f.Before.ID,
		Address:    f.Address,
		Tag:        f.Tag,
		ByUser:     f.UserID != "",
		UserIds:    []uuid.UUID{uuid.Nil}, // the query runs once for each id, so it needs one even with no user
		Most:       most,
	}
	if params.ByUser {
		if params.UserIds, err = r.usersNamed(ctx, f.UserID); err != nil {
			return nil, err
		}
	}
	// Each purpose gets its own query, so that the planner can choose that purpose's index.
	for _, purpose := range f.Purposes {
		params.Purpose = purpose
		rows, err := r.db.VerificationsWindow(ctx, params)
		if err != nil {
			return nil, fmt.Errorf("find a page of verifications: %w", err)
		}
		window = append(window, rows...)
	}
	slices.SortFunc(window, func(a, b reports.VerificationsWindowRow) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), bytes.Compare(b.ID[:], a.ID[:]))
	})
	return window[:min(len(window), most)], nil
}

// usersNamed returns the ids of the user rows that have this user_id. If there are two, the API's row
// comes before the hosted signup's.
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
