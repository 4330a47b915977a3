package verification

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// ConfirmLink spends a link's token, which proves its verification. However many requests present the link, only one spends the token.
func (s *Service) ConfirmLink(ctx context.Context, by Presenter, pasted string) (Use, error) {
	link, hash, err := parseLink(pasted)
	if err != nil {
		return Use{}, err
	}
	token := presentedToken{service: s, attempt: s.linkAttempt(by, link), linkHash: hash}
	return s.confirm(ctx, token.attempt, linkMutexKey(hash), func() (Use, error) { return s.links.Do(ctx, token) })
}

// presentedToken is a request to spend a token, either by its link or by a code that has already been checked.
type presentedToken struct {
	// service belongs to the app that received the request.
	service  *Service
	attempt  attempt
	linkHash []byte
}

type linkCall = batch.Call[presentedToken, Use]

// linkBatch is the transaction that confirms a batch of links. On an idle node, a batch has one link. It locks the users
// and spends the tokens. Each browser that spent a token gets a secret for its cookie, and a result: the secret that it
// takes to the app's return URL. For an app with no webhooks, linkBatch takes two database round trips.
func (s shared) linkBatch(ctx context.Context, calls []*linkCall) error {
	tx, err := s.db.BeginPipeline(ctx)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)

	if err := lockLinks(ctx, tx, calls); err != nil {
		return fmt.Errorf("lock the link's user: %w", err)
	}
	winners, err := consume(ctx, tx.Tx, tokensOf(calls))
	if err != nil {
		return err
	}
	if len(calls) > 1 {
		// Finding out why a link was not spent takes further queries, and may end in an error. So that call is run again alone.
		calls = slices.DeleteFunc(calls, func(call *linkCall) bool { return winners[string(call.Request.linkHash)] == nil })
	}
	tokens := tokensOf(calls)
	uses, err := usesOf(ctx, tx.Tx, tokens, winners)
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

func tokensOf(calls []*linkCall) (tokens []presentedToken) {
	for _, call := range calls {
		tokens = append(tokens, call.Request)
	}
	return tokens
}

// lockLinks queues the statement that locks the links' users. A batch of several links fails if it waits long for a
// lock, and the group commit then runs each link by itself.
func lockLinks(ctx context.Context, tx *postgres.Pipeline, calls []*linkCall) error {
	if len(calls) > 1 {
		if err := tx.Later.LimitLockWait(ctx); err != nil {
			return err
		}
	}
	var hashes [][]byte
	for _, call := range calls {
		hashes = append(hashes, call.Request.linkHash)
	}
	return tx.Later.LockByTokens(ctx, hashes)
}

// usesOf returns one Use for each token that was given to consume, and queues the webhooks of those that it spent.
func usesOf(ctx context.Context, tx *postgres.Tx, tokens []presentedToken, winners spentRows) (uses []Use, err error) {
	uses = make([]Use, len(tokens))
	var events []webhook.Publication
	for i, token := range tokens {
		s := token.service
		row := winners[string(token.linkHash)]
		if row == nil {
			if uses[i], err = s.afterMiss(ctx, tx, token.attempt, token.linkHash); err != nil {
				return nil, err
			}
			continue
		}
		if uses[i], err = s.afterWin(ctx, tx, row); err != nil {
			return nil, err
		}
		if row.HasEndpoints && !row.Verification.Purpose.IsSingleUse() {
			earlier, err := s.earlierEmail(ctx, tx, row)
			if err != nil {
				return nil, err
			}
			events = append(events, verifiedEvent(uses[i].Record, earlier))
		}
	}
	return uses, webhook.PublishAll(ctx, tx, events)
}

// spentRows has a row for each token that consume spent, keyed by the hash of the token's link. No two requests of a batch have the
// same link, whatever their apps, because each holds the node's mutex for its link.
type spentRows map[string]*queries.TokensConsumeRow

// errSameUser fails a batch that has spent two tokens of one user, because the first proof may have revoked the second token.
var errSameUser = errors.New("two of the links belong to one user")

// consume runs the conditional update that marks live tokens as used, and their verifications as verified. It spends no token
// that is unknown, used, revoked or expired. The tokens must be all links or all codes, and the caller must have locked their users.
func consume(ctx context.Context, tx *postgres.Tx, tokens []presentedToken) (spentRows, error) {
	first := tokens[0].attempt
	params := queries.TokensConsumeParams{Kind: first.kind, Method: first.method, OnlyThisMethod: ledger.MethodSet(first.method)}
	for _, token := range tokens {
		params.Apps = append(params.Apps, int(token.service.app))
		params.LinkHashes = append(params.LinkHashes, token.linkHash)
		params.Purposes = append(params.Purposes, string(token.attempt.purpose()))
		params.Contexts = append(params.Contexts, token.attempt.Context)
		params.CorrelationIds = append(params.CorrelationIds, token.attempt.RequestID)
		params.RequestHashes = append(params.RequestHashes, token.attempt.requestHash)
	}
	rows, err := tx.TokensConsume(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("consume the token: %w", err)
	}
	winners := make(spentRows, len(rows))
	hasUser := make(map[uuid.UUID]bool, len(rows))
	for i, row := range rows {
		if hasUser[row.User.ID] {
			return nil, errSameUser
		}
		hasUser[row.User.ID] = true
		winners[string(row.LinkHash)] = &rows[i]
	}
	return winners, nil
}

// afterWin cancels what a token's proof ends, and builds the Use for the request that spent the token. It returns an error, which rolls the
// transaction back, if the token belongs to a hosted signup and that person has since verified another address.
func (s *Service) afterWin(ctx context.Context, tx *postgres.Tx, row *queries.TokensConsumeRow) (Use, error) {
	record := Record{
		Verification: ledger.Verification(row.Verification),
		User:         ledger.User(row.User),
		Status:       ledger.StatusVerified,
		Now:          *row.Verification.VerifiedAt,
	}
	if !record.Purpose.IsSingleUse() {
		record.User.VerifiedEmail, record.User.VerifiedAt = &record.Email, record.VerifiedAt
	}
	if row.HasOtherOpen {
		if err := supersede(ctx, tx, record); err != nil {
			return Use{}, err
		}
	}
	if err := withdrawEarlierProofs(ctx, tx, record); err != nil {
		return Use{}, err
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

// earlierEmail returns the address that the person had verified before this token was spent, or "" if there was none.
func (s *Service) earlierEmail(ctx context.Context, tx *postgres.Tx, row *queries.TokensConsumeRow) (string, error) {
	if row.User.VerifiedEmail != nil || !row.HasLinkedUser || row.User.Origin == ledger.OriginHosted {
		return orZero(row.User.VerifiedEmail), nil
	}
	// This is the first API verification of a person who began with a hosted signup, so the earlier address is the signup's.
	person, err := s.readPerson(ctx, tx.Queries, row.User.ExternalID)
	return orZero(orZero(person.Hosted).VerifiedEmail), err
}

// afterMiss handles a token that could not be spent. A retry gets the outcome of its first request. Any other
// request gets the reason (used, revoked or expired), which is also recorded in the ledger.
func (s *Service) afterMiss(ctx context.Context, tx *postgres.Tx, a attempt, linkHash []byte) (Use, error) {
	link, err := s.readLink(ctx, tx, linkHash)
	if err != nil {
		return Use{}, err
	}
	if !a.expects(link.record.Verification) {
		return Use{}, ErrUnknownToken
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

// confirm calls transact, the transaction of a link or a code, while it holds the in-memory mutex for mutexKey. After the
// commit, it cancels any signups for an address that the person has now moved from, and counts the outcome in the metrics.
func (s *Service) confirm(ctx context.Context, a attempt, mutexKey string, transact func() (Use, error)) (Use, error) {
	if err := a.check(problem.InvalidToken); err != nil {
		return Use{}, err
	}
	unlock, err := s.mutex.Lock(ctx, mutexKey)
	if err != nil {
		return Use{}, err
	}
	defer unlock()
	use, err := transact()
	if outdated, ok := errors.AsType[outdatedSignupError](err); ok {
		// The person who signed up has since verified another address. Cancel the signup and try again, so that the answer is "revoked".
		if err := s.cancelOutdatedSignups(ctx, outdated.userID); err != nil {
			return Use{}, err
		}
		use, err = transact()
	}
	if err != nil {
		return Use{}, err
	}
	if use.won != nil && use.won.hasLinkedUser {
		s.tryCancelOutdatedSignups(ctx, use.User.ExternalID)
	}
	if !use.Replayed {
		metrics.Of(s.app).CountConfirmation(a.method, use.Outcome, a.purpose())
	}
	return use, nil
}

// BrowserReplayWindow is how long a browser that repeats a confirmation gets the first answer again. It is long
// enough for a double click or a retry, and too short for a form in the browser's history to sign anyone in.
const BrowserReplayWindow = time.Minute

// Presenter describes the caller who submits a link, a code or a result.
type Presenter struct {
	Caller
	// Browser is true if the request comes from the person's browser, and false for an API call. Only a browser gets a result.
	Browser bool
	// Purpose is what the caller takes the proof to be for. Empty means verify. A proof of any other purpose is refused as unknown.
	Purpose ledger.Purpose
	// Context must match the verification's, unless it is empty. A browser never has it.
	Context string
}

// Use is the outcome of submitting a link or a code for a known token. A wrong code or a dead token gives a Use
// and not an error, because the transaction must still commit, to record the attempt and to count a wrong code.
type Use struct {
	Record
	Outcome  ledger.Outcome
	Replayed bool
	// ProofSecret is stored in a cookie of the browser that confirmed. It lets that browser ask for a fresh result.
	ProofSecret string
	// Result is the secret that the browser takes to the app's return URL. It is "" if there is no return URL.
	Result string

	// guessesLeft is set only after a wrong code in an API call.
	guessesLeft *int
	// won is set only if this request spent the token. It is nil for a retry.
	won *win
}

// win holds what the steps that follow the spending of a token need to know.
type win struct {
	token spentToken
	// hasLinkedUser is true if the person has two user rows: one from a hosted signup, and one from the API.
	hasLinkedUser bool
}

var outcomeErrors = map[ledger.Outcome]error{
	ledger.OutcomeWrongCode:    problem.New(problem.WrongCode, "The code is wrong."),
	ledger.OutcomeCodeLocked:   problem.New(problem.CodeLocked, "There were too many wrong codes. If the mail has a link, that still works."),
	ledger.OutcomeTokenUsed:    problem.New(problem.TokenUsed, "The link or the code was already used."),
	ledger.OutcomeTokenExpired: problem.New(problem.TokenExpired, "The link or the code has expired. Resend to get a new one."),
	ledger.OutcomeTokenRevoked: problem.New(problem.TokenRevoked, "The token was replaced by a newer one, or withdrawn."),
}

// Err returns the error that matches the outcome, or nil if the address was confirmed.
func (u Use) Err() error {
	if u.guessesLeft == nil {
		return outcomeErrors[u.Outcome]
	}
	detail := fmt.Sprintf("The code is wrong. Guesses left: %d.", *u.guessesLeft)
	return &problem.Error{Code: problem.WrongCode, Detail: detail, GuessesLeft: u.guessesLeft}
}

// attempt is one request that presents a link or a code.
type attempt struct {
	Presenter
	kind ledger.UseKind
	// method is stored on the verification if this attempt spends the token.
	method ledger.Method
	// requestHash is a hash of the idempotency key and the link or code, by which a retry is recognised. It is nil without a key.
	requestHash []byte
}

func (s *Service) linkAttempt(by Presenter, link string) attempt {
	return attempt{Presenter: by, kind: ledger.UseKindLink, method: ledger.MethodLink, requestHash: s.requestHash(by, link)}
}

func (s *Service) codeAttempt(by Presenter, code string) attempt {
	return attempt{Presenter: by, kind: ledger.UseKindCode, method: ledger.MethodCode, requestHash: s.requestHash(by, code)}
}

func (s *Service) requestHash(by Presenter, linkOrCode string) []byte {
	if by.Key == "" {
		return nil
	}
	return s.keyring.TokenUseHash(by.Key, linkOrCode, by.Browser)
}

// note records the attempt and its outcome in the ledger, as a use of the token.
func (a attempt) note(ctx context.Context, tx *postgres.Tx, token ledger.Token, outcome ledger.Outcome) error {
	err := tx.Later.TokenUseInsert(ctx, queries.TokenUseInsertParams{
		CorrelationID:  a.RequestID,
		VerificationID: token.VerificationID,
		TokenVersion:   token.Version,
		Kind:           a.kind,
		Outcome:        outcome,
		RequestHash:    a.requestHash,
	})
	if err != nil {
		return fmt.Errorf("note the use of a token: %w", err)
	}
	return nil
}

// isRetryOf reports whether this attempt counts as a retry of an earlier attempt with the same request hash. An
// API call always does. A browser's request does only within BrowserReplayWindow.
func (a attempt) isRetryOf(earlierAt, now time.Time) bool {
	return !a.Browser || now.Sub(earlierAt) <= BrowserReplayWindow
}

// answerRetry returns the first attempt's outcome if this attempt is a retry, with the same idempotency key and
// the same link or code. It records the retry in the ledger. It returns nil if the attempt is not a retry.
func (s *Service) answerRetry(ctx context.Context, tx *postgres.Tx, a attempt, record Record, token ledger.Token) (*Use, error) {
	if a.requestHash == nil {
		return nil, nil
	}
	first, err := postgres.Optional(tx.TokenUseFirst(ctx, record.ID, a.requestHash))
	if err != nil {
		return nil, fmt.Errorf("look for an earlier attempt: %w", err)
	}
	if first == nil || !a.isRetryOf(first.CreatedAt, record.Now) {
		return nil, nil
	}
	if err := a.note(ctx, tx, token, ledger.OutcomeReplayed); err != nil {
		return nil, err
	}
	return s.repeatOutcome(ctx, tx, a, record, first.Outcome)
}

// repeatOutcome returns the Use for a retry whose first attempt had the given outcome. If a browser repeats a successful
// confirmation, it again gets a cookie secret and the result, which is the secret that it takes to the app's return URL.
func (s *Service) repeatOutcome(ctx context.Context, tx *postgres.Tx, a attempt, record Record, outcome ledger.Outcome) (*Use, error) {
	use := Use{Record: record, Outcome: outcome, Replayed: true}
	if outcome != ledger.OutcomeConfirmed || !a.Browser {
		return &use, nil
	}
	use, err := s.grantBrowserAgain(ctx, tx, use)
	return &use, err
}
