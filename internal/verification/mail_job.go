package verification

import (
	"github.com/google/uuid"
	"github.com/riverqueue/river"
)

// River's queues for new verification mail, and for reminders, which nobody is waiting for.
const (
	MailQueue     = "mail"
	ReminderQueue = "mail_reminders"
)

// MailJob asks the worker in internal/mail/delivery to send one mail. It names no person, so erasure need not search jobs.
type MailJob struct {
	EventID    uuid.UUID `json:"event_id"`
	IsReminder bool      `json:"is_reminder,omitzero"`
	// The worker sets these two for a retry. Timeouts counts the attempts that ran out of time, and
	// FailedRelay is the relay that was at fault in the last.
	Timeouts    int    `json:"timeouts,omitzero"`
	FailedRelay string `json:"failed_relay,omitzero"`
}

// Kind names the job to River.
func (MailJob) Kind() string { return "send_mail" }

// InsertOpts allows so many crashes that it is the link's expiry, not River, that ends the retries.
func (job MailJob) InsertOpts() river.InsertOpts {
	options := river.InsertOpts{Queue: MailQueue, MaxAttempts: 10_000}
	if job.IsReminder {
		options.Queue = ReminderQueue
	}
	return options
}
