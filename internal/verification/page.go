package verification

// A database may be many milliseconds away, so a public page reads all that it needs in one round trip, before its handler runs.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// PageRequest says what a request to a public page names, and what its handler will ask for.
type PageRequest struct {
	Caller
	// SessionKey is the database key of the browser's session, or "".
	SessionKey string

	// A request names at most one of Verification and LinkHash. If that exists, it decides the app. Otherwise Slug does.
	Verification uuid.UUID
	LinkHash     []byte
	Slug         string

	// IsVisit records that the link was opened.
	IsVisit bool
	// Account is the signup that the page shows, if the request names no other. It does not decide the app.
	Account uuid.UUID

	// The two reads below need the app's id in advance. They are made for LikelyApp, and are discarded if that is the wrong app.
	LikelyApp ledger.AppID
	// ShowsProgress says that the handler will call Progress.
	ShowsProgress bool
	// SignupEmail is the address with which the handler will call Signup or Correct.
	SignupEmail string
}

// Page is what every public page needs before its handler runs.
type Page struct {
	// Session is the session's encoded data, or nil if the browser has no session.
	Session []byte
	App     ledger.App
	// Settings are those that apply to the person whose verification the request names, or else the app's newest.
	Settings *settings.Settings
	// Purpose is that of the verification that the request names, or verify if it names none.
	Purpose ledger.Purpose
	// Service is for this request alone. Its Get, Peek and Progress answer from the rows that OpenPage read, so they do not show the
	// request's own changes. No page needs them to, because a post ends in a redirect. A transaction always reads under its lock.
	Service *Service
}

// readAhead holds the rows that OpenPage read. A row is nil if it was not read or not found, and is then read when it is needed.
type readAhead struct {
	inForce    *settings.InForce
	record     *Record
	token      *ledger.Token
	progress   *progressRows
	hostedUser *hostedUserRow
}

// OpenPage reads a page's session, app and verification, and whatever else the request announces.
func (all *AllApps) OpenPage(ctx context.Context, r PageRequest) (Page, error) {
	var start queries.SessionFindForPageRow
	var ahead readAhead
	statements := append([]postgres.Statement{selectPageStart(ctx, r, &start)}, all.selectAhead(ctx, r, &ahead)...)
	var err error
	if r.IsVisit && r.LinkHash != nil {
		err = all.recordVisit(ctx, r.Caller, r.LinkHash, statements...)
	} else {
		err = all.db.ReadTogether(ctx, statements...)
	}
	if err != nil {
		return Page{}, err
	}

	ahead.inForce = &settings.InForce{
		Newest:     start.SettingsVersion,
		Experiment: start.Experiment,
		Treatment:  start.TreatmentVersion,
		Share:      start.TreatmentShare,
	}
	if start.ID != r.LikelyApp {
		ahead.progress, ahead.hostedUser = nil, nil
	}
	page := Page{
		Session: start.Data,
		App:     ledger.App{ID: start.ID, Slug: start.Slug, Name: start.Name, ClosedAt: start.ClosedAt, PublicURL: start.PublicURL},
		Purpose: ledger.PurposeVerify,
		Service: &Service{shared: all.shared, app: start.ID, ahead: ahead},
	}
	version := start.SettingsVersion
	if named := ahead.record; named != nil && named.ID != r.Account {
		page.Purpose, version = named.Purpose, named.settingsVersion
	}
	page.Settings, err = all.settings.Version(ctx, version)
	return page, err
}

func selectPageStart(ctx context.Context, r PageRequest, start *queries.SessionFindForPageRow) postgres.Statement {
	params := queries.SessionFindForPageParams{SessionKey: r.SessionKey, VerificationID: r.Verification, LinkHash: r.LinkHash, Slug: r.Slug}
	return func(q *queries.Queries) (err error) {
		*start, err = q.SessionFindForPage(ctx, params)
		if postgres.NoRows(err) {
			return problem.New(problem.NotFound, "There is no such app.")
		}
		return failedTo("read the session, the app and its settings' version", err)
	}
}

// selectAhead returns the statements that fill in ahead.
func (all *AllApps) selectAhead(ctx context.Context, r PageRequest, ahead *readAhead) (statements []postgres.Statement) {
	if r.LinkHash != nil {
		statements = all.selectLink(ctx, r.LinkHash, &ahead.token, &ahead.record)
	} else if id := cmp.Or(r.Verification, r.Account); id != uuid.Nil {
		statements = append(statements, all.selectRecord(ctx, id, nil, &ahead.record))
	}
	if r.LikelyApp == 0 {
		return statements
	}

	likely := all.For(r.LikelyApp)
	if r.ShowsProgress && r.Verification != uuid.Nil {
		ahead.progress = &progressRows{id: r.Verification}
		statements = append(statements, likely.selectProgress(ctx, r.Client, ahead.progress)...)
	}
	if parsed, err := address.Parse(r.SignupEmail); err == nil {
		ahead.hostedUser = &hostedUserRow{foldedAddress: parsed.Folded()}
		statements = append(statements, likely.selectHostedUser(ctx, ahead.hostedUser))
	}
	return statements
}

// failedTo adds what was being done to an error. It returns nil for nil.
func failedTo(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}
