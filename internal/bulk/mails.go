package bulk

// This file selects the verifications whose mails match a filter, and cancels them. resend.go resends them.

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/report"
	"counterfoil/internal/task"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// selectSize is how many mails one step selects. It is larger than stepSize, because selecting locks no user.
const selectSize = 2000

// Selection is what the list of an app's mails showed under a filter, on all of its pages, at one moment. An action takes
// only one purpose, because a resend or a cancel means something else for each. That is the filter's purpose, or else verify.
type Selection struct {
	App     ledger.App
	Filter  report.Filter
	ShownAt time.Time
	// Confirmed is the number of verifications that the operator was asked to confirm, or zero if that is not known.
	Confirmed int
}

// Purpose returns the purpose of the mails that an action on the selection takes.
func (s Selection) Purpose() ledger.Purpose { return cmp.Or(s.Filter.Purpose, ledger.PurposeVerify) }

// filter returns the selection's filter, narrowed so that it matches no mail that the operator can't have seen: none that was
// queued later, and none that came to have the wanted state or cause later.
func (s Selection) filter() report.Filter {
	f := s.Filter
	f.Purpose = s.Purpose()
	f.Before = f.Before.Until(s.ShownAt)
	if f.State != "" || f.Cause != "" {
		f.EndedBy = &s.ShownAt
	}
	return f
}

// Count returns the size that a selection has with each purpose. A purpose with no mail is left out.
func (a *Actions) Count(ctx context.Context, s Selection) (map[ledger.Purpose]report.MailCount, error) {
	everyPurpose := s.filter()
	everyPurpose.Purpose = ""
	return a.reports.For(s.App.ID).CountMails(ctx, everyPurpose)
}

// Words describes the selection's filter. It never names an address, because the audit log keeps these words for good.
func (s Selection) Words() string {
	f := s.Filter
	var parts []string
	add := func(applies bool, words string) {
		if applies {
			parts = append(parts, words)
		}
	}
	add(f.Address != "", "one address")
	add(f.Verification != nil, "one verification")
	add(true, "purpose "+string(s.Purpose()))
	add(f.State != "", "state "+f.State)
	add(f.Cause != "", "cause "+string(f.Cause))
	add(f.Origin != "", "origin "+string(f.Origin))
	add(f.Tag != "", "tag "+f.Tag)
	add(f.Relay != "", "relay "+f.Relay)
	add(f.Domain != "", "domain "+f.Domain)
	add(f.Since.Year() > 1970, "from "+moment(f.Since)) // an open period begins on 1 January 1970
	add(true, "until "+moment(s.filter().Before.At))
	return auditlog.InApp("mails: "+strings.Join(parts, ", "), s.App.Slug)
}

func moment(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// mailsParams is the stored form of a Selection.
type mailsParams struct {
	App     ledger.AppID `json:"app"`
	ShownAt time.Time    `json:"shown_at"`
	// The filter's address is not stored. AddressOf names a verification of the address instead, and so leads nowhere after an erasure.
	Filter    report.Filter `json:"filter"`
	AddressOf *uuid.UUID    `json:"address_of,omitzero"`
}

// mailsCursor says how far the selecting has come.
type mailsCursor struct {
	Before     report.Cursor `json:"before"`
	IsSelected bool          `json:"is_selected"`
}

// StartOnMails starts a task of the kind Resend or Cancel on the verifications of a selection's mails, and returns the task's id.
func (a *Actions) StartOnMails(ctx context.Context, kind task.Kind, s Selection, act auditlog.Act) (uuid.UUID, error) {
	if err := act.RequireReason(); err != nil {
		return uuid.Nil, err
	}
	counts, err := a.reports.For(s.App.ID).CountMails(ctx, s.filter())
	if err != nil {
		return uuid.Nil, err
	}
	params := mailsParams{App: s.App.ID, ShownAt: s.ShownAt, Filter: s.filter()}
	if address := params.Filter.Address; address != "" {
		if params.AddressOf, err = postgres.Optional(a.db.VerificationNewestOfAddress(ctx, address)); err != nil {
			return uuid.Nil, fmt.Errorf("find the address's verification: %w", err)
		}
		if params.AddressOf == nil {
			return uuid.Nil, ErrNothingToDo
		}
	}
	// The task's total is the number that the operator saw, so that its page can account for each of them.
	total := counts[s.Purpose()].Verifications
	if total > 0 && s.Confirmed > 0 {
		total = s.Confirmed
	}
	return a.start(ctx, task.Spec{Kind: kind, Params: params, Total: total}, s.Words(), act)
}

func (a *Actions) mailsStep(ctx context.Context, t task.Task) (task.Write, error) {
	var params mailsParams
	var cursor mailsCursor
	if err := t.Decode(&params, &cursor); err != nil {
		return nil, err
	}
	switch {
	case !cursor.IsSelected:
		return a.selectMails(ctx, t, params, cursor)
	case t.Kind == Cancel:
		return a.cancelItems(ctx, t)
	}
	return a.resendItems(ctx, t, params.ShownAt)
}

func (a *Actions) selectMails(ctx context.Context, t task.Task, params mailsParams, cursor mailsCursor) (task.Write, error) {
	page, err := a.nextMails(ctx, params, cursor)
	if err != nil {
		return nil, err
	}
	items := queries.TaskItemsInsertParams{TaskID: t.ID}
	for _, mail := range page.Rows {
		items.VerificationIds = append(items.VerificationIds, mail.VerificationID)
		items.Times = append(items.Times, mail.CreatedAt)
	}
	next := mailsCursor{IsSelected: true}
	if page.Older != nil {
		next = mailsCursor{Before: *page.Older}
	}
	return func(ctx context.Context, tx *postgres.Tx) (task.Progress, error) {
		if err := tx.TaskItemsInsert(ctx, items); err != nil {
			return task.Progress{}, fmt.Errorf("store the selected verifications: %w", err)
		}
		return task.Progress{Cursor: next}, nil
	}, nil
}

// nextMails reads the next page of the selection, with the query of the console's list.
func (a *Actions) nextMails(ctx context.Context, params mailsParams, cursor mailsCursor) (none report.Page[report.MailRow], err error) {
	filter := params.Filter
	filter.Size = selectSize
	if !cursor.Before.At.IsZero() {
		filter.Before = cursor.Before
	}
	if params.AddressOf != nil {
		filter.Address, err = a.db.VerificationAddress(ctx, *params.AddressOf)
		if postgres.NoRows(err) {
			return none, nil // the person has been erased
		}
		if err != nil {
			return none, fmt.Errorf("read the selected address: %w", err)
		}
	}
	return a.reports.For(params.App).Mails(ctx, filter)
}

// cancelOutcomes maps the status that a verification had to the outcome of cancelling it. An erased verification has no status.
var cancelOutcomes = map[ledger.Status]string{
	ledger.StatusPending:   Cancelled,
	ledger.StatusVerified:  AlreadyVerified,
	ledger.StatusCancelled: AlreadyCancelled,
	"":                     Erased,
}

func (a *Actions) cancelItems(ctx context.Context, t task.Task) (task.Write, error) {
	act, err := a.actOf(ctx, t)
	if err != nil {
		return nil, err
	}
	ids, err := a.db.TaskItemsPending(ctx, t.ID, stepSize)
	if err != nil {
		return nil, fmt.Errorf("read the verifications to cancel: %w", err)
	}
	return func(ctx context.Context, tx *postgres.Tx) (task.Progress, error) {
		statuses, err := verification.CancelAll(ctx, tx, ids, act)
		if err != nil {
			return task.Progress{}, err
		}
		var outcomes []string
		for _, id := range ids {
			outcomes = append(outcomes, cancelOutcomes[statuses[id]])
		}
		return settle(ctx, tx, t, ids, outcomes)
	}, nil
}
