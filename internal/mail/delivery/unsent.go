package delivery

// A provider may accept a mail, and report later that it did not send it, for example because our quota is spent. That says
// nothing about the recipient, so the mail is queued again.

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/mail/priority"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// stageOfEvent is the stage of the failed attempt that stands for a provider's report of an unsent mail.
const stageOfEvent = "provider's event"

// retryUnsent handles a provider's report that it did not send a mail. The mail must have been read under its user's lock.
func (r *Recorder) retryUnsent(ctx context.Context, tx *postgres.Tx, mail *Outgoing, source string, report bounce.Event) (reportOutcome, error) {
	if mail.State == ledger.MailQueued {
		return tooEarly, nil // the worker has yet to record that the relay took the mail
	}
	if mail.State != ledger.MailAccepted || mail.SupersededBy != nil {
		return knownAlready, nil // the mail has arrived or ended in some other way
	}
	accepted, err := tx.AttemptsAccepted(ctx, mail.ID)
	if err != nil {
		return namedNoMail, fmt.Errorf("read the mail's accepted attempts: %w", err)
	}
	if len(accepted) > 0 && r.isAnotherRelay(accepted[len(accepted)-1].Relay, source) {
		return knownAlready, nil // the report is about an unconfirmed attempt, and the other relay has since taken the mail
	}
	mailSettings, err := r.settings.In(tx).Version(ctx, mail.SettingsVersion)
	if err != nil {
		return namedNoMail, err
	}
	// Each late acceptance restarts the link's lifetime, so the link's expiry would never end these retries.
	if len(accepted) == 0 || mail.Now.Sub(accepted[0].CreatedAt) > mailSettings.LinkLife(mail.Purpose) {
		return outOfRetries, nil
	}

	relay := accepted[len(accepted)-1].Relay
	if err := recordUnsent(ctx, tx, mail, relay, report.Detail); err != nil {
		return namedNoMail, err
	}
	job := verification.MailJob{EventID: mail.ID, FailedRelay: relay, WasUnsent: true}
	return applied, enqueueInBacklog(ctx, tx, priority.Named(mail.Class), mail.Now.Add(unsentDelay(len(accepted))), job)
}

// isAnotherRelay reports whether the named relay is known not to be the provider's, because a different relay is.
func (r *Recorder) isAnotherRelay(name, provider string) bool {
	return slices.ContainsFunc(r.relays, func(relay mailer.Relay) bool { return relay.Provider == provider }) &&
		slices.ContainsFunc(r.relays, func(relay mailer.Relay) bool { return relay.Name == name && relay.Provider != provider })
}

// recordUnsent stores the report as a failed attempt of the relay, warns the console, and moves the mail back to queued.
//
// The mail gets a new Message-ID, which is also its idempotency key and its id in the provider's events. So the provider
// does not take the retry for a duplicate, and a repeat of this report no longer matches the mail.
func recordUnsent(ctx context.Context, tx *postgres.Tx, mail *Outgoing, relay, detail string) error {
	c := change{event: reportedUnsent, reason: new(ledger.FailureRelayRefused), cause: new(ledger.CauseOurRelay)}
	err := tx.AttemptInsertReported(ctx, queries.AttemptInsertReportedParams{
		OutboxEventID: mail.ID,
		Stage:         stageOfEvent,
		FailureReason: c.reason,
		Cause:         c.cause,
		Relay:         relay,
		Reply:         reply.Redact(detail, mail.Email),
	})
	if err != nil {
		return fmt.Errorf("record the reported failure: %w", err)
	}
	if err := applyChange(ctx, tx, mail, c); err != nil {
		return err
	}
	if err := tx.OutboxRenewMessageID(ctx, mail.ID); err != nil {
		return fmt.Errorf("give the mail a new Message-ID: %w", err)
	}
	// The relay's breaker stays closed, since the relay accepts every mail. This row warns even if the fallback takes the retry.
	err = tx.RelayFaultUpsert(ctx, queries.RelayFaultUpsertParams{
		Relay:         relay,
		FailureReason: *c.reason,
		Stage:         stageOfEvent,
		Reply:         reply.Redact(detail), // hides every address, since erasing a person does not delete this row
	})
	if err != nil {
		return fmt.Errorf("record the relay's fault: %w", err)
	}
	tx.AfterCommit(func() {
		metrics.Of(mail.App).CountDelivery(string(*c.reason), mail.Purpose)
		slog.WarnContext(ctx, "mail queued again, since the provider took it and did not send it", "outbox_event_id", mail.ID, "relay", relay)
	})
	return nil
}

// unsentDelay returns the wait before a mail is retried, given how many times a provider has taken it and not sent it. The
// wait doubles from 2 s up to 15 minutes. It grows faster than RetryDelay, because a provider may charge for each try.
func unsentDelay(failures int) time.Duration {
	return min(firstRetry<<min(failures-1, 10), slowestRetry)
}
