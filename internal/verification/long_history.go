package verification

// Anyone can request mail for a person for days, and each request adds rows. Deleting 250,000 rows in one transaction would
// outlast the request's deadline, and hold the person's lock all that time. So the erasure of a long history first deletes,
// in short steps, the rows that were added without sending a mail, and the single-use verifications, such as years of sign-ins.
// The mail budgets keep the other rows few. Each step commits by itself and leaves the ledger consistent. The remaining rows
// are then erased in one transaction, as usual.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// stepRows is the most rows of one kind that a step changes. Such a step takes some tens of milliseconds.
	stepRows = 1000
	// stepUsers is the most users that a step locks, because advisory locks take up PostgreSQL's shared lock table.
	stepUsers = 100
	// stepTime is the deadline of each step, so that long work still fails quickly if the database is unreachable.
	stepTime = 4 * time.Second
)

func withStepTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTime)
}

// inSteps calls step until it fails or reports that there is no more to do. Each call has its own deadline, and ignores that of ctx.
func inSteps(ctx context.Context, step func(context.Context) (more bool, err error)) error {
	for {
		stepCtx, cancel := withStepTime(ctx)
		more, err := step(stepCtx)
		cancel()
		if err != nil || !more {
			return err
		}
	}
}

// erasureScope says whether an erasure deletes all of a user's verifications, or only the unverified ones.
type erasureScope int

const (
	wholePerson erasureScope = iota
	unverifiedOnly
)

// shortenIfLong deletes most of the users' history in short steps. It does nothing if one transaction can erase the whole history.
func (s *Service) shortenIfLong(ctx context.Context, users []uuid.UUID, scope erasureScope) error {
	rows, err := s.db.HistoryCount(ctx, stepRows, users)
	if err != nil {
		return fmt.Errorf("measure the person's history: %w", err)
	}
	if rows < stepRows {
		return nil
	}
	for _, user := range users {
		walk := historyWalk{service: s, user: user, scope: scope}
		if err := inSteps(ctx, walk.step); err != nil {
			return fmt.Errorf("shorten a long history: %w", err)
		}
	}
	return nil
}

// historyWalk shortens one user's history. It goes through the user's verifications a page at a time, the newest first.
type historyWalk struct {
	service *Service
	user    uuid.UUID
	scope   erasureScope

	// newest is the user's newest verification. It is kept, so that the person can still be found if the erasure is interrupted.
	newest uuid.UUID
	// last is the final row of the page that was read most recently. It is nil at the start.
	last *queries.HistoryPageRow
	// page has the verifications that the steps are working on, and is empty between pages.
	page []uuid.UUID
}

func (w *historyWalk) step(ctx context.Context) (more bool, err error) {
	if len(w.page) == 0 {
		return w.readNextPage(ctx)
	}
	if w.scope == wholePerson {
		typos, err := w.service.db.HistoryCorrectedAttempts(ctx, w.page, stepUsers)
		if err != nil {
			return false, fmt.Errorf("read the corrected attempts: %w", err)
		}
		if len(typos) > 0 {
			return true, w.service.db.Transact(ctx, func(tx *postgres.Tx) error { return w.service.eraseTyposStep(ctx, tx, typos) })
		}
	}
	return true, w.service.db.Transact(ctx, func(tx *postgres.Tx) error { return w.shortenPage(ctx, tx) })
}

func (w *historyWalk) readNextPage(ctx context.Context) (more bool, err error) {
	params := queries.HistoryPageParams{UserID: w.user, BeforeTime: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), Most: stepRows / 2}
	if w.last != nil {
		params.BeforeTime, params.BeforeID = w.last.CreatedAt, w.last.ID
	}
	rows, err := w.service.db.HistoryPage(ctx, params)
	if err != nil {
		return false, fmt.Errorf("read a page of verifications: %w", err)
	}
	for _, row := range rows {
		if w.last == nil {
			w.newest = row.ID
		}
		w.last = &row
		if w.scope == wholePerson || row.Status != ledger.StatusVerified {
			w.page = append(w.page, row.ID)
		}
	}
	return len(rows) > 0, nil
}

// shortenPage works on the page of verifications that readNextPage last read. It deletes a limited number of the rows that depend on them.
// Once none are left, it deletes the verifications that are single-use or never had a mail, and empties the page so that
// the next page is read.
func (w *historyWalk) shortenPage(ctx context.Context, tx *postgres.Tx) error {
	if err := lockForErasure(ctx, tx, []uuid.UUID{w.user}); err != nil {
		return err
	}
	if more, err := deleteDependants(ctx, tx, w.page); err != nil || more {
		return err
	}
	unlimited, err := tx.HistoryUnlimited(ctx, w.page)
	if err != nil {
		return fmt.Errorf("find the attempts to delete in this step: %w", err)
	}
	w.page = nil
	return w.service.deleteAttempts(ctx, tx, slices.DeleteFunc(unlimited, func(v queries.Verification) bool { return v.ID == w.newest }))
}

func (s *Service) eraseTyposStep(ctx context.Context, tx *postgres.Tx, typos []queries.Verification) error {
	if err := lockForErasure(ctx, tx, usersOf(typos)); err != nil {
		return err
	}
	if more, err := deleteDependants(ctx, tx, idsOf(typos)); err != nil || more {
		return err
	}
	return s.deleteAttempts(ctx, tx, typos)
}

// deleteDependants removes one step's worth of the rows that refer to these verifications: retries, suppressed
// requests, uses of tokens, and the references from mistyped signups. It reports whether more may be left.
func deleteDependants(ctx context.Context, tx *postgres.Tx, verifications []uuid.UUID) (more bool, err error) {
	suppressed, err := tx.HistorySuppressedCommands(ctx, verifications, stepRows)
	if err != nil {
		return false, fmt.Errorf("find suppressed requests: %w", err)
	}
	mailed, err := tx.HistoryMailedCommands(ctx, verifications)
	if err != nil {
		return false, fmt.Errorf("find the requests that had a mail: %w", err)
	}
	// Delete retries first. Deleting a command (a stored request for a mail) cascades to its retries, and there may be any number of them.
	retries, err := tx.HistoryDeleteReplays(ctx, slices.Concat(suppressed, mailed), stepRows)
	if err != nil {
		return false, fmt.Errorf("delete retries: %w", err)
	}
	if retries == stepRows {
		return true, nil
	}
	if err := tx.HistoryDeleteCommands(ctx, suppressed); err != nil {
		return false, fmt.Errorf("delete suppressed requests: %w", err)
	}
	uses, err := tx.HistoryDeleteUses(ctx, verifications, stepRows)
	if err != nil {
		return false, fmt.Errorf("delete uses of tokens: %w", err)
	}
	unlinked, err := tx.HistoryUnlinkCorrections(ctx, verifications, stepRows)
	if err != nil {
		return false, fmt.Errorf("unlink corrected attempts: %w", err)
	}
	return len(suppressed) == stepRows || uses == stepRows || unlinked == stepRows, nil
}
