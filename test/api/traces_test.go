package api

import (
	"fmt"
	"testing"

	. "counterfoil/test/bed"
)

func TestRequestsInABatchKeepTheirOwnTraces(t *testing.T) {
	collector := NewCollector(t)
	s := ParallelSite(t, ExportTo(collector.URL)...)
	traces := make([]string, 40)
	receipts := inBatches(s, len(traces), func(i int) Response {
		var header string
		traces[i], header = NewTraceparent()
		return s.CreateWithHeaders(fmt.Sprint("p", i), fmt.Sprint("p", i, "@example.com"), "traceparent", header)
	})
	sharedATransaction(s, "verification_resend_receipts")

	wasShared := false
	for i, trace := range traces {
		decision, delivery := collector.Await(trace, "decide", 1), collector.Await(trace, "deliver", 1)
		Equal(t, "the delivery's parent", delivery.Parent, decision.ID)
		Equal(t, "the delivered mail", delivery.Attributes["counterfoil.outbox_event_id"], receipts[i].Get("outbox_event_id"))
		wasShared = wasShared || decision.Attributes["counterfoil.batch_size"] != "1"
	}
	Equal(t, "a span tells of its batch", wasShared, true)
}
