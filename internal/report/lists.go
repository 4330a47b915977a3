package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// Cursor names a row of a list. Lists are newest first, so the next page has the rows before it.
type Cursor struct {
	At time.Time `json:"at"`
	ID uuid.UUID `json:"id"`
}

// Newest is the cursor of a list's first page.
var Newest = Cursor{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

// Filter selects one page of a list. An empty field matches every row, and a list ignores the fields that don't apply to it.
//
// A bulk action stores its filter of mails as JSON, so the JSON names must not change. The address is never stored.
type Filter struct {
	Before Cursor `json:"before"`
	Size   int    `json:"-"`

	Since time.Time `json:"since"`
	// Address must be in its folded form (see address.Address.Folded).
	Address      string     `json:"-"`
	Verification *uuid.UUID `json:"verification,omitzero"`
	// State is a receipt's decision, a command's status, or a token's or a mail's state.
	State  string `json:"state,omitzero"`
	Reason string `json:"-"`

	// These fields filter mails. Relay must be in lower case, and matches any part of a relay's name.
	Cause  ledger.Cause  `json:"cause,omitzero"`
	Relay  string        `json:"relay,omitzero"`
	Domain string        `json:"domain,omitzero"`
	Origin ledger.Origin `json:"origin,omitzero"`
	Tag    string        `json:"tag,omitzero"`
	// EndedBy, if set, leaves out the mails that were sent, failed, bounced or were cancelled after that time.
	EndedBy *time.Time `json:"ended_by,omitzero"`

	// These fields filter the audit log. Actor must be in lower case, and matches any part of an actor's name.
	Action string `json:"-"`
	Actor  string `json:"-"`
}

// rowsToFetch returns the page size plus one. The extra row shows whether another page follows.
func (f Filter) rowsToFetch() int { return f.Size + 1 }

// Page is a part of a list.
type Page[Row any] struct {
	Rows []Row
	// Older is the cursor of the next page, or nil on the last page.
	Older *Cursor
}

func pageOf[Row any](rows []Row, f Filter, cursorOf func(Row) Cursor) Page[Row] {
	if len(rows) <= f.Size {
		return Page[Row]{Rows: rows}
	}
	return Page[Row]{Rows: rows[:f.Size], Older: new(cursorOf(rows[f.Size-1]))}
}

// chosen converts a filter's value to a query parameter. An empty value becomes NULL, which the queries treat as "match all".
func chosen[Word ~string](value string) *Word {
	if value == "" {
		return nil
	}
	return new(Word(value))
}

// ReceiptRow is a receipt with its person's address and user_id, and the state of its mail if one was queued.
type ReceiptRow struct {
	Request
	Email      string
	ExternalID string
	MailState  *ledger.MailState
}

// Receipts returns a page of the app's receipts. A receipt records whether a request led to a mail, and if not, why.
func (r *AppReader) Receipts(ctx context.Context, f Filter) (Page[ReceiptRow], error) {
	rows, err := r.db.ReceiptsPage(ctx, reports.ReceiptsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		Decision:       chosen[ledger.Decision](f.State),
		Reason:         chosen[ledger.Reason](f.Reason),
	})
	if err != nil {
		return Page[ReceiptRow]{}, fmt.Errorf("list receipts: %w", err)
	}
	receipts := convert(rows, func(row reports.ReceiptsPageRow) ReceiptRow {
		request := Request{Receipt: ledger.Receipt(row.Receipt), RequestID: row.CorrelationID}
		return ReceiptRow{Request: request, Email: row.Email, ExternalID: row.ExternalID, MailState: row.Delivery}
	})
	return pageOf(receipts, f, func(row ReceiptRow) Cursor { return Cursor{row.CreatedAt, row.CommandID} }), nil
}

// CommandRow is a request that was stored under an idempotency key, with its outcome.
type CommandRow struct {
	ID             uuid.UUID
	CreatedAt      time.Time
	UserID         uuid.UUID
	VerificationID uuid.UUID
	Email          string
	Status         ledger.CommandStatus
	// Reason is nil if a mail was sent.
	Reason     *ledger.Reason
	Replays    int
	RequestKey string
	RequestID  uuid.UUID
}

// Commands returns a page of the app's requests for a mail. A request and its retries with the same idempotency key share one row.
func (r *AppReader) Commands(ctx context.Context, f Filter) (Page[CommandRow], error) {
	rows, err := r.db.CommandsPage(ctx, reports.CommandsPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		Status:         chosen[ledger.CommandStatus](f.State),
		Reason:         chosen[ledger.Reason](f.Reason),
	})
	if err != nil {
		return Page[CommandRow]{}, fmt.Errorf("list commands: %w", err)
	}
	commands := convert(rows, func(row reports.CommandsPageRow) CommandRow {
		return CommandRow{
			ID:             row.Command.ID,
			CreatedAt:      row.Command.CreatedAt,
			UserID:         row.Command.UserID,
			VerificationID: row.VerificationID,
			Email:          row.Email,
			Status:         row.Command.Status,
			Reason:         row.Reason,
			Replays:        row.Replays,
			RequestKey:     row.Command.IdempotencyKey,
			RequestID:      row.Command.CorrelationID,
		}
	})
	return pageOf(commands, f, func(row CommandRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
}

// TokenRow is a token, with its state now.
type TokenRow struct {
	ledger.Token
	State ledger.TokenState
	Email string
	// Method is how the token's verification was verified, or nil if it has not been.
	Method *ledger.Method
}

// Tokens returns a page of the app's tokens that match the filter. A token is the link and the code that a mail carries.
func (r *AppReader) Tokens(ctx context.Context, f Filter) (Page[TokenRow], error) {
	rows, err := r.db.TokensPage(ctx, reports.TokensPageParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Most:           f.rowsToFetch(),
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		State:          f.State,
	})
	if err != nil {
		return Page[TokenRow]{}, fmt.Errorf("list tokens: %w", err)
	}
	tokens := convert(rows, func(row reports.TokensPageRow) TokenRow {
		token := tokenOf(row.Token)
		return TokenRow{Token: token, State: token.StateAt(row.Now), Email: row.Email, Method: row.Method}
	})
	return pageOf(tokens, f, func(row TokenRow) Cursor { return Cursor{row.IssuedAt, row.VerificationID} }), nil
}

// BlockRow is a block. Email and UserID are nil once its person is erased.
type BlockRow struct {
	ledger.Block
	Email  *string
	UserID *uuid.UUID
}

// Blocks lists the blocks that currently stop mail to an address.
func (r *Reader) Blocks(ctx context.Context, f Filter) (Page[BlockRow], error) {
	params := reports.BlocksPageParams{BeforeTime: f.Before.At, BeforeHash: f.Before.ID[:], Most: f.rowsToFetch()}
	if f.Address != "" {
		params.AddressHash = r.keyring.AddressHash(f.Address)
	}
	rows, err := r.db.BlocksPage(ctx, params)
	if err != nil {
		return Page[BlockRow]{}, fmt.Errorf("list blocks: %w", err)
	}
	blocks := convert(rows, func(row reports.BlocksPageRow) BlockRow {
		return BlockRow{Block: ledger.Block(row.Block), Email: row.Email, UserID: row.UserID}
	})
	// A cursor needs a UUID, and a block has no id. The address hash is also 16 bytes long, so it serves as one.
	return pageOf(blocks, f, func(row BlockRow) Cursor { return Cursor{row.CreatedAt, uuid.UUID(row.AddressHash)} }), nil
}

// MailRow is a mail with its recipient and the latest news of its delivery.
type MailRow struct {
	ledger.Mail
	Email  string
	UserID uuid.UUID
	// Relay is the relay of the last attempt. Reply is the text of the mail's bounce or, without
	// one, the reply to that attempt.
	Relay    string
	Reply    string
	Attempts int
}

// MailCount says how many mails match a filter, and how many verifications they belong to.
type MailCount struct{ Mails, Verifications int }

// CountMails counts the mails on all pages of a filter.
func (r *AppReader) CountMails(ctx context.Context, f Filter) (MailCount, error) {
	count, err := r.db.MailsCount(ctx, r.mailConditions(f))
	if err != nil {
		return MailCount{}, fmt.Errorf("count mails: %w", err)
	}
	return MailCount(count), nil
}

func (r *AppReader) mailConditions(f Filter) reports.MailsCountParams {
	return reports.MailsCountParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		State:          chosen[ledger.MailState](f.State),
		Cause:          string(f.Cause),
		Reasons:        convert(ledger.ReasonsOf(f.Cause), func(reason ledger.FailureReason) string { return string(reason) }),
		Relay:          f.Relay,
		Domain:         f.Domain,
		Origin:         chosen[ledger.Origin](string(f.Origin)),
		Tag:            f.Tag,
		EndedBy:        f.EndedBy,
	}
}

// Mails lists mails.
func (r *AppReader) Mails(ctx context.Context, f Filter) (Page[MailRow], error) {
	where := r.mailConditions(f)
	rows, err := r.db.MailsPage(ctx, reports.MailsPageParams{
		AppID:          where.AppID,
		BeforeTime:     where.BeforeTime,
		BeforeID:       where.BeforeID,
		Since:          where.Since,
		Address:        where.Address,
		VerificationID: where.VerificationID,
		State:          where.State,
		Cause:          where.Cause,
		Reasons:        where.Reasons,
		Relay:          where.Relay,
		Domain:         where.Domain,
		Origin:         where.Origin,
		Tag:            where.Tag,
		EndedBy:        where.EndedBy,
		Most:           f.rowsToFetch(),
	})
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
	Email       string
	UserID      uuid.UUID
	Origin      ledger.Origin
	IsChange    bool
	Purpose     ledger.Purpose
	Description string
	Methods     ledger.MethodSet
	Settings    *settings.Settings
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
	mail := SentMail{
		Mail:        ledger.Mail(row.OutboxEvent),
		Email:       row.Email,
		UserID:      row.UserID,
		Origin:      row.Origin,
		IsChange:    row.IsChange,
		Purpose:     row.Purpose,
		Description: row.Description,
		Methods:     row.Methods,
	}
	mail.Settings, err = r.settings.Version(ctx, mail.SettingsVersion)
	return mail, err
}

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

// SubjectWords returns an audit entry's subject for display. It rewords the subjects that release 0.1.0 stored with
// the internal name "hard_bounce" in them.
func SubjectWords(subject string) string {
	return strings.Replace(subject, "block after a hard_bounce", "block after a bounce", 1)
}

func auditEntryOf(row reports.AuditLog) ledger.AuditEntry { return ledger.AuditEntry(row) }

// maxScanned is the most verifications that are examined for one page. The status and the mail's state have no index, because
// an index would slow every confirmation. A page that filters by them stops after this many rows, and may be short.
const maxScanned = 2000

// VerificationFilter chooses a page of an app's verifications. An empty field matches all.
type VerificationFilter struct {
	Before Cursor
	After  time.Time
	Size   int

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
	page := pageOf(convert(rows, verificationRowOf), Filter{Size: f.Size}, func(row VerificationRow) Cursor { return Cursor{row.CreatedAt, row.ID} })
	if page.Older == nil && len(window) == scan {
		last := window[scan-1]
		page.Older = &Cursor{last.CreatedAt, last.ID}
	}
	return page, nil
}

// newestBefore returns the ids and times of the newest verifications before the cursor. It applies only the filters
// that have an index: time, address, tag and user.
func (r *AppReader) newestBefore(ctx context.Context, f VerificationFilter, most int) (_ []reports.VerificationsWindowRow, err error) {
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
	window, err := r.db.VerificationsWindow(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("find a page of verifications: %w", err)
	}
	return window, nil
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
