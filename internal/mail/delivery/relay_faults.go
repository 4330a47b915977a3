package delivery

import (
	"context"
	"log/slog"
	"time"

	"counterfoil/internal/batch"
	"counterfoil/internal/mail/dispatch"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/mail/reply"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	faultCheck = time.Second
	// faultRenewal is how often a relay's fault is written again. The query RelayFaults ignores rows older than three times
	// this.
	faultRenewal = 30 * time.Second
)

// PublishRelayFaults copies the state of this node's circuit breakers to the metrics, and to the database for the console to
// show. It does so every second until ctx ends.
func PublishRelayFaults(ctx context.Context, db *postgres.DB, dispatcher *dispatch.Dispatcher) {
	written := map[string]time.Time{} // for each relay that may have a fault row, when this node last wrote it
	for relay := range dispatcher.Faults() {
		written[relay] = time.Time{} // this node may have left a row behind before it restarted
	}
	for {
		for relay, fault := range dispatcher.Faults() {
			metrics.SetBreaker(relay, fault != nil)
			if err := publishFault(ctx, db, relay, fault, written); err != nil {
				slog.DebugContext(ctx, "a relay's state was not stored", "relay", relay, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(faultCheck):
		}
	}
}

func publishFault(ctx context.Context, db *postgres.DB, relay string, fault *mailer.Result, written map[string]time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, batch.TimeLimit)
	defer cancel()
	writtenAt, hasRow := written[relay]
	switch {
	case fault == nil && hasRow:
		if err := db.RelayFaultDelete(ctx, relay); err != nil {
			return err
		}
		delete(written, relay)
	case fault != nil && time.Since(writtenAt) > faultRenewal:
		err := db.RelayFaultUpsert(ctx, queries.RelayFaultUpsertParams{
			Relay:         relay,
			FailureReason: fault.FailureReason,
			Stage:         string(fault.Stage),
			Reply:         reply.Redact(fault.Reply), // hides every address, since erasing a person does not delete this row
		})
		if err != nil {
			return err
		}
		written[relay] = time.Now()
	}
	return nil
}
