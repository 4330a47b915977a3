package verification

import (
	"cmp"

	"counterfoil/internal/problem"
	"counterfoil/internal/tracing"
)

// endDecisionSpan adds the outcome of a request for a mail to the request's span, and ends the span.
func endDecisionSpan(span tracing.Span, answer Answer, err error) {
	if !span.IsRecording() {
		return
	}
	defer span.End()
	if err != nil {
		span.Fail(cmp.Or(string(problem.CodeOf(err)), "internal"))
		return
	}
	receipt := answer.Receipt
	span.Set("counterfoil.entry_point", string(receipt.EntryPoint))
	span.SetID(tracing.MailID, orZero(receipt.OutboxEventID))
	if answer.Replayed {
		span.Set("counterfoil.decision", "replayed")
		return
	}
	span.Set("counterfoil.decision", string(receipt.Decision))
	span.Set("counterfoil.reason", string(orZero(receipt.Reason)))
}
