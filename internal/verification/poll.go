package verification

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"counterfoil/internal/batch"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/queries"
)

const (
	// pollWait is how long a poll waits for other polls to share its query. Polls run in the background, so nobody notices the delay.
	pollWait = 10 * time.Millisecond
	// maxPolls is the most polls in progress at once. Without a limit, polls would use all of a node's sockets while the database is slow.
	maxPolls = 1000
)

var errTooManyPolls = problem.New(problem.Unavailable, "Too many waiting pages are asking at once. Ask again shortly.")

// PollAnswer is the short status that a waiting page's script asks for repeatedly.
type PollAnswer struct {
	Status ledger.Status
	Hosted bool
	// LastMail is nil if the verification has had no mail. Only some fields are set: the mail's state, failure and
	// creation time, and the times when the token expires, was used or was revoked.
	LastMail *LastMail
	Now      time.Time
	// Session is the data of the session that the poll named, or nil if there is none.
	Session []byte
}

// poll is one waiting page's request for its status. answerPolls fills in the answer.
type poll struct {
	// Either id or linkHash identifies the verification.
	id       uuid.UUID
	linkHash []byte

	sessionKey string
	// answer stays nil if there is no such verification.
	answer *PollAnswer
}

// poller answers polls that arrive at about the same time with one query, on a connection that is reserved for polls.
type poller struct {
	underWay *semaphore.Weighted
	batches  *batch.Batcher[*poll, struct{}]
}

func newPoller(db *postgres.DB) *poller {
	return &poller{
		underWay: semaphore.NewWeighted(maxPolls),
		batches: batch.New(pollWait, func(ctx context.Context, polls []*poll) (struct{}, error) {
			return struct{}{}, answerPolls(ctx, db.OnPolls(), polls)
		}),
	}
}

// Poll reads the status of a verification, and a browser's session in the same query. It takes no app, because the
// verification's id determines the app, and one query answers the polls of all apps.
func (all *AllApps) Poll(ctx context.Context, id uuid.UUID, sessionKey string) (PollAnswer, error) {
	return all.polls.ask(ctx, &poll{id: id, sessionKey: sessionKey}, ErrNotFound)
}

// PollByLink reads the status of a link's verification, whether or not that link still works.
func (all *AllApps) PollByLink(ctx context.Context, pasted string) (PollAnswer, error) {
	_, hash, err := parseLink(pasted)
	if err != nil {
		return PollAnswer{}, err
	}
	return all.polls.ask(ctx, &poll{linkHash: hash}, ErrUnknownToken)
}

func (p *poller) ask(ctx context.Context, question *poll, errUnknown error) (PollAnswer, error) {
	if !p.underWay.TryAcquire(1) {
		return PollAnswer{}, errTooManyPolls
	}
	defer p.underWay.Release(1)
	if _, err := p.batches.Do(ctx, question); err != nil {
		return PollAnswer{}, err
	}
	if question.answer == nil {
		return PollAnswer{}, errUnknown
	}
	return *question.answer, nil
}

func answerPolls(ctx context.Context, q *queries.Queries, polls []*poll) error {
	var params queries.PollsReadParams
	for place, p := range polls {
		params.Places = append(params.Places, place)
		params.Ids = append(params.Ids, p.id)
		params.LinkHashes = append(params.LinkHashes, p.linkHash)
		params.SessionKeys = append(params.SessionKeys, p.sessionKey)
	}
	rows, err := q.PollsRead(ctx, params)
	if err != nil {
		return fmt.Errorf("read what waiting pages ask: %w", err)
	}
	for _, row := range rows {
		polls[row.Place].answer = answerOf(row)
	}
	return nil
}

func answerOf(row queries.PollsReadRow) *PollAnswer {
	answer := &PollAnswer{
		Status:  ledger.Verification{Status: row.Status}.StatusAt(row.Now, row.ExpiresAt),
		Hosted:  row.Origin == ledger.OriginHosted,
		Now:     row.Now,
		Session: row.SessionData,
	}
	if row.MailState != nil {
		answer.LastMail = &LastMail{
			Mail:  ledger.Mail{State: *row.MailState, FailureReason: row.FailureReason, Cause: row.Cause, CreatedAt: *row.MailCreatedAt},
			Token: ledger.Token{ExpiresAt: *row.ExpiresAt, ConsumedAt: row.ConsumedAt, RevokedAt: row.RevokedAt},
		}
	}
	return answer
}
