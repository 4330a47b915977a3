package delivery

// A doubt is an attempt after which we don't know whether the relay has the mail: its last reply never
// came, or the worker died. Each may have put a copy in the inbox, so they are counted.

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
)

// maxUnconfirmedAttempts is the number of doubts at which a mail is given up.
const maxUnconfirmedAttempts = 3

var changeOfLastUnconfirmedAttempt = change{event: doubtedTooOften, reason: new(ledger.FailureUncertain)}

func unrecordedAttempt(mail *Outgoing, at time.Time, relay string) attempt {
	return attempt{mail: mail, at: at, result: mailer.Result{
		Relay:         relay,
		Stage:         "worker",
		FailureReason: ledger.FailureUncertain,
		Reply:         "the worker has recorded no reply",
	}}
}

// recordUnrecorded notes that a worker had the mail, and stopped or failed before it recorded anything.
func (r *Recorder) recordUnrecorded(ctx context.Context, mail *Outgoing, at time.Time) error {
	return r.recordOnce(ctx, unrecordedAttempt(mail, at, ""))
}

// recordUnconfirmedAttemptAhead is for a mail that is already in doubt, just before it goes again. The attempt's
// real record replaces this one. So a copy is counted even if nothing can be written afterwards, and
// a worker that dies while the mail only waits adds no doubt.
func (r *Recorder) recordUnconfirmedAttemptAhead(ctx context.Context, mail *Outgoing, relay string) error {
	return r.withMail(ctx, mail.ID, func(tx *postgres.Tx, _ *Outgoing) error {
		return insertAttempts(ctx, tx, []attempt{unrecordedAttempt(mail, mail.Now, relay)})
	})
}

// deleteUnconfirmedAttemptsAhead removes what recordUnconfirmedAttemptAhead wrote for these attempts.
func deleteUnconfirmedAttemptsAhead(ctx context.Context, tx *postgres.Tx, attempts []attempt) error {
	for _, a := range attempts {
		if a.mail.UnconfirmedAttempts == 0 {
			continue
		}
		if err := tx.AttemptDelete(ctx, a.mail.ID, a.mail.Now); err != nil {
			return fmt.Errorf("replace the record of an attempt under way: %w", err)
		}
	}
	return nil
}
