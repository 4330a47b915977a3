package tally

// Where people are lost. A user's row says under which loss they are counted. Whatever may change that
// reviews them: a bounce, a decline, the end of their link, a new mail.

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// ReviewLoss brings a locked user's count into line with the ledger.
func ReviewLoss(ctx context.Context, tx *postgres.Tx, user uuid.UUID) error {
	return review(ctx, tx, user, lossOf)
}

// LockSweep comes before any user's lock in a step of the sweep of expired tokens, and in one of pruning.
// Pruning passes over a locked user, and after an outage both want the same users at once.
func LockSweep(ctx context.Context, tx *postgres.Tx, app ledger.AppID) error {
	if err := tx.LockNamed(ctx, fmt.Sprint("sweep of ", app)); err != nil {
		return fmt.Errorf("wait for the app's sweep or pruning: %w", err)
	}
	return nil
}

// ReviewBeforePruning is for locked users who are about to lose records. After an outage, the sweep may not have come to them.
func ReviewBeforePruning(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	waiting, err := tx.UsersNotYetLost(ctx, users)
	if err != nil {
		return fmt.Errorf("find who is still counted as within their time: %w", err)
	}
	for _, user := range waiting {
		if err := ReviewLoss(ctx, tx, user); err != nil {
			return err
		}
	}
	return nil
}

// EndLoss is ReviewLoss for someone who is about to be erased, and so has no time left.
func EndLoss(ctx context.Context, tx *postgres.Tx, user uuid.UUID) error {
	return review(ctx, tx, user, func(facts queries.LossFactsRow) ledger.Loss {
		facts.HasLiveLink = false
		return lossOf(facts)
	})
}

// LeaveLoss takes a user who is about to get a mail out of their drop-off stage, since they have time again.
func (c *Counts) LeaveLoss(user *ledger.User) {
	if user.Proofs == 0 {
		c.addFor(*user, NoLongerLost, string(user.Loss))
	}
	user.Loss = ""
}

func review(ctx context.Context, tx *postgres.Tx, id uuid.UUID, judge func(queries.LossFactsRow) ledger.Loss) error {
	facts, err := tx.LossFacts(ctx, id)
	if postgres.NoRows(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read what last happened to a person: %w", err)
	}
	loss := judge(facts)
	if loss == facts.Loss {
		return nil
	}
	if err := tx.UserSetLoss(ctx, loss, id); err != nil {
		return fmt.Errorf("note where a person was lost: %w", err)
	}
	var counts Counts
	user := ledger.User{AppID: facts.AppID, CreatedAt: facts.CreatedAt}
	counts.addFor(user, NoLongerLost, string(facts.Loss))
	counts.addFor(user, Lost, string(loss))
	return counts.Write(ctx, tx)
}

// lossOf is "" while a link is live, unless the person has declined or their last mail has failed.
func lossOf(f queries.LossFactsRow) ledger.Loss {
	wasMailed, wasUsed := f.MailedAt.Unix() > 0, f.UsedAt.Unix() > 0
	switch {
	case f.DeclinedAt.After(f.MailedAt):
		return ledger.LossDeclined
	case !wasMailed:
		return ledger.LossNoMail
	case f.MailFailed:
		return ledger.LossBounced
	case f.HasLiveLink:
		return ""
	case f.UsedCode:
		return ledger.LossCodeTried
	case wasUsed:
		return ledger.LossOpened
	}
	return ledger.LossUnopened
}
