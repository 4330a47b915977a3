package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// event is something that happens to a mail.
type event string

// Events that a worker observes.
const (
	relayAccepted event = "the relay took it"
	// relayDeferred is any failed attempt after which the mail is retried.
	relayDeferred       event = "the relay put it off"
	relayRejected       event = "the relay rejected it"
	relayKnowsNoMailbox event = "the relay knows no such mailbox"
	// streakEnded gives one more try to a mail that failed in a streak of refusals. See refusals.go.
	streakEnded event = "its streak of refusals ended"
	// unconfirmedTooOften fails a mail after three attempts that the relay may or may not have accepted.
	unconfirmedTooOften event = "no reply came for the third time"
	superseded          event = "a newer mail with its token left"
	linkExpired         event = "its link expired before it left"
	// tokenDied cancels a mail whose token was used or revoked before sending, or a reminder that is no longer needed.
	tokenDied event = "its token died"
)

// Events that a bounce mail or a provider reports.
const (
	reportedDelivered  event = "reported delivered"
	reportedSoftBounce event = "reported as a soft bounce"
	reportedHardBounce event = "reported as a hard bounce"
	reportedComplaint  event = "reported as spam"
	// reportedUnsent is a provider's report that it accepted a mail and then did not send it. See unsent.go.
	reportedUnsent event = "reported as not sent"
)

// transition describes the effect of an event on a mail whose state is one of those listed in from.
type transition struct {
	event event
	from  []ledger.MailState
	// to is the mail's new state. It is empty if the state does not change.
	to ledger.MailState
	// blocks is the kind of block that the address gets, if any.
	blocks ledger.ReportKind
	// webhook is the type of the event that is published to the app, if any.
	webhook webhook.Type
}

var (
	queued = []ledger.MailState{ledger.MailQueued}
	// A report can arrive before the worker records the attempt, or after the worker has given up on the mail. So reports
	// apply in all of these states. Bounced is left out so that a later report cannot undo a bounce.
	notBounced = []ledger.MailState{ledger.MailQueued, ledger.MailAccepted, ledger.MailDelivered, ledger.MailFailed, ledger.MailCancelled}
)

// transitions lists every change that an event can make to a mail. An event has no effect in a state that is not listed.
var transitions = []transition{
	// A mail that was cancelled during the SMTP conversation has still been sent, so it becomes accepted.
	{event: relayAccepted, from: []ledger.MailState{ledger.MailQueued, ledger.MailCancelled}, to: ledger.MailAccepted},
	{event: relayDeferred, from: queued, to: ledger.MailQueued},
	{event: relayRejected, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed},
	{event: relayKnowsNoMailbox, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed, blocks: ledger.ReportKindHardBounce},
	{event: streakEnded, from: []ledger.MailState{ledger.MailFailed}, to: ledger.MailQueued},
	// No webhook is published, since the mail has probably arrived.
	{event: unconfirmedTooOften, from: queued, to: ledger.MailFailed},
	{event: superseded, from: queued, to: ledger.MailAccepted},
	{event: linkExpired, from: queued, to: ledger.MailFailed, webhook: webhook.MailFailed},
	{event: tokenDied, from: queued, to: ledger.MailCancelled},

	{event: reportedUnsent, from: []ledger.MailState{ledger.MailAccepted}, to: ledger.MailQueued},
	{event: reportedDelivered, from: notBounced, to: ledger.MailDelivered},
	{event: reportedSoftBounce, from: notBounced, to: ledger.MailBounced, webhook: webhook.MailBounced},
	// A hard bounce applies even to a mail that has soft-bounced, because the app must learn that the address is now
	// blocked.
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

// commandStatusFor returns the status that a command (a stored request for a mail) should have when its mail is in the given state.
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

// change is an event, with the details to store on the mail. reason, cause and superseder may each be nil.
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

// changeOfExpiry fails a mail that was not sent in time.
var changeOfExpiry = change{event: linkExpired, reason: new(ledger.FailureLinkExpired)}

// changeOfDeadToken returns the change for a queued mail whose token is no longer live. If the token expired, we did not
// deliver in time, so the mail fails. If the token was used or revoked, the mail is not needed, so it is cancelled.
func changeOfDeadToken(mail *Outgoing) change {
	if mail.Token.StateAt(mail.Now) == ledger.TokenExpired {
		return changeOfExpiry
	}
	return changeOfWithdrawal
}

// withMail opens a transaction, locks the mail's user, reads the mail, and calls work with it. If the mail has been deleted,
// it returns nil without calling work.
func (r *Recorder) withMail(ctx context.Context, id uuid.UUID, work func(*postgres.Tx, *Outgoing) error) error {
	return r.db.InPipeline(ctx, func(tx *postgres.Tx) error {
		if err := tx.Later.LockByMail(ctx, id); err != nil {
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

// settleIfTokenDead is settleDeadTokens for one mail, in a transaction of its own.
func (r *Recorder) settleIfTokenDead(ctx context.Context, id uuid.UUID) error {
	return r.withMail(ctx, id, func(tx *postgres.Tx, mail *Outgoing) error {
		return settleDeadTokens(ctx, tx, map[uuid.UUID]*Outgoing{id: mail})
	})
}

// settleDeadTokens fails or cancels those of the mails that are queued, and whose token has expired, been used or been revoked.
func settleDeadTokens(ctx context.Context, tx *postgres.Tx, mails map[uuid.UUID]*Outgoing) error {
	changes := map[*Outgoing]change{}
	var overtaken []uuid.UUID
	for id, mail := range mails {
		tokenState := mail.Token.StateAt(mail.Now)
		if mail.State != ledger.MailQueued || tokenState == ledger.TokenLive {
			continue
		}
		changes[mail] = changeOfDeadToken(mail)
		if mail.hasNewer && tokenState == ledger.TokenExpired {
			overtaken = append(overtaken, id)
		}
	}
	// A resend may have overtaken a mail and carried its link. The mail then does not fail when the link expires.
	if len(overtaken) > 0 {
		superseders, err := tx.OutboxSuperseders(ctx, overtaken)
		if err != nil {
			return fmt.Errorf("look for newer mails with the same token: %w", err)
		}
		for _, newer := range superseders {
			if newer.State != ledger.MailQueued {
				changes[mails[newer.SupersededID]] = change{event: superseded, superseder: &newer.ID}
			}
		}
	}
	for mail, c := range changes {
		if c.event != superseded {
			slog.InfoContext(ctx, "mail given up, since its link no longer works", "outbox_event_id", mail.ID)
		}
	}
	return applyChanges(ctx, tx, changes)
}

// applyChange is applyChanges for one mail.
func applyChange(ctx context.Context, tx *postgres.Tx, mail *Outgoing, c change) error {
	return applyChanges(ctx, tx, map[*Outgoing]change{mail: c})
}

// applyChanges looks up each mail's event in the table of transitions and carries out the result: it changes the mail's state,
// blocks the address and publishes a webhook, as the table says. The mails must have been read under their users' locks.
// In a pipeline, it takes at most one round trip for any number of mails.
func applyChanges(ctx context.Context, tx *postgres.Tx, changes map[*Outgoing]change) error {
	var events []webhook.Publication
	for _, mails := range groupAlike(changes) {
		c := changes[mails[0]]
		t, applies := transitionFor(mails[0].State, c.event)
		if !applies {
			continue
		}
		if t.to != "" {
			if err := move(ctx, tx, t, c, idsOf(mails)...); err != nil {
				return err
			}
		}
		for _, mail := range mails {
			if t.blocks != "" {
				if err := tx.Later.BlockUpsert(ctx, t.blocks, mail.VerificationID); err != nil {
					return fmt.Errorf("block the address: %w", err)
				}
			}
			// The app is told only once that a mail has failed.
			isRepeat := t.webhook == webhook.MailFailed && mail.hasFailedBefore
			if t.webhook != "" && !isRepeat {
				events = append(events, webhookEvent(t.webhook, mail, c))
			}
		}
	}
	return webhook.PublishAll(ctx, tx, events)
}

// groupAlike groups the mails that are in the same state and get an equal change, so that one statement can move each group.
func groupAlike(changes map[*Outgoing]change) [][]*Outgoing {
	// A change cannot be the key, because its pointers would be compared by address.
	type key struct {
		from       ledger.MailState
		event      event
		reason     ledger.FailureReason
		cause      ledger.Cause
		superseder uuid.UUID
	}
	groups := map[key][]*Outgoing{}
	for mail, c := range changes {
		k := key{from: mail.State, event: c.event, reason: orZero(c.reason), cause: orZero(c.cause), superseder: orZero(c.superseder)}
		groups[k] = append(groups[k], mail)
	}
	return slices.Collect(maps.Values(groups))
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func idsOf(mails []*Outgoing) (ids []uuid.UUID) {
	for _, mail := range mails {
		ids = append(ids, mail.ID)
	}
	return ids
}

func webhookEvent(kind webhook.Type, mail *Outgoing, c change) webhook.Publication {
	return webhook.Publication{App: mail.Token.AppID, User: &mail.Token.UserID, Event: webhook.Event{
		Type:      kind,
		Timestamp: mail.Now,
		Data: webhook.Data{
			VerificationID: mail.VerificationID,
			Purpose:        mail.Purpose,
			UserID:         mail.ExternalID,
			Email:          mail.Email,
			Reason:         *c.reason,
			Cause:          ledger.CauseOf(*c.reason, c.cause),
		},
	}}
}

// move sets the mails to the transition's target state, and updates the status of their commands to match. It skips any mail
// whose current state is not in t.from.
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
	if err := tx.Later.OutboxMove(ctx, params); err != nil {
		return fmt.Errorf("move mails to %s: %w", t.to, err)
	}
	return nil
}
