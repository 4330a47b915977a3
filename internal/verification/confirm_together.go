package verification

// In a rush, the links that arrive together are spent by one statement. That is only for the plain case,
// a live link whose user is free. Any other goes on alone, as it would without a rush.

import (
	"context"
	"fmt"

	"counterfoil/internal/batch"
	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// presentedLink is a request to spend a link, with its app's service.
type presentedLink struct {
	service  *Service
	attempt  attempt
	linkHash []byte
}

type linkCall = batch.Call[presentedLink, Use]

func (s shared) newLinkRush() *batch.Rush[presentedLink, Use] {
	alone := func(ctx context.Context, link presentedLink) (Use, error) {
		return link.service.spendLink(ctx, link.attempt, link.linkHash)
	}
	return batch.NewRush(alone, s.spendTogether)
}

func (s shared) spendTogether(ctx context.Context, calls []*linkCall) error {
	tx, locked, err := s.lockLinks(ctx, calls)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if len(locked) == 0 {
		return nil
	}
	var params queries.TokensConsumeParams
	for _, call := range locked {
		link := call.Request
		link.service.addToConsume(&params, link.attempt, link.linkHash)
	}
	rows, err := tx.TokensConsume(ctx, params)
	if err != nil {
		return fmt.Errorf("consume the tokens: %w", err)
	}

	uses := map[*linkCall]Use{}
	var counts tally.Counts
	for _, row := range rows {
		call := locked[string(row.LinkHash)]
		use, err := call.Request.service.afterWin(ctx, tx.Tx, row)
		if err != nil {
			return err
		}
		if uses[call], err = call.Request.service.grantWinningBrowser(ctx, tx.Tx, call.Request.attempt, use); err != nil {
			return err
		}
		counts.AddAll(use.won.counts)
	}

	var writes queries.Batch
	writes.TalliesInsert(counts.Rows())
	return commitTogether(ctx, tx, &writes, uses)
}

// lockLinks begins the transaction. It returns one link for each user that was free, by its token's hash.
func (s shared) lockLinks(ctx context.Context, calls []*linkCall) (*postgres.BatchedTx, map[string]*linkCall, error) {
	byHash := map[string]*linkCall{}
	var hashes [][]byte
	for _, call := range calls {
		byHash[string(call.Request.linkHash)] = call
		hashes = append(hashes, call.Request.linkHash)
	}
	var tries []queries.TryLocksByTokensRow
	tx, err := s.beginTogether(ctx, func(q *queries.Queries) (err error) {
		tries, err = q.TryLocksByTokens(ctx, hashes)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	locked, isTaken := map[string]*linkCall{}, map[int]bool{}
	for _, try := range tries {
		if try.IsHeld && !isTaken[try.Lock] {
			isTaken[try.Lock] = true
			locked[string(try.LinkHash)] = byHash[string(try.LinkHash)]
		}
	}
	return tx, locked, nil
}
