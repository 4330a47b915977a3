// Package invariant checks that a live database keeps Counterfoil's promises, for counterfoil audit. It only reads.
package invariant

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// MaxRows is the largest number of rows that a Finding lists.
const MaxRows = 100

// Finding is one promise, with the rows that break it, if any.
type Finding struct {
	Promise string
	// Table is the table whose ids are listed in Broken.
	Table  string
	Broken []uuid.UUID
}

// check is a promise, with the query for the rows that break it.
type check struct {
	promise string
	table   string
	broken  func(context.Context, int) ([]uuid.UUID, error)
}

// Check returns a Finding for each rule that the stored data must obey, with any rows that break the rule. It reads one snapshot, so that
// concurrent traffic causes no false alarm.
func Check(ctx context.Context, db *postgres.Reports) (findings []Finding, err error) {
	err = db.Snapshot(ctx, func(tx pgx.Tx) error {
		for _, c := range checks(tx) {
			broken, err := c.broken(ctx, MaxRows)
			if err != nil {
				return fmt.Errorf("check that %s: %w", c.promise, err)
			}
			findings = append(findings, Finding{Promise: c.promise, Table: c.table, Broken: broken})
		}
		return nil
	})
	return findings, err
}

func checks(tx pgx.Tx) []check {
	q := reports.New(tx)
	brokenCooldowns := func(ctx context.Context, most int) ([]uuid.UUID, error) {
		seconds, err := ofEachVersion(ctx, q, func(s *settings.Settings) float64 { return slices.Min(s.Cooldowns).Seconds() })
		if err != nil {
			return nil, err
		}
		perContext := ledger.PurposeNames(func(p ledger.Purpose) bool { return p.Rules().HasCooldownPerContext })
		return q.BrokenCooldowns(ctx, reports.BrokenCooldownsParams{PurposesPerContext: perContext, SecondsByVersion: seconds, Most: most})
	}
	brokenClientBudgets := func(ctx context.Context, most int) ([]uuid.UUID, error) {
		budgets, err := ofEachVersion(ctx, q, func(s *settings.Settings) int { return s.MailsPerClientHour })
		if err != nil {
			return nil, err
		}
		return q.BrokenClientBudgets(ctx, most, budgets)
	}
	return []check{
		{"each key has one answer, and it is its receipt", "verification_commands", q.BrokenKeys},
		{"no cooldown has two mails", "verification_resend_receipts", brokenCooldowns},
		{"no client has had more mails than its budget", "verification_resend_receipts", brokenClientBudgets},
		{"each command has a receipt, and agrees with its mail", "verification_commands", q.BrokenCommands},
		{"each mail has a receipt", "outbox_events", q.BrokenMails},
		{"each token has at most one winner, and agrees with its verification", "verifications", q.BrokenWinners},
		{"each person stays on their side of an experiment", "verification_resend_receipts", q.BrokenVariants},
		{"each queued mail has a job to send it", "outbox_events", q.BrokenJobs},
		{"no verification is confirmed by a method that it left out", "verifications", q.BrokenMethods},
		{"a verification is spent exactly when it is single-use and proven", "verifications", q.BrokenSpentMarks},
		{"no single-use verification verifies an address, or is verified by hand, reminded or announced", "verifications", q.BrokenSingleUses},
		{"a single-use proof cancels the open ones with its purpose and context", "verifications", q.BrokenSupersessions},
	}
}

// ofEachVersion applies valueOf to every settings version, and returns the results in order, starting with version 1.
func ofEachVersion[Value any](ctx context.Context, q *reports.Queries, valueOf func(*settings.Settings) Value) ([]Value, error) {
	versions, err := q.SettingsVersions(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	var values []Value
	for _, row := range versions {
		s, err := settings.Decode(row.AppID, row.Version, row.Content)
		if err != nil {
			return nil, err
		}
		values = append(values, valueOf(s))
	}
	return values, nil
}
