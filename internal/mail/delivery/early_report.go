package delivery

// A provider's event can arrive before the worker has recorded the provider's answer to the mail. Such an event waits in a job.
// Answering 503 instead would hold up the provider's whole batch of events, and some providers soon stop retrying.

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/postgres"
)

// unmatchedReportWait is how long a failure that matches no mail is kept. After that it must be about a mail of the
// provider's account that we did not send.
const unmatchedReportWait = 2 * time.Minute

// EarlyReportJob holds a provider's report of a failure until its mail's attempt is recorded. It names no person, so erasure
// need not search jobs.
type EarlyReportJob struct {
	Source            string            `json:"source"`
	ReportKind        ledger.ReportKind `json:"report_kind"`
	Cause             ledger.Cause      `json:"cause"`
	IsUnsent          bool              `json:"is_unsent,omitzero"`
	IDs               []uuid.UUID       `json:"ids,omitzero"`
	ProviderMessageID string            `json:"provider_message_id,omitzero"`
	Detail            string            `json:"detail"`
}

// Kind returns the name under which River, the job queue, stores this type of job.
func (EarlyReportJob) Kind() string { return "record_early_report" }

// InsertOpts puts the job in UpkeepQueue.
func (EarlyReportJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: UpkeepQueue, MaxAttempts: 10}
}

// isEarly reports whether a report could have another outcome once the worker has recorded its attempt. A delivery that
// matches no mail is not kept, because a shared account reports many of those, and missing one does no harm.
func isEarly(report bounce.Event, outcome reportOutcome) bool {
	return outcome == tooEarly || outcome == namedNoMail && report.ProviderMessageID != "" && report.Cause != ""
}

func keepEarlyReport(ctx context.Context, tx *postgres.Tx, source string, report bounce.Event) error {
	return tx.Enqueue(ctx, postgres.Job{Args: EarlyReportJob{
		Source:            source,
		ReportKind:        report.Kind,
		Cause:             report.Cause,
		IsUnsent:          report.IsUnsent,
		IDs:               report.IDs,
		ProviderMessageID: report.ProviderMessageID,
		Detail:            reply.Redact(report.Detail),
	}})
}

// EarlyReportWorker returns the River worker for EarlyReportJob.
func (r *Recorder) EarlyReportWorker() river.Worker[EarlyReportJob] {
	return river.WorkFunc(func(ctx context.Context, job *river.Job[EarlyReportJob]) error {
		report := bounce.Event{
			Kind:              job.Args.ReportKind,
			Cause:             job.Args.Cause,
			IsUnsent:          job.Args.IsUnsent,
			IDs:               job.Args.IDs,
			ProviderMessageID: job.Args.ProviderMessageID,
			Detail:            job.Args.Detail,
		}
		var outcomes []reportOutcome
		err := r.db.InPipeline(ctx, func(tx *postgres.Tx) (err error) {
			outcomes, err = r.applyReports(ctx, tx, job.Args.Source, []bounce.Event{report})
			return err
		})
		if err != nil {
			return err
		}
		age := time.Since(job.CreatedAt) - r.db.ClockSkew()
		if outcome := outcomes[0]; outcome == tooEarly || outcome == namedNoMail && age < unmatchedReportWait {
			return river.JobSnooze(RetryDelay(age))
		}
		return nil
	})
}
