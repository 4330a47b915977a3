package verification

// In a rush, the links that arrive together are spent by one statement. That is only for the plain case,
// a live link whose user is free. Any other goes on alone, as it would without a rush.

import (
	"context"
	"fmt"
	"log/slog"

	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// presentedLink is one request's part in a group.
type presentedLink struct {
	service   *Service
	attempt   attempt
	tokenHash []byte

	isAnswered bool
	use        Use
	err        error
}

func (s *Service) spendLink(ctx context.Context, a attempt, tokenHash []byte) (Use, error) {
	link := &presentedLink{service: s, attempt: a, tokenHash: tokenHash}
	s.links.Do(ctx, link)
	if !link.isAnswered {
		link.spendAlone(ctx)
	}
	return link.use, link.err
}

func (link *presentedLink) spendAlone(ctx context.Context) {
	link.use, link.err = link.service.spendLinkAlone(ctx, link.attempt, link.tokenHash)
	link.isAnswered = true
}

func (s shared) spendLinks(ctx context.Context, links []*presentedLink) {
	if len(links) == 1 {
		links[0].spendAlone(ctx)
	} else if err := s.spendTogether(ctx, links); err != nil {
		slog.DebugContext(ctx, "a group of links goes on one by one", "error", err)
	}
}

// spendTogether has changed nothing if it returns an error.
func (s shared) spendTogether(ctx context.Context, links []*presentedLink) error {
	tx, locked, err := s.lockLinks(ctx, links)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if len(locked) == 0 {
		return nil
	}
	var params queries.TokensConsumeParams
	for _, link := range locked {
		link.service.addToConsume(&params, link.attempt, link.tokenHash)
	}
	rows, err := tx.TokensConsume(ctx, params)
	if err != nil {
		return fmt.Errorf("consume the tokens: %w", err)
	}

	var winners []*presentedLink
	var counts tally.Counts
	for _, row := range rows {
		link := locked[string(row.TokenHash)]
		if link.use, err = link.service.afterWin(ctx, tx.Tx, row); err != nil {
			return err
		}
		if link.use, err = link.service.grantWinningBrowser(ctx, tx.Tx, link.attempt, link.use); err != nil {
			return err
		}
		counts.AddAll(link.use.won.counts)
		winners = append(winners, link)
	}

	var writes queries.Batch
	writes.TalliesInsert(counts.Rows())
	// A commit that fails may yet have happened. Going on alone would then tell a winner that the link was used.
	if err = tx.Commit(ctx, &writes); err != nil {
		err = fmt.Errorf("store a group of confirmations: %w", err)
	}
	for _, link := range winners {
		link.isAnswered, link.err = true, err
	}
	return nil
}

// lockLinks begins the transaction. It returns one link for each user that was free, by its token's hash.
func (s shared) lockLinks(ctx context.Context, links []*presentedLink) (*postgres.BatchedTx, map[string]*presentedLink, error) {
	byHash := map[string]*presentedLink{}
	var hashes [][]byte
	for _, link := range links {
		byHash[string(link.tokenHash)] = link
		hashes = append(hashes, link.tokenHash)
	}
	var tries []queries.TryLocksByTokensRow
	tx, err := s.db.BeginBatched(ctx, &queries.Batch{}, func(q *queries.Queries) (err error) {
		tries, err = q.TryLocksByTokens(ctx, hashes)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("lock the links' users: %w", err)
	}
	locked, isTaken := map[string]*presentedLink{}, map[int]bool{}
	for _, try := range tries {
		if try.IsHeld && !isTaken[try.Lock] {
			isTaken[try.Lock] = true
			locked[string(try.TokenHash)] = byHash[string(try.TokenHash)]
		}
	}
	return tx, locked, nil
}
