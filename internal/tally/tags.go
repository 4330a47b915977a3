package tally

import (
	"cmp"
	"context"
	"fmt"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// MaxTags is how many an app's counts take in a calendar month. An app that put ids there would else grow them without end.
	MaxTags = 50
	// OtherTags stands for all that came after that.
	OtherTags = "(other tags)"
)

// findLabel is what a new person with a tag is counted under. It finds none if the tag must be added first.
func findLabel(ctx context.Context, tx *postgres.Tx, app ledger.AppID, tag string) (label string, isFound bool, err error) {
	month, err := tx.TagsOfMonth(ctx, tag, app)
	switch {
	case err != nil:
		return "", false, fmt.Errorf("look the tag up: %w", err)
	case month.HasTag:
		return tag, true, nil
	case month.Total >= MaxTags:
		return OtherTags, true, nil
	}
	return "", false, nil
}

// FindOrAddLabel adds the tag if it must. That holds a lock of the whole app until the commit, so a full month
// must not get that far: an app that puts ids in its tags would then create one person at a time.
func FindOrAddLabel(ctx context.Context, tx *postgres.Tx, app ledger.AppID, tag string) (string, error) {
	label, isFound, err := findLabel(ctx, tx, app, tag)
	if err != nil || isFound {
		return label, err
	}
	if err := tx.LockNamed(ctx, fmt.Sprint("tags of ", app)); err != nil {
		return "", fmt.Errorf("lock the app's tags: %w", err)
	}
	if err := tx.TagAdd(ctx, queries.TagAddParams{AppID: app, Tag: tag, Most: MaxTags}); err != nil {
		return "", fmt.Errorf("add the tag: %w", err)
	}
	label, _, err = findLabel(ctx, tx, app, tag)
	// A month may have begun between the two statements.
	return cmp.Or(label, OtherTags), err
}
