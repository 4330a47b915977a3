package verification

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification/sendrule"
	"counterfoil/queries"
)

// wantedMail describes the mail that a request asks for, as far as the limits depend on it.
type wantedMail struct {
	terms
	foldedAddress string
}

// resentMail describes the mail of a resend. It has no description, because a resend leaves that as it is.
func resentMail(state queries.SendStatesReadRow) wantedMail {
	stored := terms{purpose: ledger.Purpose(state.Purpose), context: *state.Context, methods: *state.Methods}
	return wantedMail{terms: stored, foldedAddress: *state.Address}
}

// readFacts turns a row of SendStatesRead into the facts that decide whether a mail may be sent. It runs a further query only for
// a purpose with a last-resort mail, and only if the mailbox's budget may be spent.
func (s *Service) readFacts(
	ctx context.Context, q *queries.Queries, state queries.SendStatesReadRow, wanted wantedMail, current *settings.Settings,
) (sendrule.Facts, error) {
	facts := sendrule.Facts{Now: state.Now, VerifiedAt: orZero(state.VerifiedAt), ClientMails: newestFirst(state.ClientMails)}
	facts.MailboxMails, facts.LastMail = recentMails(state, s.cooldownContext(wanted.terms))
	if state.BlockedAt != nil {
		block := ledger.Block{ExpiresAt: state.BlockedUntil, ByOperator: *state.ByOperator, BouncedUntil: state.BouncedUntil}
		if until, applies := block.EndFor(wanted.purpose); applies {
			facts.BlockedAt, facts.BlockedUntil = *state.BlockedAt, until
		}
	}
	if !wanted.methods.HasLink() {
		facts.WrongCodes = mailboxWrongCodes(state)
		facts.LeavesLastMail = state.Origin == ledger.OriginHosted
	}
	if !wanted.purpose.Rules().HasLastResortMail {
		return facts, nil
	}

	facts.LastResort = &sendrule.LastResort{Lifetime: current.LinkLife(wanted.purpose)}
	if len(facts.MailboxMails) < min(current.MailsPerHour, current.MailsPerDay) {
		return facts, nil
	}
	var err error
	facts.LastResort.LinkExpiresAt, err = q.SendLastLinkExpiry(ctx, queries.SendLastLinkExpiryParams{
		AppID:             s.app,
		Purpose:           wanted.purpose,
		UserID:            state.UserID,
		MailboxHash:       state.MailboxHash,
		AddressHash:       state.AddressHash,
		IsVerifiedAddress: isAddress(state.VerifiedEmail, wanted.foldedAddress),
		IsPlainSpelling:   bytes.Equal(s.keyring.MailboxHash(wanted.foldedAddress), state.MailboxHash),
	})
	if err != nil {
		return sendrule.Facts{}, fmt.Errorf("see whether the mailbox has a working link: %w", err)
	}
	return facts, nil
}

// cooldownContext returns the hash that a mail shares with the mails whose cooldown holds it back. It is nil unless the purpose has
// a cooldown for each context.
func (s *Service) cooldownContext(t terms) []byte {
	if !t.purpose.Rules().HasCooldownPerContext {
		return nil
	}
	return s.keyring.ContextHash(t.context)
}

// recentMails picks from the mailbox's recent mails of one purpose. It returns those that count against the mailbox's budget, and
// the last mail to this exact address, which starts the cooldown.
func recentMails(state queries.SendStatesReadRow, contextHash []byte) (counted []time.Time, last sendrule.PastMail) {
	for i, at := range state.SendTimes {
		// A mailbox has separate budgets for signups and for API users, so a stranger's signups can't use up an API user's budget.
		if state.SendSameOrigin[i] {
			counted = append(counted, at)
		}
		if state.SendSameAddress[i] && bytes.Equal(state.SendContextHashes[i], contextHash) && at.After(last.At) {
			last = sendrule.PastMail{At: at, Ordinal: state.SendOrdinals[i]}
		}
	}
	return newestFirst(counted), last
}

// mailboxWrongCodes returns the times of the wrong codes that count toward the mailbox's lock, the newest first. That lock does not
// apply to a single-use purpose, because a stranger could use it to keep someone from signing in.
func mailboxWrongCodes(state queries.SendStatesReadRow) (times []time.Time) {
	if ledger.Purpose(state.Purpose).IsSingleUse() {
		return nil
	}
	for _, at := range state.MailboxWrongCodes {
		if state.Now.Sub(at) < settings.GuessPeriod {
			times = append(times, at)
		}
	}
	return newestFirst(times)
}

func newestFirst(times []time.Time) []time.Time {
	slices.SortFunc(times, func(a, b time.Time) int { return b.Compare(a) })
	return times
}
