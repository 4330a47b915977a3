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

// Until returns the cursor, moved back if necessary so that the rows before it are all older than end.
func (c Cursor) Until(end time.Time) Cursor {
	if end.After(c.At) {
		return c
	}
	return Cursor{At: end}
}

// Filter selects one page of a list. An empty field matches every row, and a list ignores the fields that don't apply to it.
//
// A bulk action stores its filter of mails as JSON, so the JSON names must not change. The address is never stored.
type Filter struct {
	Before Cursor `json:"before"`
	Size   int    `json:"-"`

	Since time.Time `json:"since"`
	// Address must be in its folded form (see address.Address.Folded).
	Address      string         `json:"-"`
	Verification *uuid.UUID     `json:"verification,omitzero"`
	Purpose      ledger.Purpose `json:"purpose,omitzero"`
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

// PageOf returns the first size rows as a page. Read one row more than size, which shows whether another page follows.
func PageOf[Row any](rows []Row, size int, cursorOf func(Row) Cursor) Page[Row] {
	if len(rows) <= size {
		return Page[Row]{Rows: rows}
	}
	return Page[Row]{Rows: rows[:size], Older: new(cursorOf(rows[size-1]))}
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

	// These fields are the verification's. For verify, a later create request may have changed Description and Methods.
	Purpose     ledger.Purpose
	Context     string
	Description string
	Methods     ledger.MethodSet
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
		Purpose:        string(f.Purpose),
		Decision:       chosen[ledger.Decision](f.State),
		Reason:         chosen[ledger.Reason](f.Reason),
	})
	if err != nil {
		return Page[ReceiptRow]{}, fmt.Errorf("list receipts: %w", err)
	}
	receipts := convert(rows, func(row reports.ReceiptsPageRow) ReceiptRow {
		return ReceiptRow{
			Request:     Request{Receipt: ledger.Receipt(row.Receipt), RequestID: row.CorrelationID},
			Email:       row.Email,
			ExternalID:  row.ExternalID,
			MailState:   row.Delivery,
			Purpose:     row.Purpose,
			Context:     row.Context,
			Description: row.Description,
			Methods:     row.Methods,
		}
	})
	return PageOf(receipts, f.Size, func(row ReceiptRow) Cursor { return Cursor{row.CreatedAt, row.CommandID} }), nil
}

// CommandRow is a request that was stored under an idempotency key, with its outcome.
type CommandRow struct {
	ID             uuid.UUID
	CreatedAt      time.Time
	UserID         uuid.UUID
	VerificationID uuid.UUID
	Email          string
	Purpose        ledger.Purpose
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
		Purpose:        string(f.Purpose),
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
			Purpose:        row.Purpose,
			Status:         row.Command.Status,
			Reason:         row.Reason,
			Replays:        row.Replays,
			RequestKey:     row.Command.IdempotencyKey,
			RequestID:      row.Command.CorrelationID,
		}
	})
	return PageOf(commands, f.Size, func(row CommandRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
}

// TokenRow is a token, with its state now.
type TokenRow struct {
	ledger.Token
	State   ledger.TokenState
	Email   string
	Purpose ledger.Purpose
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
		Purpose:        string(f.Purpose),
		State:          f.State,
	})
	if err != nil {
		return Page[TokenRow]{}, fmt.Errorf("list tokens: %w", err)
	}
	tokens := convert(rows, func(row reports.TokensPageRow) TokenRow {
		token := tokenOf(row.Token)
		return TokenRow{Token: token, State: token.StateAt(row.Now), Email: row.Email, Purpose: row.Purpose, Method: row.Method}
	})
	return PageOf(tokens, f.Size, func(row TokenRow) Cursor { return Cursor{row.IssuedAt, row.VerificationID} }), nil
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
	return PageOf(blocks, f.Size, func(row BlockRow) Cursor { return Cursor{row.CreatedAt, uuid.UUID(row.AddressHash)} }), nil
}

// MailRow is a mail with its recipient and the latest news of its delivery.
type MailRow struct {
	ledger.Mail
	Email   string
	UserID  uuid.UUID
	Purpose ledger.Purpose
	// Relay is the relay of the last attempt. Reply is the text of the mail's bounce or, without
	// one, the reply to that attempt.
	Relay    string
	Reply    string
	Attempts int
}

// MailCount says how many mails match a filter, and how many verifications they belong to.
type MailCount struct{ Mails, Verifications int }

// CountMails counts the mails on all pages of a filter, by purpose. A purpose with no mail is left out.
func (r *AppReader) CountMails(ctx context.Context, f Filter) (map[ledger.Purpose]MailCount, error) {
	rows, err := r.db.MailsCount(ctx, r.mailConditions(f))
	if err != nil {
		return nil, fmt.Errorf("count mails: %w", err)
	}
	counts := map[ledger.Purpose]MailCount{}
	for _, row := range rows {
		counts[row.Purpose] = MailCount{Mails: row.Mails, Verifications: row.Verifications}
	}
	return counts, nil
}

func (r *AppReader) mailConditions(f Filter) reports.MailsCountParams {
	return reports.MailsCountParams{
		AppID:          r.app,
		BeforeTime:     f.Before.At,
		BeforeID:       f.Before.ID,
		Since:          f.Since,
		Address:        f.Address,
		VerificationID: f.Verification,
		Purpose:        string(f.Purpose),
		State:          chosen[ledger.MailState](f.State),
		Cause:          string(f.Cause),
		Reasons:        asText(ledger.ReasonsOf(f.Cause)),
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
		Purpose:        where.Purpose,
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
			Purpose:  row.Purpose,
			Relay:    row.Relay,
			Reply:    row.Reply,
			Attempts: row.Attempts,
		}
	})
	return PageOf(mails, f.Size, func(row MailRow) Cursor { return Cursor{row.CreatedAt, row.ID} }), nil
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
	// MayHaveDiffered is true if a later request may have changed the verification's description and methods. The mail's own are
	// then unknown, so Description is empty and Methods has the default.
	MayHaveDiffered bool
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
	if row.HasLaterRequest {
		mail.MayHaveDiffered = true
		mail.Description = ""
		mail.Methods = row.Purpose.Rules().DefaultMethods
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
	return PageOf(convert(rows, auditEntryOf), f.Size, cursorOf), nil
}

// SubjectWords returns an audit entry's subject for display. It rewords the subjects that release 0.1.0 stored with
// the internal name "hard_bounce" in them.
func SubjectWords(subject string) string {
	return strings.Replace(subject, "block after a hard_bounce", "block after a bounce", 1)
}

func auditEntryOf(row reports.AuditLog) ledger.AuditEntry { return ledger.AuditEntry(row) }
