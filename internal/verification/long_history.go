package verification

// Anyone can press a person's buttons for days, and each press is a row. Deleting 250,000 of them in one
// transaction would outlast any request, and hold the person's lock meanwhile. So an erasure that meets a long
// history first deletes, in short steps, the rows that cost no mail to make: the budgets keep the others few.
// A step commits by itself, and leaves a ledger that keeps its promises. The rest is then erased at once, as usual.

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
	// stepRows is how many rows of one kind a step changes. That takes some tens of milliseconds.
	stepRows = 1000
	// stepUsers bounds the advisory locks of a step, which share PostgreSQL's lock table.
	stepUsers = 100
	// stepTime is each step's own deadline, so an absent database is still noticed as soon as ever.
	stepTime = 4 * time.Second
)

func withStepTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTime)
}

// inSteps calls step until it has no more to do. It outlasts the request's deadline, but not a step that fails.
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

// erasureScope is how much of its users' records an erasure takes.
type erasureScope int

const (
	wholePerson erasureScope = iota
	unverifiedOnly
)

// shortenIfLong changes nothing of a history that one transaction can erase.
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

// historyWalk goes through a user's verifications a page at a time, from the newest.
type historyWalk struct {
	service *Service
	user    uuid.UUID
	scope   erasureScope

	// newest stays, so that an erasure which is cut short can still find the person.
	newest uuid.UUID
	// last ends the page that was read last. It is nil at the start.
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

// shortenPage ends the page once its presses are gone, by deleting the verifications that never had a mail.
func (w *historyWalk) shortenPage(ctx context.Context, tx *postgres.Tx) error {
	if err := lockForErasure(ctx, tx, []uuid.UUID{w.user}); err != nil {
		return err
	}
	if more, err := deleteDependants(ctx, tx, w.page); err != nil || more {
		return err
	}
	unmailed, err := tx.HistoryUnmailed(ctx, w.page)
	if err != nil {
		return fmt.Errorf("find the attempts that had no mail: %w", err)
	}
	w.page = nil
	return w.service.deleteUnverified(ctx, tx, slices.DeleteFunc(unmailed, func(v queries.Verification) bool { return v.ID == w.newest }))
}

func (s *Service) eraseTyposStep(ctx context.Context, tx *postgres.Tx, typos []queries.Verification) error {
	if err := lockForErasure(ctx, tx, usersOf(typos)); err != nil {
		return err
	}
	if more, err := deleteDependants(ctx, tx, idsOf(typos)); err != nil || more {
		return err
	}
	return s.deleteUnverified(ctx, tx, typos)
}

// deleteDependants removes one step's worth of what hangs on these verifications: retries, suppressed requests,
// uses of tokens, and the links from mistyped attempts.
func deleteDependants(ctx context.Context, tx *postgres.Tx, verifications []uuid.UUID) (more bool, err error) {
	suppressed, err := tx.HistorySuppressedCommands(ctx, verifications, stepRows)
	if err != nil {
		return false, fmt.Errorf("find suppressed requests: %w", err)
	}
	mailed, err := tx.HistoryMailedCommands(ctx, verifications)
	if err != nil {
		return false, fmt.Errorf("find the requests that had a mail: %w", err)
	}
	// Retries go first, as one command would take any number of them along.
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
