package tally

import (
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

// HasTag reports whether the app's counts already have a tag this month.
func HasTag(ctx context.Context, tx *postgres.Tx, app ledger.AppID, tag string) (bool, error) {
	isCounted, err := tx.TagIsCounted(ctx, app, tag)
	if err != nil {
		return false, fmt.Errorf("look the tag up: %w", err)
	}
	return isCounted, nil
}

// LabelOfTag is what a new person with a tag is counted under.
func LabelOfTag(ctx context.Context, tx *postgres.Tx, app ledger.AppID, tag string) (string, error) {
	isCounted, err := HasTag(ctx, tx, app, tag)
	if err != nil {
		return "", err
	}
	if isCounted {
		return tag, nil
	}
	if err := tx.LockNamed(ctx, fmt.Sprint("tags of ", app)); err != nil {
		return "", fmt.Errorf("lock the app's tags: %w", err)
	}
	if err := tx.TagAdd(ctx, queries.TagAddParams{AppID: app, Tag: tag, Most: MaxTags}); err != nil {
		return "", fmt.Errorf("add the tag: %w", err)
	}
	if isCounted, err = HasTag(ctx, tx, app, tag); err != nil {
		return "", err
	}
	if isCounted {
		return tag, nil
	}
	return OtherTags, nil
}
