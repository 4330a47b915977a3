package verification

import (
	"context"
	"errors"
	"fmt"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// ConfirmLink spends a link's token. Of any number of callers, one gets OutcomeConfirmed.
func (s *Service) ConfirmLink(ctx context.Context, by Presenter, pasted string) (Use, error) {
	link, hash, err := parseLink(pasted)
	if err != nil {
		return Use{}, err
	}
	token := presentedToken{service: s, attempt: s.linkAttempt(by, link), linkHash: hash}
	return s.confirm(ctx, token.attempt, linkTurn(hash), func() (Use, error) { return s.links.Do(ctx, token) })
}

// presentedToken is a request to spend a token: by its link, or by a code that was found to be right.
type presentedToken struct {
	// service is that of the app to which the token was presented.
	service  *Service
	attempt  attempt
	linkHash []byte
}

type linkCall = batch.Call[presentedToken, Use]

// linkBatch is the transaction of links. On an idle node, a batch has one link. It locks the users, spends the tokens,
// and gives each winning browser its proof and its result. For an API call to an app with no webhooks, it takes two round trips.
func (s shared) linkBatch(ctx context.Context, calls []*linkCall) error {
	tx, err := s.db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)

	if calls, err = lockLinks(ctx, tx, calls); err != nil {
		return fmt.Errorf("lock the link's user: %w", err)
	}
	if len(calls) == 0 {
		return nil // no lock was free, so each call is run alone
	}
	var tokens []presentedToken
	for _, call := range calls {
		tokens = append(tokens, call.Request)
	}
	uses, err := spend(ctx, tx.Tx, tokens)
	if err != nil {
		return err
	}

	for i, token := range tokens {
		if uses[i], err = token.service.grantWinningBrowser(ctx, tx.Tx, token.attempt, uses[i]); err != nil {
			return err
		}
	}
	return commitAndAnswer(ctx, tx, calls, func(i int) (Use, error) { return uses[i], nil })
}

// lockLinks returns the calls whose users the transaction has locked. A batch of one waits for its lock. A larger batch
// takes one link for each user who is free, and leaves the other calls to be run alone. Among those are the unknown links.
func lockLinks(ctx context.Context, tx *postgres.Pipeline, calls []*linkCall) (locked []*linkCall, err error) {
	if len(calls) == 1 {
		return calls, tx.Later.LockByToken(ctx, calls[0].Request.linkHash)
	}
	if err := tx.Later.LimitLockWait(ctx); err != nil {
		return nil, err
	}
	byHash := map[string]*linkCall{}
	var hashes [][]byte
	for _, call := range calls {
		byHash[string(call.Request.linkHash)] = call
		hashes = append(hashes, call.Request.linkHash)
	}
	tries, err := tx.TryLocksByTokens(ctx, hashes)
	if err != nil {
		return nil, err
	}

	hasUser := map[int]bool{}
	for _, try := range tries {
		call := byHash[string(try.LinkHash)]
		if try.IsHeld && !hasUser[try.Lock] && try.AppID == call.Request.service.app {
			hasUser[try.Lock] = true
			locked = append(locked, call)
		}
	}
	return locked, nil
}

// spend uses tokens up, and tells the apps. It returns one Use for each token.
// The tokens belong to different users, who are locked, and are either all links or all codes.
//
// One conditional update decides. It finds no row for a token that is unknown, used, revoked or expired,
// and only then is the reason looked up.
func spend(ctx context.Context, tx *postgres.Tx, tokens []presentedToken) ([]Use, error) {
	winners, err := consume(ctx, tx, tokens)
	if err != nil {
		return nil, err
	}

	uses := make([]Use, len(tokens))
	var events []webhook.Publication
	for i, token := range tokens {
		s := token.service
		row, hasWon := winners[string(token.linkHash)]
		if !hasWon {
			if uses[i], err = s.afterMiss(ctx, tx, token.attempt, token.linkHash); err != nil {
				return nil, err
			}
			continue
		}
		if uses[i], err = s.afterWin(ctx, tx, row); err != nil {
			return nil, err
		}
		if row.HasEndpoints {
			earlier, err := s.earlierEmail(ctx, tx, row)
			if err != nil {
				return nil, err
			}
			events = append(events, verifiedEvent(uses[i].Record, earlier))
		}
	}
	return uses, webhook.PublishAll(ctx, tx, events)
}

// consume is the conditional update. It also marks the verifications and their users. It returns the winners by their links' hashes.
func consume(ctx context.Context, tx *postgres.Tx, tokens []presentedToken) (map[string]queries.TokensConsumeRow, error) {
	params := queries.TokensConsumeParams{Kind: tokens[0].attempt.kind, Method: tokens[0].attempt.method}
	for _, token := range tokens {
		params.Apps = append(params.Apps, int(token.service.app))
		params.LinkHashes = append(params.LinkHashes, token.linkHash)
		params.CorrelationIds = append(params.CorrelationIds, token.attempt.RequestID)
		params.RequestHashes = append(params.RequestHashes, token.attempt.requestHash)
	}
	rows, err := tx.TokensConsume(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("consume the token: %w", err)
	}
	winners := make(map[string]queries.TokensConsumeRow, len(rows))
	for _, row := range rows {
		winners[string(row.LinkHash)] = row
	}
	return winners, nil
}

// afterWin describes a token that this request has spent.
func (s *Service) afterWin(ctx context.Context, tx *postgres.Tx, row queries.TokensConsumeRow) (Use, error) {
	record := Record{
		Verification: ledger.Verification(row.Verification),
		User:         ledger.User(row.User),
		Status:       ledger.StatusVerified,
		Now:          *row.Verification.VerifiedAt,
	}
	if record.Hosted() && row.HasLinkedUser {
		if err := s.checkSignupIsCurrent(ctx, tx, record); err != nil {
			return Use{}, err
		}
	}
	won := &win{
		token:         spentToken{id: row.TokenID, verification: record.ID, version: row.TokenVersion},
		hasLinkedUser: row.HasLinkedUser,
	}
	return Use{Record: record, Outcome: ledger.OutcomeConfirmed, won: won}, nil
}

// earlierEmail is the address that the person had verified before a token was spent, or "".
func (s *Service) earlierEmail(ctx context.Context, tx *postgres.Tx, row queries.TokensConsumeRow) (string, error) {
	if row.EarlierEmail != "" || !row.HasLinkedUser || row.User.Origin == ledger.OriginHosted {
		return row.EarlierEmail, nil
	}
	// This is the app's first proof for someone who began with a signup.
	person, err := s.readPerson(ctx, tx.Queries, row.User.ExternalID)
	return orZero(orZero(person.Hosted).VerifiedEmail), err
}

// afterMiss says why the update found no row, unless this caller is the winner asking again.
func (s *Service) afterMiss(ctx context.Context, tx *postgres.Tx, a attempt, linkHash []byte) (Use, error) {
	link, err := s.readLink(ctx, tx.Queries, linkHash)
	if err != nil {
		return Use{}, err
	}
	retried, err := s.answerRetry(ctx, tx, a, link.record, link.token)
	if err != nil {
		return Use{}, err
	}
	if retried != nil {
		return *retried, nil
	}
	use := link.use()
	if use.Outcome == ledger.OutcomeLive {
		use.Outcome = ledger.OutcomeTokenExpired // the clock stepped back since the update
	}
	return use, a.note(ctx, tx, link.token, use.Outcome)
}

// confirm runs the transaction of a link or a code, and what follows its commit.
func (s *Service) confirm(ctx context.Context, a attempt, turn string, transact func() (Use, error)) (Use, error) {
	if err := checkKey(a.Key); err != nil {
		return Use{}, err
	}
	unlock, err := s.turns.Lock(ctx, turn)
	if err != nil {
		return Use{}, err
	}
	defer unlock()
	use, err := transact()
	if outdated, ok := errors.AsType[outdatedSignupError](err); ok {
		// Once the signup is cancelled, the same attempt finds its token revoked.
		if err := s.cancelOutdatedSignups(ctx, outdated.userID); err != nil {
			return Use{}, err
		}
		use, err = transact()
	}
	if err != nil {
		return Use{}, err
	}
	if use.won != nil && use.won.hasLinkedUser {
		s.tidyOutdatedSignups(ctx, use.User.ExternalID)
	}
	if !use.Replayed {
		metrics.Confirmations.WithLabelValues(string(a.method), string(use.Outcome)).Inc()
	}
	return use, nil
}
