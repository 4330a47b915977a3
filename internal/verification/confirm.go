package verification

import (
	"context"
	"errors"
	"strconv"
	"time"

	"counterfoil/internal/metrics"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/tally"
	"counterfoil/internal/webhook"
	"counterfoil/queries"
)

// browserReplayWindow is long enough for a double click or a retry, and too short for a form in
// the browser's history to open a session.
const browserReplayWindow = time.Minute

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
	Outcome  queries.Outcome
	Replayed bool
	// Result is set for a browser that confirmed a verification with a return URL.
	Result string
}

// ConfirmLink spends a link token. Of any number of callers, one gets OutcomeConfirmed.
func (s *Service) ConfirmLink(ctx context.Context, by Presenter, pasted string) (Use, error) {
	link, ok := secret.ParseLink(pasted)
	if !ok {
		return Use{}, ErrUnknownToken
	}
	a := s.newAttempt(by, queries.UseKindLink, link)
	return s.confirm(ctx, a, func(tx *postgres.Tx) (Use, error) {
		hash := secret.Digest(link)
		if err := tx.LockByToken(ctx, hash); err != nil {
			return Use{}, err
		}
		return s.consume(ctx, tx, a, hash)
	})
}

// attempt is one presentation of a credential.
type attempt struct {
	Presenter
	kind queries.UseKind
	// hash names the key together with the credential. It is nil without a key.
	hash []byte
}

func (s *Service) newAttempt(by Presenter, kind queries.UseKind, credential string) attempt {
	a := attempt{Presenter: by, kind: kind}
	if by.Key != "" {
		a.hash = s.Keys.TokenUseHash(by.Key, credential, by.Browser)
	}
	return a
}

func (s *Service) confirm(ctx context.Context, a attempt, work func(*postgres.Tx) (Use, error)) (use Use, err error) {
	if err := checkKey(a.Key); err != nil {
		return Use{}, err
	}
	err = s.DB.Transact(ctx, func(tx *postgres.Tx) error {
		use, err = work(tx)
		return err
	})
	if err == nil && !use.Replayed {
		metrics.Confirmations.WithLabelValues(string(a.kind), string(use.Outcome)).Inc()
	}
	return use, err
}

// consume is the conditional update, and all that follows from winning it.
func (s *Service) consume(ctx context.Context, tx *postgres.Tx, a attempt, hash []byte) (Use, error) {
	won, err := tx.TokenConsume(ctx, queries.TokenConsumeParams{
		TokenHash: hash, CorrelationID: a.RequestID, Kind: a.kind, Method: queries.Method(a.kind), RequestHash: a.hash,
	})
	if postgres.NoRows(err) {
		return s.refuse(ctx, tx, a, hash)
	}
	if err != nil {
		return Use{}, err
	}
	use := Use{Record: Record{won.Verification, won.User}, Outcome: queries.OutcomeConfirmed}
	if use.Result = s.resultFor(a, use.Record, won.TokenID); use.Result != "" {
		err = tx.ResultInsert(ctx, queries.ResultInsertParams{
			ResultHash: secret.Digest(use.Result), VerificationID: use.ID, TokenVersion: won.TokenVersion, ExpiresAt: use.VerifiedAt.Add(resultLifetime),
		})
	}
	if err = errors.Join(err, tallyProof(ctx, tx, use.Record)); err != nil || !won.HasEndpoints {
		return use, err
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
	if outcome == queries.OutcomeLive {
		outcome = queries.OutcomeTokenExpired // the clock stepped back since the update
	}
	return Use{Record: record, Outcome: outcome}, a.note(ctx, tx, token, outcome)
}

// earlierAnswer repeats what the same key with the same credential got before, if anything.
func (s *Service) earlierAnswer(ctx context.Context, tx *postgres.Tx, a attempt, record Record, token queries.Token, now time.Time) (Use, error) {
	if a.hash == nil {
		return Use{}, nil
	}
	first, err := postgres.Optional(tx.TokenUseFirst(ctx, record.ID, a.hash))
	if first == nil || a.Browser && now.Sub(first.CreatedAt) > browserReplayWindow {
		return Use{}, err
	}
	use := Use{Record: record, Outcome: first.Outcome, Replayed: true}
	if use.Outcome == queries.OutcomeConfirmed {
		use.Result = s.resultFor(a, record, token.ID)
	}
	return use, a.note(ctx, tx, token, queries.OutcomeReplayed)
}

func (a attempt) note(ctx context.Context, tx *postgres.Tx, token queries.Token, outcome queries.Outcome) error {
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

var refusals = map[queries.Outcome]error{
	queries.OutcomeWrongCode:    problem.New(problem.WrongCode, "The code is wrong."),
	queries.OutcomeCodeLocked:   problem.New(problem.CodeLocked, "There were too many wrong codes. The link still works."),
	queries.OutcomeTokenUsed:    problem.New(problem.TokenUsed, "The link or the code was already used."),
	queries.OutcomeTokenExpired: problem.New(problem.TokenExpired, "The link or the code has expired. Resend to get a new one."),
	queries.OutcomeTokenRevoked: problem.New(problem.TokenRevoked, "The token was replaced by a newer one, or withdrawn."),
}

// Refusal is the outcome as an error, or nil if it is no refusal.
func (u Use) Refusal() error { return refusals[u.Outcome] }
