package verification

import (
	"context"
	"errors"
	"fmt"

	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/tally"
	"counterfoil/queries"
)

// ConfirmLink spends a link's token. Of any number of callers, one gets OutcomeConfirmed.
//
// It locks the user and tries one conditional update, consume. If that finds a row, afterWin does what
// follows from a proof. If not, afterMiss finds out why. A code, once checked, takes the same steps.
// The links of a rush share these steps: see confirm_together.go.
func (s *Service) ConfirmLink(ctx context.Context, by Presenter, pasted string) (Use, error) {
	link, hash, err := parseLink(pasted)
	if err != nil {
		return Use{}, err
	}
	a := s.linkAttempt(by, link)
	return s.confirm(ctx, a, linkTurn(hash), func() (Use, error) { return s.links.Do(ctx, presentedLink{s, a, hash}) })
}

// spendLink is the transaction of one link. For an app with no webhooks, it takes two round trips.
func (s *Service) spendLink(ctx context.Context, a attempt, linkHash []byte) (Use, error) {
	var locks queries.Batch
	locks.LockByToken(linkHash)
	var consumed *queries.TokensConsumeRow
	tx, err := s.db.BeginBatched(ctx, &locks, func(q *queries.Queries) (err error) {
		consumed, err = s.consume(ctx, q, a, linkHash)
		return err
	})
	if err != nil {
		return Use{}, err
	}
	defer tx.Close(ctx)

	use, err := s.afterConsume(ctx, tx.Tx, a, linkHash, consumed)
	if err != nil {
		return Use{}, err
	}
	if use, err = s.grantWinningBrowser(ctx, tx.Tx, a, use); err != nil {
		return Use{}, err
	}
	var writes queries.Batch
	if use.won != nil {
		writes.TalliesInsert(use.won.counts.Rows())
	}
	if err := tx.Commit(ctx, &writes); err != nil {
		return Use{}, fmt.Errorf("store a confirmation: %w", err)
	}
	return use, nil
}

// consume is the conditional update. It also marks the verification and its user. It returns nil if
// the token is unknown, used, revoked or expired.
func (s *Service) consume(ctx context.Context, q *queries.Queries, a attempt, linkHash []byte) (*queries.TokensConsumeRow, error) {
	var params queries.TokensConsumeParams
	s.addToConsume(&params, a, linkHash)
	rows, err := q.TokensConsume(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("consume the token: %w", err)
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return &rows[0], nil
}

// addToConsume adds one token. All in one statement are presented in the same way, as links or as codes.
func (s *Service) addToConsume(params *queries.TokensConsumeParams, a attempt, linkHash []byte) {
	params.Kind, params.Method = a.kind, a.method
	params.Apps = append(params.Apps, int(s.app))
	params.LinkHashes = append(params.LinkHashes, linkHash)
	params.CorrelationIds = append(params.CorrelationIds, a.RequestID)
	params.RequestHashes = append(params.RequestHashes, a.requestHash)
}

func (s *Service) afterConsume(ctx context.Context, tx *postgres.Tx, a attempt, linkHash []byte, row *queries.TokensConsumeRow) (Use, error) {
	if row == nil {
		return s.afterMiss(ctx, tx, a, linkHash)
	}
	return s.afterWin(ctx, tx, *row)
}

// afterWin tells the app. It leaves the counts to the caller, which may send them with its commit.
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
	if row.HasEndpoints {
		earlier, err := s.earlierEmail(ctx, tx, row)
		if err != nil {
			return Use{}, err
		}
		if err := publishVerified(ctx, tx, record, earlier); err != nil {
			return Use{}, err
		}
	}
	won := &win{
		token:         spentToken{id: row.TokenID, verification: record.ID, version: row.TokenVersion},
		counts:        tally.OfProof(record.Verification, record.User),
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
	done, err := s.turns.Wait(ctx, turn)
	if err != nil {
		return Use{}, err
	}
	defer done()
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
