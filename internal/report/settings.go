package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"counterfoil/internal/settings"
	"counterfoil/queries/reports"
)

// SettingsVersion is one save of the settings, with what it changed.
type SettingsVersion struct {
	Version   int
	CreatedAt time.Time
	Author    string
	Note      string
	Changes   []settings.Change
	// Settings holds all values of this version, including the unchanged ones.
	Settings *settings.Settings
}

// SettingsHistory lists up to size settings versions, newest first, starting with the version numbered from.
func (r *AppReader) SettingsHistory(ctx context.Context, from, size int) ([]SettingsVersion, error) {
	rows, err := r.db.SettingsHistory(ctx, reports.SettingsHistoryParams{AppID: r.app, Newest: from, Most: size})
	if err != nil {
		return nil, fmt.Errorf("list settings versions: %w", err)
	}
	var versions []SettingsVersion
	for _, row := range rows {
		saved, err := r.settings.Version(ctx, row.Version)
		if err != nil {
			return nil, err
		}
		earlier, err := r.settings.Before(ctx, saved)
		if err != nil {
			return nil, err
		}
		versions = append(versions, SettingsVersion{
			Version:   row.Version,
			CreatedAt: row.CreatedAt,
			Author:    row.Author,
			Note:      row.Note,
			Changes:   saved.ChangesFrom(earlier),
			Settings:  saved,
		})
	}
	return versions, nil
}

// NotesOf returns the notes of settings versions, by their numbers.
func (r *Reader) NotesOf(ctx context.Context, versions []int) (map[int]string, error) {
	rows, err := r.db.SettingsNotes(ctx, versions)
	if err != nil {
		return nil, fmt.Errorf("read the notes of settings versions: %w", err)
	}
	notes := map[int]string{}
	for _, row := range rows {
		notes[row.Version] = row.Note
	}
	return notes, nil
}

// FirstCooldownsSince returns the waits that the app's settings have required between a verification's first and second mail since the
// given time. Each distinct wait is listed once, newest first.
func (r *AppReader) FirstCooldownsSince(ctx context.Context, since time.Time) ([]time.Duration, error) {
	versions, err := r.db.SettingsInForceSince(ctx, r.app, since)
	if err != nil {
		return nil, fmt.Errorf("list the period's settings versions: %w", err)
	}
	var cooldowns []time.Duration
	for _, version := range versions {
		inForce, err := r.settings.Version(ctx, version)
		if err != nil {
			return nil, err
		}
		if cooldown := inForce.CooldownAfter(1); !slices.Contains(cooldowns, cooldown) {
			cooldowns = append(cooldowns, cooldown)
		}
	}
	return cooldowns, nil
}
