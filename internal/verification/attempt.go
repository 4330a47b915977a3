package verification

import (
	"context"
	"fmt"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

// BrowserReplayWindow is how long a browser's repeated press gets its first answer. It is long enough
// for a double click or a retry, and too short for a form in the browser's history to sign anyone in.
const BrowserReplayWindow = time.Minute

// Presenter is who presents a link or a code.
type Presenter struct {
	Caller
	// Browser says that this is the person's own browser, which alone gets a result.
	Browser bool
}

// Use is what came of presenting a known token. A wrong or late one gives a Use too, and no error,
// since its transaction must commit: the ledger keeps the attempt, and a wrong code its count.
type Use struct {
	Record
	Outcome  ledger.Outcome
	Replayed bool
	// ProofSecret is for the cookie of a browser that confirmed. It gives the right to a fresh result.
	ProofSecret string
	// Result is what that browser brings to the return URL, if there is one.
	Result string

	// guessesLeft is set after an app's wrong code.
	guessesLeft *int
	// won is set if this very request spent the token.
	won *win
}

// win is what is left to do for a token that was just spent.
type win struct {
	token spentToken
	// hasLinkedUser says that the person has both a hosted user and the API's.
	hasLinkedUser bool
}

var outcomeErrors = map[ledger.Outcome]error{
	ledger.OutcomeWrongCode:    problem.New(problem.WrongCode, "The code is wrong."),
	ledger.OutcomeCodeLocked:   problem.New(problem.CodeLocked, "There were too many wrong codes. The link still works."),
	ledger.OutcomeTokenUsed:    problem.New(problem.TokenUsed, "The link or the code was already used."),
	ledger.OutcomeTokenExpired: problem.New(problem.TokenExpired, "The link or the code has expired. Resend to get a new one."),
	ledger.OutcomeTokenRevoked: problem.New(problem.TokenRevoked, "The token was replaced by a newer one, or withdrawn."),
}

// Err is the outcome as a refusal, or nil if the address was confirmed.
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
	// method is what the verification records if the attempt wins.
	method ledger.Method
	// requestHash stands for the idempotency key together with the link or code. It is nil without a key.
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

// note writes the attempt into the ledger.
func (a attempt) note(ctx context.Context, tx *postgres.Tx, token ledger.Token, outcome ledger.Outcome) error {
	err := tx.TokenUseInsert(ctx, queries.TokenUseInsertParams{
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

// isRetryOf reports whether an earlier attempt with the same request hash still answers for this one.
func (a attempt) isRetryOf(earlierAt, now time.Time) bool {
	return !a.Browser || now.Sub(earlierAt) <= BrowserReplayWindow
}

// answerRetry returns nil unless the same idempotency key has presented the same link or code before.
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

// repeatOutcome gives a retry what its first try got.
func (s *Service) repeatOutcome(ctx context.Context, tx *postgres.Tx, a attempt, record Record, outcome ledger.Outcome) (*Use, error) {
	use := Use{Record: record, Outcome: outcome, Replayed: true}
	if outcome != ledger.OutcomeConfirmed || !a.Browser {
		return &use, nil
	}
	use, err := s.grantBrowserAgain(ctx, tx, use)
	return &use, err
}
