package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// event is something that happens to a mail.
type event string

// What a worker finds out.
const (
	relayAccepted event = "the relay took it"
	// relayDeferred is any failure that is worth another try.
	relayDeferred       event = "the relay put it off"
	relayRejected       event = "the relay rejected it"
	relayKnowsNoMailbox event = "the relay knows no such mailbox"
	// relayRefusesEveryone holds a mail, and refusalDisproved brings one back. See refusals.go.
	relayRefusesEveryone event = "the relay refuses every recipient"
	refusalDisproved     event = "the relay's refusal proved wrong"
	// unconfirmedTooOften ends a mail that may have left three times. See doubts.go.
	unconfirmedTooOften event = "no reply came for the third time"
	superseded          event = "a newer mail with its token left"
	linkExpired         event = "its link expired before it left"
	// tokenDied is for a mail whose token was used or revoked before its turn, and for a reminder that is no longer wanted.
	tokenDied event = "its token died"
)

// What a bounce mail or a provider reports.
const (
	reportedDelivered  event = "reported delivered"
	reportedSoftBounce event = "reported as a soft bounce"
	reportedHardBounce event = "reported as a hard bounce"
	reportedComplaint  event = "reported as spam"
)

// transition is what an event does to a mail in one of the states in from.
type transition struct {
	event event
	from  []ledger.MailState
	// to is empty if the state stays.
	to ledger.MailState
	// blocks is the kind of block that the address gets, if any.
	blocks ledger.ReportKind
	// webhook is what the app is told, if anything.
	webhook webhook.Type
}

var (
	queued = []ledger.MailState{ledger.MailQueued}
	// A report may come before the worker's own record, or after it has given up. None undoes a bounce.
	notBounced = []ledger.MailState{ledger.MailQueued, ledger.MailAccepted, ledger.MailDelivered, ledger.MailFailed, ledger.MailCancelled}
)

// transitions is all that can happen to a mail. An event in any other state changes nothing.
var transitions = []transition{
	// A mail that was cancelled while on its way has left all the same.
	{event: relayAccepted, from: []ledger.MailState{ledger.MailQueued, ledger.MailCancelled}, to: ledger.MailAccepted},
	{event: relayDeferred, from: queued, to: ledger.MailQueued},
	{event: relayRejected, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed},
	{event: relayKnowsNoMailbox, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed, blocks: ledger.ReportKindHardBounce},
	{event: relayRefusesEveryone, from: queued, to: ledger.MailQueued},
	{event: refusalDisproved, from: []ledger.MailState{ledger.MailFailed}, to: ledger.MailQueued},
	// The app is told nothing, since the mail has probably arrived.
	{event: unconfirmedTooOften, from: queued, to: ledger.MailFailed},
	{event: superseded, from: queued, to: ledger.MailAccepted},
	{event: linkExpired, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed},
	{event: tokenDied, from: queued, to: ledger.MailCancelled},

	{event: reportedDelivered, from: notBounced, to: ledger.MailDelivered},
	{event: reportedSoftBounce, from: notBounced, to: ledger.MailBounced, webhook: webhook.MailBounced},
	// After a soft bounce too, since it is news that the address is now blocked.
	{event: reportedHardBounce, from: ledger.MailStates, to: ledger.MailBounced, webhook: webhook.MailBounced, blocks: ledger.ReportKindHardBounce},
	{event: reportedComplaint, from: ledger.MailStates, blocks: ledger.ReportKindComplaint},
}

// transitionFor returns what an event does to a mail in a state, or false if it does nothing.
func transitionFor(state ledger.MailState, e event) (transition, bool) {
	for _, t := range transitions {
		if t.event == e && slices.Contains(t.from, state) {
			return t, true
		}
	}
	return transition{}, false
}

// commandStatusFor is the status of a command whose mail is in a state.
func commandStatusFor(state ledger.MailState) ledger.CommandStatus {
	switch state {
	case ledger.MailQueued:
		return ledger.CommandStatusStarted
	case ledger.MailFailed, ledger.MailCancelled:
		return ledger.CommandStatusFailed
	default:
		return ledger.CommandStatusSent
	}
}

// change is an event, with what the mail records of it. Each of those may be nil.
type change struct {
	event      event
	reason     *ledger.FailureReason
	cause      *ledger.Cause
	superseder *uuid.UUID
}

func changeOfAttempt(a attempt) change {
	result := a.result
	c := change{event: relayDeferred, reason: &result.FailureReason, cause: result.Cause}
	switch {
	case result.OK():
		return change{event: relayAccepted}
	case result.FailureReason == ledger.FailureUncertain && a.mail.UnconfirmedAttempts+1 >= maxUnconfirmedAttempts:
		return changeOfLastUnconfirmedAttempt
	case result.FailureReason == ledger.FailureNoSuchMailbox:
		c.event = relayKnowsNoMailbox
	case result.Permanent():
		c.event = relayRejected
	}
	return c
}

var changeOfReport = map[ledger.ReportKind]change{
	ledger.ReportKindDelivered:  {event: reportedDelivered},
	ledger.ReportKindSoftBounce: {event: reportedSoftBounce, reason: new(ledger.FailureSoftBounce)},
	ledger.ReportKindHardBounce: {event: reportedHardBounce, reason: new(ledger.FailureHardBounce)},
	ledger.ReportKindComplaint:  {event: reportedComplaint},
}

// changeOfWithdrawal cancels a mail that is no longer wanted.
var changeOfWithdrawal = change{event: tokenDied, reason: new(ledger.FailureTokenDead)}

// changeOfDeadToken tells a mail that we failed to deliver from one that was no longer wanted.
func changeOfDeadToken(mail *Outgoing) change {
	if mail.Token.StateAt(mail.Now) == ledger.TokenExpired {
		return change{event: linkExpired, reason: new(ledger.FailureLinkExpired)}
	}
	return changeOfWithdrawal
}

// How a change from transitions.go is written to a mail.

// withMail runs work in a transaction, on a mail whose user it has locked. It does nothing if the mail is gone.
func (r *Recorder) withMail(ctx context.Context, id uuid.UUID, work func(*postgres.Tx, *Outgoing) error) error {
	return r.db.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.LockByMail(ctx, id); err != nil {
			return fmt.Errorf("lock the mail's user: %w", err)
		}
		mails, err := readOutgoing(ctx, tx.Queries, []uuid.UUID{id})
		if err != nil || mails[id] == nil {
			return err
		}
		return work(tx, mails[id])
	})
}

// apply makes one change to a mail, in a transaction of its own.
func (r *Recorder) apply(ctx context.Context, id uuid.UUID, c change) error {
	return r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error { return applyChange(ctx, tx, mail, c) })
}

// settleIfTokenDead ends a mail whose token died before it left.
func (r *Recorder) settleIfTokenDead(ctx context.Context, id uuid.UUID) error {
	return r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error {
		if mail.State != ledger.MailQueued || mail.Token.StateAt(mail.Now) == ledger.TokenLive {
			return nil
		}
		slog.InfoContext(ctx, "mail given up, since its link no longer works", "outbox_event_id", id)
		return applyChange(ctx, tx, mail, changeOfDeadToken(mail))
	})
}

// applyChange does to a mail what the table of transitions says. The mail must have been read under its user's lock.
func applyChange(ctx context.Context, tx *postgres.Tx, mail *Outgoing, c change) error {
	t, applies := transitionFor(mail.State, c.event)
	if !applies {
		return nil
	}
	if t.to != "" {
		if err := move(ctx, tx, t, c, mail.ID); err != nil {
			return err
		}
	}
	if t.blocks != "" {
		if err := tx.BlockUpsert(ctx, t.blocks, mail.VerificationID); err != nil {
			return fmt.Errorf("block the address: %w", err)
		}
	}
	if t.webhook == "" {
		return nil
	}
	return webhook.Publish(ctx, tx, mail.Token.AppID, &mail.Token.UserID, webhook.Event{
		Type:      t.webhook,
		Timestamp: mail.Now,
		Data: webhook.Data{
			VerificationID: mail.VerificationID,
			UserID:         mail.ExternalID,
			Email:          mail.Email,
			Reason:         *c.reason,
			Cause:          ledger.CauseOf(*c.reason, c.cause),
		},
	})
}

// move changes the state of those mails that are in one of the transition's from states, and their commands with them.
func move(ctx context.Context, tx *postgres.Tx, t transition, c change, ids ...uuid.UUID) error {
	params := queries.OutboxMoveParams{
		Ids:           ids,
		State:         t.to,
		FailureReason: c.reason,
		Cause:         c.cause,
		SupersededBy:  c.superseder,
		CommandStatus: commandStatusFor(t.to),
	}
	for _, state := range t.from {
		params.Expected = append(params.Expected, string(state))
	}
	if err := tx.OutboxMove(ctx, params); err != nil {
		return fmt.Errorf("move mails to %s: %w", t.to, err)
	}
	return nil
}
