package delivery

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// reportOutcome says whether a delivery report was stored, was a duplicate, or matched none of our mails.
type reportOutcome int

const (
	namedNoMail reportOutcome = iota
	knownAlready
	stored
)

// RecordReport stores an event from a bounce mail or a provider's webhook, and updates the mail that it is about. A repeated
// event is stored only once. matched is true if the event refers to one of our mails.
func (r *Recorder) RecordReport(ctx context.Context, source string, report bounce.Event) (matched bool, err error) {
	if len(report.IDs) == 0 && report.ProviderMessageID == "" && report.Nonce == "" {
		return false, nil
	}
	outcome, err := postgres.InTx(ctx, r.db, func(tx *postgres.Tx) (reportOutcome, error) {
		if err := spendNonce(ctx, tx, source, report.Nonce); err != nil {
			return namedNoMail, err
		}
		if report.Kind == "" {
			return namedNoMail, nil // an event that we have no use for, such as a click
		}
		return storeReport(ctx, tx, source, report)
	})
	if err != nil {
		return false, err
	}
	if outcome == stored {
		metrics.Deliveries.WithLabelValues(string(report.Kind)).Inc()
	}
	return outcome != namedNoMail, nil
}

// spendNonce marks a webhook's nonce as used, and returns an error if it was used before. This stops replays for a provider
// whose signature does not cover the event itself. It does nothing if nonce is empty.
func spendNonce(ctx context.Context, tx *postgres.Tx, source, nonce string) error {
	if nonce == "" {
		return nil
	}
	_, err := tx.NonceSpend(ctx, secret.NonceHash(source, nonce))
	if postgres.NoRows(err) {
		return problem.New(problem.EventRepeated, "This signature was used before.")
	}
	if err != nil {
		return fmt.Errorf("spend the signature: %w", err)
	}
	return nil
}

func storeReport(ctx context.Context, tx *postgres.Tx, source string, report bounce.Event) (reportOutcome, error) {
	mail, err := lockQuotedMail(ctx, tx, report)
	if err != nil {
		return namedNoMail, err
	}
	if mail == nil {
		return namedNoMail, nil
	}
	c := changeOfReport[report.Kind]
	if report.Cause != "" {
		c.cause = &report.Cause
	}
	_, err = tx.ReportInsert(ctx, queries.ReportInsertParams{
		OutboxEventID: mail.ID,
		Kind:          report.Kind,
		Cause:         c.cause,
		Source:        source,
		Detail:        reply.Redact(report.Detail, mail.Email),
	})
	if postgres.NoRows(err) {
		return knownAlready, nil
	}
	if err != nil {
		return namedNoMail, fmt.Errorf("insert the report: %w", err)
	}
	return stored, applyChange(ctx, tx, mail, c)
}

// lockQuotedMail finds the mail that a report is about, locks its user, and returns the mail. It returns nil if no
// mail matches, or if the mail was erased before the lock was taken.
func lockQuotedMail(ctx context.Context, tx *postgres.Tx, report bounce.Event) (*Outgoing, error) {
	quoted, err := tx.OutboxByMessageIDs(ctx, report.IDs, report.ProviderMessageID)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("find the mail that a report quotes: %w", err)
	}
	if err := tx.LockByVerification(ctx, quoted.VerificationID); err != nil {
		return nil, fmt.Errorf("lock the mail's user: %w", err)
	}
	mails, err := readOutgoing(ctx, tx.Queries, []uuid.UUID{quoted.ID})
	return mails[quoted.ID], err
}
