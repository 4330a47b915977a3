// Package invariant checks a live database against the promises, for counterfoil audit. It only reads.
package invariant

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// MaxRows is how many rows one finding names.
const MaxRows = 100

// Finding is one promise, with the rows that break it, if any.
type Finding struct {
	Promise string
	// Table holds the rows, whose ids are in Broken.
	Table  string
	Broken []uuid.UUID
}

// check is a promise, with the query for the rows that break it.
type check struct {
	promise string
	table   string
	broken  func(context.Context, int) ([]uuid.UUID, error)
}

// Check reads one snapshot, so traffic meanwhile causes no false alarm.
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
		seconds, err := shortestCooldowns(ctx, q)
		if err != nil {
			return nil, err
		}
		return q.BrokenCooldowns(ctx, seconds, most)
	}
	return []check{
		{"each key has one answer, and it is its receipt", "verification_commands", q.BrokenKeys},
		{"no cooldown has two mails", "verification_resend_receipts", brokenCooldowns},
		{"each command has a receipt, and agrees with its mail", "verification_commands", q.BrokenCommands},
		{"each mail has a receipt", "outbox_events", q.BrokenMails},
		{"each token has at most one winner, and agrees with its verification", "verifications", q.BrokenWinners},
		{"each person stays on their side of an experiment", "verification_resend_receipts", q.BrokenSides},
		{"each queued mail has a job to send it", "outbox_events", q.BrokenJobs},
	}
}

// shortestCooldowns are in seconds, from version 1 on.
func shortestCooldowns(ctx context.Context, q *reports.Queries) ([]float64, error) {
	versions, err := q.SettingsVersions(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	var seconds []float64
	for _, row := range versions {
		s, err := settings.Decode(row.AppID, row.Version, row.Content)
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, slices.Min(s.Cooldowns).Seconds())
	}
	return seconds, nil
}
