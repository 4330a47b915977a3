package delivery

// The spans that show where a mail's time went. They continue the trace that the mail's job names.

import (
	"context"
	"time"

	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/tracing"
)

const queueAttribute = "messaging.destination.name"

// startJobSpan records how long a job has waited, and starts the span of this run of the job.
func (w *Worker) startJobSpan(ctx context.Context, job *mailJob) (context.Context, tracing.Span) {
	// A job that no traced request has queued, such as a reminder's, begins a trace. The mail's later jobs copy these arguments.
	if job.Args.Traceparent == "" {
		queuedAt := w.onNodeClock(job.CreatedAt)
		_, root := tracing.StartAt(ctx, "enqueue", tracing.Producer, queuedAt)
		job.Args.Traceparent = root.Traceparent()
		root.EndAt(queuedAt)
	}
	w.traceWait(ctx, job.JobRow, job.Args.Traceparent)
	ctx, _ = tracing.Continue(ctx, job.Args.Traceparent)
	ctx, span := tracing.Start(ctx, "deliver", tracing.Consumer)
	span.Set(queueAttribute, job.Queue)
	span.SetID(tracing.MailID, job.Args.EventID)
	return ctx, span
}

// traceWait records the wait of a job that is leaving its queue, either to run or to move to another queue. The wait has
// two parts: until the job was due, and from then until now.
func (w *Worker) traceWait(ctx context.Context, job *rivertype.JobRow, traceparent string) {
	ctx, hasParent := tracing.Continue(ctx, traceparent)
	if !hasParent {
		return
	}
	since, dueAt := w.onNodeClock(job.CreatedAt), w.onNodeClock(job.ScheduledAt)
	if dueAt.After(since) {
		// River does not store when a job's earlier run ended, so the pause after a snooze or a crash gets no span.
		if isFirstRun := len(job.AttemptedBy) <= 1; isFirstRun {
			_, delay := tracing.StartAt(ctx, "wait to retry", tracing.Internal, since)
			delay.EndAt(dueAt)
		}
		since = dueAt
	}
	// The skew is an estimate, so a very short wait may seem to begin in the future.
	waited := max(time.Since(since), 0)
	_, wait := tracing.StartAt(ctx, "wait in queue", tracing.Internal, time.Now().Add(-waited))
	wait.Set(queueAttribute, job.Queue)
	wait.End()
}

// onNodeClock converts a time from the database's clock, which jobs use, to this node's, which spans use. The measured skew
// includes a trip over the network, so it is rounded, and clocks that agree get no correction.
func (w *Worker) onNodeClock(t time.Time) time.Time {
	return t.Add(w.db.ClockSkew().Round(100 * time.Millisecond))
}

// traceMove records the wait of a job that tx moves to another queue before any worker has run it.
func (w *Worker) traceMove(ctx context.Context, tx *postgres.Tx, job *rivertype.JobRow, traceparent string) {
	if tracing.IsOn() {
		tx.AfterCommit(func() { w.traceWait(ctx, job, traceparent) })
	}
}

// waitForSlot is Dispatcher.Wait in a span.
func (w *Worker) waitForSlot(ctx context.Context, job *mailJob) *dispatch.Slot {
	_, span := tracing.Start(ctx, "wait for send slot", tracing.Internal)
	defer span.End()
	slot := w.dispatcher.Wait(ctx, ticketOf(job))
	if slot == nil {
		span.Fail("no_slot")
	}
	return slot
}

// sendToRelay is Slot.Send in a span. The span omits the relay's reply, which often quotes the recipient's address.
func sendToRelay(ctx context.Context, slot *dispatch.Slot, message mailer.Message, plan mailer.Attempt) mailer.Result {
	_, span := tracing.Start(ctx, "send to relay", tracing.Client)
	defer span.End()
	result := slot.Send(ctx, message, plan)
	span.Set("counterfoil.relay", result.Relay)
	if !result.OK() {
		span.Set("counterfoil.stage", string(result.Stage))
		span.Fail(string(result.FailureReason))
	}
	return result
}
