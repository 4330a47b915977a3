package delivery

import (
	"context"
	"fmt"
	"slices"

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
	// outOfRetries means that a mail which the provider did not send gets no further try, so the report is stored like any other.
	outOfRetries
	// postponed means that an earlier report in the same transaction is about the same verification, and must take effect first.
	postponed
)

// MaxReports is the most events to give to one call of RecordReports. Their users stay locked for a few round trips.
const MaxReports = 100

// RecordReports stores events from a bounce mail or a provider's webhook, and updates the mails that they are about. Events about
// one verification take effect in the order given. A repeated event is stored only once. matched counts the events that refer
// to one of our mails.
func (r *Recorder) RecordReports(ctx context.Context, source string, reports ...bounce.Event) (matched int, err error) {
	reports = slices.DeleteFunc(slices.Clone(reports), func(report bounce.Event) bool { return !isOfUse(report) && report.Nonce == "" })
	for len(reports) > 0 {
		outcomes, err := r.recordSet(ctx, source, reports)
		if postgres.LockTimedOut(err) && len(reports) > 1 {
			more, err := r.recordInHalves(ctx, source, reports)
			return matched + more, err
		}
		if err != nil {
			return matched, err
		}
		var left []bounce.Event
		for i, outcome := range outcomes {
			if outcome == postponed {
				left = append(left, reports[i])
			} else if outcome != namedNoMail {
				matched++
			}
		}
		reports = left
	}
	return matched, nil
}

// recordSet is one transaction. Several reports wait only briefly for a lock, because they hold other people's locks meanwhile.
func (r *Recorder) recordSet(ctx context.Context, source string, reports []bounce.Event) (outcomes []reportOutcome, err error) {
	err = r.db.InPipeline(ctx, func(tx *postgres.Tx) (err error) {
		if len(reports) > 1 {
			if err := tx.Later.LimitLockWait(ctx); err != nil {
				return fmt.Errorf("limit the wait for locks: %w", err)
			}
		}
		if outcomes, err = r.applyReports(ctx, tx, source, reports); err != nil {
			return err
		}
		return finishReports(ctx, tx, source, reports, outcomes)
	})
	return outcomes, err
}

// recordInHalves records a set that has a busy person, until only that person's report is left to wait for the lock.
func (r *Recorder) recordInHalves(ctx context.Context, source string, reports []bounce.Event) (matched int, err error) {
	for half := range slices.Chunk(reports, (len(reports)+1)/2) {
		more, err := r.RecordReports(ctx, source, half...)
		if matched += more; err != nil {
			return matched, err
		}
	}
	return matched, nil
}

// isOfUse is false for an event that names no mail, and for a kind of event that changes nothing, such as a click.
func isOfUse(report bounce.Event) bool {
	return report.Kind != "" && (len(report.IDs) > 0 || report.ProviderMessageID != "")
}

// finishReports spends the nonces of the reports that were handled, and keeps those that came too early.
func finishReports(ctx context.Context, tx *postgres.Tx, source string, reports []bounce.Event, outcomes []reportOutcome) error {
	for i, report := range reports {
		if outcomes[i] == postponed {
			continue
		}
		if err := spendNonce(ctx, tx, source, report.Nonce); err != nil {
			return err
		}
		if isOfUse(report) && isEarly(report, outcomes[i]) {
			if err := keepEarlyReport(ctx, tx, source, report); err != nil {
				return err
			}
		}
	}
	return nil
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

// applyReports finds the mails that reports are about, and acts on the reports. It returns each report's outcome.
func (r *Recorder) applyReports(ctx context.Context, tx *postgres.Tx, source string, reports []bounce.Event) ([]reportOutcome, error) {
	mails, err := lockQuotedMails(ctx, tx, reports)
	if err != nil {
		return nil, err
	}
	outcomes := make([]reportOutcome, len(reports))
	isTaken := map[uuid.UUID]bool{} // by verification
	changes := map[*Outgoing]change{}
	var inserts []postgres.Statement
	for i, mail := range mails {
		if mail == nil {
			continue
		}
		if isTaken[mail.VerificationID] {
			outcomes[i] = postponed
			continue
		}
		isTaken[mail.VerificationID] = true
		if reports[i].IsUnsent {
			if outcomes[i], err = r.retryUnsent(ctx, tx, mail, source, reports[i]); err != nil {
				return nil, err
			}
			if outcomes[i] != outOfRetries {
				continue
			}
		}
		inserts = append(inserts, func(q *queries.Queries) error {
			stored, err := storeReport(ctx, q, mail, source, reports[i])
			outcomes[i] = knownAlready
			if stored != nil {
				outcomes[i] = applied
				tx.AfterCommit(func() { metrics.Of(mail.App).CountDelivery(string(stored.kind), mail.Purpose) })
				if !stored.isDisproved {
					changes[mail] = stored.change
				}
			}
			return err
		})
	}
	if err := tx.Together(ctx, inserts...); err != nil {
		return nil, err
	}
	return outcomes, applyChanges(ctx, tx, changes)
}

// storedReport is a report as it was stored, with the change that it asks of its mail.
type storedReport struct {
	kind   ledger.ReportKind
	change change
	// isDisproved is true of a bounce whose recipient has since used a link or a code. Their mailbox works, so the mail stays as it is.
	isDisproved bool
}

// storeReport stores a report, or returns nil if it was stored before. A hard bounce is stored as a soft one if it is disproved,
// or is about an address to which the mail was forwarded.
func storeReport(ctx context.Context, q *queries.Queries, mail *Outgoing, source string, report bounce.Event) (_ *storedReport, err error) {
	isDisproved := false
	if report.Kind == ledger.ReportKindHardBounce {
		if isDisproved, err = q.OutboxRecipientConfirmedSince(ctx, mail.ID); err != nil {
			return nil, fmt.Errorf("see whether the recipient has confirmed: %w", err)
		}
		if isDisproved || report.WasForwardedBy(mail.Email) {
			report.Kind, report.Cause = ledger.ReportKindSoftBounce, ledger.CauseUnexplained
		}
	}
	c := changeOfReport[report.Kind]
	if report.Cause != "" {
		c.cause = &report.Cause
	}
	_, err = q.ReportInsert(ctx, queries.ReportInsertParams{
		OutboxEventID: mail.ID,
		Kind:          report.Kind,
		Cause:         c.cause,
		Source:        source,
		Detail:        reply.Redact(report.Detail, mail.Email),
	})
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("insert the report: %w", err)
	}
	return &storedReport{kind: report.Kind, change: c, isDisproved: isDisproved}, nil
}

// lockQuotedMails finds the mail that each report is about, and locks the mails' users and mailboxes. A report's mail is nil if
// none matches, or if the mail was erased before the lock was taken.
func lockQuotedMails(ctx context.Context, tx *postgres.Tx, reports []bounce.Event) ([]*Outgoing, error) {
	ids := make([]uuid.UUID, len(reports))
	var lookUps []postgres.Statement
	for i, report := range reports {
		if !isOfUse(report) {
			continue
		}
		lookUps = append(lookUps, func(q *queries.Queries) error {
			quoted, err := postgres.Optional(q.OutboxByMessageIDs(ctx, report.IDs, report.ProviderMessageID))
			if quoted != nil {
				ids[i] = quoted.ID
			}
			return err
		})
	}
	if err := tx.Together(ctx, lookUps...); err != nil {
		return nil, fmt.Errorf("find the mails that reports quote: %w", err)
	}
	if err := tx.Later.LockByMails(ctx, ids); err != nil {
		return nil, fmt.Errorf("lock the mails' users: %w", err)
	}
	byID, err := readOutgoing(ctx, tx.Queries, ids)
	mails := make([]*Outgoing, len(reports))
	for i, id := range ids {
		mails[i] = byID[id]
	}
	return mails, err
}
