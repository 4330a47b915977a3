package delivery

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// reportOutcome says what became of a delivery report.
type reportOutcome int

const (
	namedNoMail reportOutcome = iota
	knownAlready
	// tooEarly means that the report's mail was found, but its worker has not recorded the attempt yet.
	tooEarly
	applied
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
		outcome, err := r.applyReport(ctx, tx, source, report)
		if err == nil && isEarly(report, outcome) {
			err = keepEarlyReport(ctx, tx, source, report)
		}
		return outcome, err
	})
	return outcome != namedNoMail, err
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

// applyReport finds the mail that a report is about, and acts on the report.
func (r *Recorder) applyReport(ctx context.Context, tx *postgres.Tx, source string, report bounce.Event) (reportOutcome, error) {
	mail, err := lockQuotedMail(ctx, tx, report)
	if err != nil || mail == nil {
		return namedNoMail, err
	}
	if report.IsUnsent {
		return r.retryUnsent(ctx, tx, mail, source, report)
	}
	return storeReport(ctx, tx, mail, source, report)
}

// storeReport stores a report, and changes its mail accordingly.
//
// A hard bounce is stored as a soft one if it is about an address to which the mail was forwarded, or if the recipient has
// since used a link or a code. In the second case their mailbox works, so the mail's state stays as it is too.
func storeReport(ctx context.Context, tx *postgres.Tx, mail *Outgoing, source string, report bounce.Event) (outcome reportOutcome, err error) {
	isDisproved := false
	if report.Kind == ledger.ReportKindHardBounce {
		if isDisproved, err = tx.OutboxRecipientConfirmedSince(ctx, mail.ID); err != nil {
			return namedNoMail, fmt.Errorf("see whether the recipient has confirmed: %w", err)
		}
		if isDisproved || report.WasForwardedBy(mail.Email) {
			report.Kind, report.Cause = ledger.ReportKindSoftBounce, ledger.CauseUnexplained
		}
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
	tx.AfterCommit(func() { metrics.Of(mail.App).CountDelivery(string(report.Kind), mail.Purpose) })
	if isDisproved {
		return applied, nil
	}
	return applied, applyChange(ctx, tx, mail, c)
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
