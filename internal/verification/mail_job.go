package verification

import (
	"github.com/google/uuid"
	"github.com/riverqueue/river"
)

// MailQueue is River's queue for verification mail.
const MailQueue = "mail"

// MailJob asks the worker in internal/delivery to send one mail. It holds only an id, so erasure need not search jobs.
type MailJob struct {
	EventID uuid.UUID `json:"event_id"`
}

// Kind names the job to River.
func (MailJob) Kind() string { return "send_mail" }

// InsertOpts allows so many crashes that it is the link's expiry, not River, that ends the retries.
func (MailJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: MailQueue, MaxAttempts: 10_000}
}
