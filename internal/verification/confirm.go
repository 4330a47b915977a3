package verification

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/tally"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// BrowserReplayWindow is long enough for a double click or a retry, and too short for a form in
// the browser's history to open a session.
const BrowserReplayWindow = time.Minute

// ErrUnknownToken is the refusal of a link that was never issued, or was cut short.
var ErrUnknownToken = problem.New(problem.InvalidToken, "This is not a token of ours. It may have been cut short.")

// Presenter is who presents a link or a code.
type Presenter struct {
	Caller
	// Browser says that this is the person's own browser, which alone gets a result.
	Browser bool
}

// Use is what came of presenting a known token. A refusal is a Use too, since the ledger keeps it.
type Use struct {
	Record
	Outcome  ledger.Outcome
	Replayed bool
	// ProofSecret is for the cookie of a browser that confirmed. It gives the right to a fresh result.
	ProofSecret string
	// Result is what that browser brings to the return URL, if there is one.
	Result string

	token spentToken
	// hasLinkedUser says that the person has both a hosted user and the API's.
	hasLinkedUser bool
}

// ConfirmLink spends a link token. Of any number of callers, one gets OutcomeConfirmed.
func (s *Service) ConfirmLink(ctx context.Context, by Presenter, pasted string) (Use, error) {
	link, ok := secret.ParseLink(pasted)
	if !ok {
		return Use{}, ErrUnknownToken
	}
	a := s.newAttempt(by, ledger.UseKindLink, link)
	return s.confirm(ctx, a, func(tx *postgres.Tx) (Use, error) {
		hash := secret.Digest(link)
		if err := tx.LockByToken(ctx, hash); err != nil {
			return Use{}, err
		}
		return s.spend(ctx, tx, a, hash)
	})
}

// attempt is one presentation of a credential.
type attempt struct {
	Presenter
	kind ledger.UseKind
	// hash names the key together with the credential. It is nil without a key.
	hash []byte
}

func (s *Service) newAttempt(by Presenter, kind ledger.UseKind, credential string) attempt {
	a := attempt{Presenter: by, kind: kind}
	if by.Key != "" {
		a.hash = s.Keys.TokenUseHash(by.Key, credential, by.Browser)
	}
	return a
}

// outdatedSignupError rolls back the proof of a signup whose person has since moved to another address.
type outdatedSignupError struct{ userID string }

func (outdatedSignupError) Error() string { return "the signup's person has moved to another address" }

// confirm runs the transaction of one presentation.
func (s *Service) confirm(ctx context.Context, a attempt, work func(*postgres.Tx) (Use, error)) (use Use, err error) {
	if err := checkKey(a.Key); err != nil {
		return Use{}, err
	}
	present := func(tx *postgres.Tx) error {
		use, err = work(tx)
		return err
	}
	err = s.DB.Transact(ctx, present)
	if outdated, ok := errors.AsType[outdatedSignupError](err); ok {
		// Once the signup is cancelled, the same presentation gets an ordinary refusal.
		if err := s.cancelOutdatedSignups(ctx, outdated.userID); err != nil {
			return Use{}, err
		}
		err = s.DB.Transact(ctx, present)
	}
	if err != nil {
		return Use{}, err
	}
	if use.hasLinkedUser {
		s.tidyOutdatedSignups(ctx, use.User.ExternalID)
	}
	if !use.Replayed {
		metrics.Confirmations.WithLabelValues(string(a.kind), string(use.Outcome)).Inc()
	}
	return use, nil
}

// tidyOutdatedSignups follows a proof that has committed, so it must not fail the request. A signup
// that it misses is cancelled when it is presented.
func (s *Service) tidyOutdatedSignups(ctx context.Context, userID string) {
	if err := s.cancelOutdatedSignups(ctx, userID); err != nil {
		slog.WarnContext(ctx, "signups of an earlier address stay open", "error", err)
	}
}

// spend consumes a token, and gives a winning browser its due.
func (s *Service) spend(ctx context.Context, tx *postgres.Tx, a attempt, hash []byte) (Use, error) {
	use, err := s.consume(ctx, tx, a, hash)
	if err != nil {
		return Use{}, err
	}
	if use.Outcome != ledger.OutcomeConfirmed || use.Replayed || !a.Browser {
		return use, nil
	}
	return s.grantBrowser(ctx, tx, use)
}

// consume is the conditional update, and what follows in the ledger from winning it.
func (s *Service) consume(ctx context.Context, tx *postgres.Tx, a attempt, hash []byte) (Use, error) {
	won, err := tx.TokenConsume(ctx, queries.TokenConsumeParams{
		TokenHash: hash, CorrelationID: a.RequestID, Kind: a.kind, Method: ledger.Method(a.kind), RequestHash: a.hash,
	})
	if postgres.NoRows(err) {
		return s.refuse(ctx, tx, a, hash)
	}
	if err != nil {
		return Use{}, fmt.Errorf("consume the token: %w", err)
	}
	use := Use{
		Record:        Record{won.Verification, won.User},
		Outcome:       ledger.OutcomeConfirmed,
		token:         spentToken{id: won.TokenID, verification: won.Verification.ID, version: won.TokenVersion},
		hasLinkedUser: won.HasLinkedUser,
	}
	if use.Hosted() && use.hasLinkedUser {
		person, err := ReadPerson(ctx, tx.Queries, use.User.ExternalID)
		if err != nil {
			return Use{}, err
		}
		if hasLeft(person.apiEmail(), use.Address) {
			return Use{}, outdatedSignupError{use.User.ExternalID}
		}
	}
	if err := tallyProof(ctx, tx, use.Record); err != nil {
		return Use{}, fmt.Errorf("count the proof: %w", err)
	}
	if !won.HasEndpoints {
		return use, nil
	}
	return use, publishVerified(ctx, tx, use.Record)
}

// refuse says why the update found no row, unless this caller is the winner asking again.
func (s *Service) refuse(ctx context.Context, tx *postgres.Tx, a attempt, hash []byte) (Use, error) {
	token, record, now, err := findToken(ctx, tx, hash)
	if err != nil {
		return Use{}, err
	}
	if use, err := s.earlierAnswer(ctx, tx, a, record, token, now); use.Replayed || err != nil {
		return use, err
	}
	outcome := linkState(token, now)
	if outcome == ledger.OutcomeLive {
		outcome = ledger.OutcomeTokenExpired // the clock stepped back since the update
	}
	return Use{Record: record, Outcome: outcome}, a.note(ctx, tx, token, outcome)
}

// earlierAnswer repeats what the same key with the same credential got before, if anything.
func (s *Service) earlierAnswer(ctx context.Context, tx *postgres.Tx, a attempt, record Record, token queries.Token, now time.Time) (Use, error) {
	if a.hash == nil {
		return Use{}, nil
	}
	first, err := postgres.Optional(tx.TokenUseFirst(ctx, record.ID, a.hash))
	if first == nil || a.Browser && now.Sub(first.CreatedAt) > BrowserReplayWindow {
		return Use{}, err
	}
	if err := a.note(ctx, tx, token, ledger.OutcomeReplayed); err != nil {
		return Use{}, err
	}
	return s.repeat(ctx, tx, a, record, first.Outcome)
}

// repeat gives a retry the outcome of its first try.
func (s *Service) repeat(ctx context.Context, tx *postgres.Tx, a attempt, record Record, outcome ledger.Outcome) (Use, error) {
	use := Use{Record: record, Outcome: outcome, Replayed: true}
	if outcome == ledger.OutcomeConfirmed && a.Browser {
		return s.grantAgain(ctx, tx, use)
	}
	return use, nil
}

func (a attempt) note(ctx context.Context, tx *postgres.Tx, token queries.Token, outcome ledger.Outcome) error {
	return tx.TokenUseInsert(ctx, queries.TokenUseInsertParams{
		CorrelationID: a.RequestID, VerificationID: token.VerificationID, TokenVersion: token.Version,
		Kind: a.kind, Outcome: outcome, RequestHash: a.hash,
	})
}

func tallyProof(ctx context.Context, tx *postgres.Tx, proven Record) error {
	var sheet tally.Sheet
	at := *proven.VerifiedAt
	sheet.Add(at, tally.Methods, string(*proven.Method))
	sheet.Add(at, tally.TimeToVerify, tally.Bucket(at.Sub(proven.CreatedAt)))
	if user := proven.User; user.Proofs == 1 {
		sheet.Add(user.CreatedAt, tally.Funnel, tally.Verified)
		sheet.Add(user.CreatedAt, tally.VerifiedByVersion, strconv.Itoa(user.SettingsVersion))
		sheet.Add(user.CreatedAt, tally.VerifiedByProvider, user.Provider)
	}
	return sheet.Write(ctx, tx)
}

func publishVerified(ctx context.Context, tx *postgres.Tx, record Record) error {
	return webhook.Publish(ctx, tx, &record.UserID, webhook.Event{Type: webhook.Verified, Timestamp: *record.VerifiedAt, Data: webhook.Data{
		VerificationID: record.ID, UserID: record.User.ExternalID, Email: record.Email, Method: *record.Method,
	}})
}

var refusals = map[ledger.Outcome]error{
	ledger.OutcomeWrongCode:    problem.New(problem.WrongCode, "The code is wrong."),
	ledger.OutcomeCodeLocked:   problem.New(problem.CodeLocked, "There were too many wrong codes. The link still works."),
	ledger.OutcomeTokenUsed:    problem.New(problem.TokenUsed, "The link or the code was already used."),
	ledger.OutcomeTokenExpired: problem.New(problem.TokenExpired, "The link or the code has expired. Resend to get a new one."),
	ledger.OutcomeTokenRevoked: problem.New(problem.TokenRevoked, "The token was replaced by a newer one, or withdrawn."),
}

// Refusal is the outcome as an error, or nil if it is no refusal.
func (u Use) Refusal() error { return refusals[u.Outcome] }
