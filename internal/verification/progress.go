package verification

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// Progress is what the waiting page and the API show about a verification: its last receipt, its last mail and what a resend would get.
type Progress struct {
	Record
	// LastReceipt is the newest receipt. It is nil if that receipt is for a reminder, or if retention has deleted the receipts.
	LastReceipt *ledger.Receipt
	// LastMail is nil if the verification has had no mail.
	LastMail *LastMail
	// Next is what the send rule would decide if this client asked for a resend now.
	Next sendrule.Verdict

	mailboxWrongCodes int
	signupWrongCodes  int
	settings          *settings.Settings
}

// Countdown is what an app needs to draw its own waiting screen. A part that doesn't apply is nil.
type Countdown struct {
	// RetryAt is the earliest time at which a resend will get a mail. It is nil if a resend would get one now, or if waiting won't help.
	RetryAt       *time.Time
	LinkExpiresAt *time.Time
	CodeExpiresAt *time.Time
	// GuessesLeft is 0 once the code is locked or has expired.
	GuessesLeft *int
}

// Countdown returns what an app's waiting screen counts down: when a resend is allowed, when the link and the code expire,
// and how many guesses are left. It is empty if the verification is verified or cancelled.
func (p Progress) Countdown() (c Countdown) {
	if !p.Open() {
		return c
	}
	retryAt := p.Next.RetryAt
	// p.Next may have been computed without the person's IP address, so only the last receipt shows that the client's budget is spent.
	if last := orZero(p.LastReceipt); orZero(last.Reason) == ledger.ReasonClientLimit && last.RetryAt.After(retryAt) {
		retryAt = *last.RetryAt
	}
	if retryAt.After(p.Now) {
		c.RetryAt = &retryAt
	}
	// While a bulk mail waits for its turn, nobody knows yet when its link and code will expire.
	if p.LastMail == nil || p.LastMail.Token.RevokedAt != nil || p.LastMail.Token.IsPausedAt(p.Now) {
		return c
	}
	token := p.LastMail.Token
	if p.Methods.HasLink() {
		c.LinkExpiresAt = &token.ExpiresAt
	}
	if !p.Methods.HasCode() {
		return c
	}
	c.GuessesLeft = new(0)
	if !p.LastMail.WithoutCode {
		c.CodeExpiresAt = &token.CodeExpiresAt
	}
	if c.CodeExpiresAt != nil && c.CodeExpiresAt.After(p.Now) {
		c.GuessesLeft = new(p.settings.GuessesLeft(token.WrongGuesses, p.mailboxWrongCodes))
	}
	return c
}

// LastMail is a verification's newest mail, with the token that it carries.
type LastMail struct {
	ledger.Mail
	Token ledger.Token
}

// Progress reads a verification's last receipt and mail, and works out whether a resend would get a mail now. It takes no
// lock, so what it reads may be newer than the record that was passed in.
func (s *Service) Progress(ctx context.Context, record Record, client netip.Addr) (Progress, error) {
	rows := s.ahead.progress
	if rows == nil || rows.id != record.ID {
		rows = &progressRows{id: record.ID}
		if err := s.db.ReadTogether(ctx, s.selectProgress(ctx, client, rows)...); err != nil {
			return Progress{}, err
		}
	}
	progress := Progress{Record: record, signupWrongCodes: rows.signupWrongCodes}
	if len(rows.receipts) > 0 && rows.receipts[0].EntryPoint != ledger.EntryPointReminder {
		progress.LastReceipt = new(ledger.Receipt(rows.receipts[0]))
	}
	if rows.mail != nil {
		progress.LastMail = &LastMail{Mail: ledger.Mail(rows.mail.OutboxEvent), Token: ledger.Token(rows.mail.Token)}
	}
	state := rows.states[0]
	if state.VerificationID == nil {
		return Progress{}, ErrNotFound // it has just been erased
	}
	current, err := s.settingsOf(ctx, s.settings, record)
	if err != nil {
		return Progress{}, err
	}
	progress.Now = state.Now
	progress.settings = current
	progress.mailboxWrongCodes = len(mailboxWrongCodes(state))
	facts, err := s.readFacts(ctx, s.db.Queries, state, resentMail(state), current)
	if err != nil {
		return Progress{}, err
	}
	progress.Next = sendrule.Decide(facts, current)
	return progress, nil
}

// progressRows are the rows from which a verification's Progress is worked out.
type progressRows struct {
	id               uuid.UUID
	receipts         []queries.Receipt
	mail             *queries.OutboxNewestRow
	states           []queries.SendStatesReadRow
	signupWrongCodes int
}

// selectProgress returns the statements that fill in the rows of the verification rows.id.
func (s *Service) selectProgress(ctx context.Context, client netip.Addr, rows *progressRows) []postgres.Statement {
	resend := columnsOf(s.subjectOf(sendRequest{Caller: Caller{Client: client}, resendID: rows.id}))
	return []postgres.Statement{
		func(q *queries.Queries) (err error) {
			rows.receipts, err = q.ReceiptsOfVerification(ctx, rows.id, 1)
			return failedTo("read the last receipt", err)
		},
		func(q *queries.Queries) (err error) {
			rows.mail, err = postgres.Optional(q.OutboxNewest(ctx, rows.id))
			return failedTo("read the last mail", err)
		},
		func(q *queries.Queries) (err error) {
			rows.states, err = q.SendStatesRead(ctx, resend)
			return failedTo("read the facts for the countdown", err)
		},
		selectSignupWrongCodes(ctx, rows.id, &rows.signupWrongCodes),
	}
}

// WasCorrectedBack reports whether the person changed this address to another and then changed it back. The mail
// that they got before those changes no longer works.
func (s *Service) WasCorrectedBack(ctx context.Context, record Record) (bool, error) {
	was, err := s.db.VerificationWasCorrectedBack(ctx, record.ID, record.Address)
	if err != nil {
		return false, fmt.Errorf("look for an earlier attempt at the address: %w", err)
	}
	return was, nil
}

// HasOpenSignups reports whether a hosted verification's address has any signup that is still open.
func (s *Service) HasOpenSignups(ctx context.Context, record Record) (bool, error) {
	open, err := newestOpen(ctx, s.db.Queries, record.UserID)
	return open != nil, err
}
