package webhook

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/queries"
)

var errNoEndpoint = problem.New(problem.NotFound, "No endpoint has that URL.")

// Endpoint is a URL that gets events.
type Endpoint struct {
	ID    uuid.UUID
	URL   string
	Types []Type
	// Off says that it answered 410, and is sent nothing until it is turned on again. Its events are kept.
	Off bool
}

// Mark tells the endpoint from others on the same host.
func (e Endpoint) Mark() string { return e.ID.String()[:8] }

// label names the endpoint in the audit log. It leaves out the path and the query, which may hold a secret.
func (e Endpoint) label() string {
	parsed, err := weburl.Parse(e.URL)
	if err != nil {
		return "endpoint " + e.Mark()
	}
	return fmt.Sprintf("%s/… (endpoint %s)", weburl.Origin(parsed), e.Mark())
}

// Endpoints manages them.
type Endpoints struct {
	db   *postgres.DB
	keys secret.ServerKeys
}

// NewEndpoints returns the endpoints in db. Only Add, Rotate and Reseal need the server keys.
func NewEndpoints(db *postgres.DB, keys secret.ServerKeys) *Endpoints {
	return &Endpoints{db: db, keys: keys}
}

// List returns an app's endpoints, the oldest first.
func (e *Endpoints) List(ctx context.Context, app ledger.AppID) ([]Endpoint, error) {
	rows, err := e.db.EndpointsList(ctx, app)
	if err != nil {
		return nil, fmt.Errorf("list the webhook endpoints: %w", err)
	}
	var endpoints []Endpoint
	for _, row := range rows {
		endpoint := Endpoint{ID: row.ID, URL: row.URL, Off: row.DisabledAt != nil}
		for _, name := range row.Events {
			endpoint.Types = append(endpoint.Types, Type(name))
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints, nil
}

// Add returns the new endpoint's signing secret, which is not shown again.
func (e *Endpoints) Add(ctx context.Context, app ledger.AppID, url string, types []Type, act auditlog.Act) (string, error) {
	url, err := parseURL(url)
	if err != nil {
		return "", err
	}
	shown, sealed := e.newSecret()
	return postgres.InTx(ctx, e.db, func(tx *postgres.Tx) (string, error) {
		if err := tx.ExpiriesBeginNow(ctx, app); err != nil {
			return "", fmt.Errorf("pass over the tokens that have expired so far: %w", err)
		}
		id, err := tx.EndpointInsert(ctx, queries.EndpointInsertParams{
			ID:           uuid.New(),
			AppID:        app,
			URL:          url,
			SealedSecret: sealed,
			Events:       namesOf(types),
		})
		if postgres.NoRows(err) {
			return "", problem.New(problem.Conflict, "That URL already has an endpoint. To get a new secret for it, rotate its secret.")
		}
		if err != nil {
			return "", fmt.Errorf("insert the endpoint: %w", err)
		}
		return shown, act.RecordIn(ctx, tx, app, auditlog.WebhookAdd, Endpoint{ID: id, URL: url}.label())
	})
}

func parseURL(typed string) (string, error) {
	url := text.Trim(typed)
	if _, err := weburl.Parse(url); err != nil {
		return "", problem.New(problem.InvalidField, "The URL is not usable: %v.", err)
	}
	return url, nil
}

// Remove deletes an endpoint with its messages. Without discard, it refuses while any of them is undelivered.
func (e *Endpoints) Remove(ctx context.Context, app ledger.AppID, url string, discard bool, act auditlog.Act) error {
	return e.change(ctx, app, url, act, auditlog.WebhookRemove, func(tx *postgres.Tx, endpoint queries.WebhookEndpoint) error {
		undelivered, err := tx.EndpointCountUndelivered(ctx, endpoint.ID)
		if err != nil {
			return fmt.Errorf("count the endpoint's undelivered events: %w", err)
		}
		if undelivered > 0 && !discard {
			return problem.New(problem.Conflict, "The endpoint has %s, so it was not removed. "+
				"To keep its events, move it to a URL that works. To lose them, choose Discard in the console or pass --discard.", DescribeUndelivered(undelivered))
		}
		if err := tx.EndpointDelete(ctx, endpoint.ID); err != nil {
			return fmt.Errorf("delete the endpoint: %w", err)
		}
		// No worker will come to the endpoint's queue any more. River deletes jobs in steps, and none that is running.
		const step = 10_000
		for {
			deleted, err := e.db.Jobs.JobDeleteManyTx(ctx, tx.Pgx, river.NewJobDeleteManyParams().Queues(queueOf(endpoint.ID)).First(step))
			if err != nil {
				return fmt.Errorf("delete the endpoint's jobs: %w", err)
			}
			if len(deleted.Jobs) < step {
				return e.cancelJobs(ctx, tx, river.NewJobListParams().Queues(queueOf(endpoint.ID)).First(step))
			}
		}
	})
}

// DescribeUndelivered spells a number of undelivered events.
func DescribeUndelivered(count int) string {
	if count == 1 {
		return "1 undelivered event"
	}
	return fmt.Sprintf("%d undelivered events", count)
}

// Move gives an endpoint another URL, turns it on, and sends its undelivered events there. Its secret stays.
func (e *Endpoints) Move(ctx context.Context, app ledger.AppID, url, newURL string, act auditlog.Act) error {
	newURL, err := parseURL(newURL)
	if err != nil {
		return err
	}
	moved, err := postgres.InTx(ctx, e.db, func(tx *postgres.Tx) (uuid.UUID, error) {
		endpoint, err := lockEndpoint(ctx, tx, app, url)
		if err != nil {
			return uuid.Nil, err
		}
		other, err := postgres.Optional(tx.EndpointByURL(ctx, app, newURL))
		if err != nil {
			return uuid.Nil, fmt.Errorf("see whether the new URL is free: %w", err)
		}
		if other != nil {
			return uuid.Nil, problem.New(problem.Conflict, "The new URL already has an endpoint, so nothing was moved.")
		}
		if err := tx.EndpointMove(ctx, newURL, endpoint.ID); err != nil {
			return uuid.Nil, fmt.Errorf("move the endpoint: %w", err)
		}
		subject := Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label() + " to " + Endpoint{ID: endpoint.ID, URL: newURL}.label()
		return endpoint.ID, act.RecordIn(ctx, tx, app, auditlog.MoveWebhook, subject)
	})
	if err != nil {
		return err
	}
	if err := e.queueUndelivered(ctx, moved); err != nil {
		return fmt.Errorf("the endpoint has moved, but its missed events need a replay: %w", err)
	}
	return nil
}

// Enable turns on again an endpoint that answered 410.
func (e *Endpoints) Enable(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) error {
	return e.change(ctx, app, url, act, auditlog.WebhookEnable, func(tx *postgres.Tx, endpoint queries.WebhookEndpoint) error {
		if err := tx.EndpointEnable(ctx, endpoint.ID); err != nil {
			return fmt.Errorf("turn the endpoint on: %w", err)
		}
		return nil
	})
}

// SetTypes chooses the events that an endpoint gets from now on. Its secret stays.
func (e *Endpoints) SetTypes(ctx context.Context, app ledger.AppID, url string, types []Type, act auditlog.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		// The app's row is locked before the endpoint's, as the sweep for expiries locks them.
		if err := tx.ExpiriesBeginNow(ctx, app); err != nil {
			return fmt.Errorf("pass over the tokens that have expired so far: %w", err)
		}
		endpoint, err := lockEndpoint(ctx, tx, app, url)
		if err != nil {
			return err
		}
		if err := tx.EndpointSetEvents(ctx, namesOf(types), endpoint.ID); err != nil {
			return fmt.Errorf("choose the endpoint's events: %w", err)
		}
		return act.RecordIn(ctx, tx, app, auditlog.WebhookEvents, Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
	})
}

// change runs work on a locked endpoint, and writes the audit row.
func (e *Endpoints) change(
	ctx context.Context, app ledger.AppID, url string, act auditlog.Act, action auditlog.Action, work func(*postgres.Tx, queries.WebhookEndpoint) error,
) error {
	return e.db.TransactOnJobs(ctx, func(tx *postgres.Tx) error {
		endpoint, err := lockEndpoint(ctx, tx, app, url)
		if err != nil {
			return err
		}
		if err := work(tx, endpoint); err != nil {
			return err
		}
		return act.RecordIn(ctx, tx, app, action, Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
	})
}

func lockEndpoint(ctx context.Context, tx *postgres.Tx, app ledger.AppID, url string) (queries.WebhookEndpoint, error) {
	endpoint, err := tx.EndpointLock(ctx, app, text.Trim(url))
	if postgres.NoRows(err) {
		return endpoint, errNoEndpoint
	}
	if err != nil {
		return endpoint, fmt.Errorf("lock the endpoint: %w", err)
	}
	return endpoint, nil
}

// replayStep is how many messages one transaction queues again.
const replayStep = 5000

var errOff = problem.New(problem.Conflict, "The endpoint is off, so nothing was queued. Turn it on first.")

// Replay sends a message again, under the same id.
func (e *Endpoints) Replay(ctx context.Context, app ledger.AppID, message uuid.UUID, act auditlog.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error { return e.replay(ctx, tx, app, message, act) })
	})
}

func (e *Endpoints) replay(ctx context.Context, tx *postgres.Tx, app ledger.AppID, id uuid.UUID, act auditlog.Act) error {
	message, err := tx.WebhookReopen(ctx, id, app)
	switch {
	case postgres.NoRows(err):
		return problem.New(problem.NotFound, "That message was erased, so it can't be sent again.")
	case err != nil:
		return fmt.Errorf("reopen the message: %w", err)
	case message.EndpointIsOff:
		return errOff
	}
	subject := fmt.Sprintf("the %s message %s, to %s", message.Type, id, Endpoint{ID: message.EndpointID, URL: message.URL}.label())
	if err := act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject); err != nil {
		return err
	}
	// A message that was still pending has a job, whose next try may be hours away.
	earlier := river.NewJobListParams().Queues(queueOf(message.EndpointID)).
		Where("args ->> 'message_id' = @message", river.NamedArgs{"message": id.String()})
	if err := e.cancelJobs(ctx, tx, earlier); err != nil {
		return err
	}
	return tx.Enqueue(ctx, jobFor(id, message.EndpointID))
}

// ReplayMissed sends again all that an endpoint has not taken: what came while it was off, what ran out of
// attempts, and what waits for its next one. A call that is cut short has queued some, and the next queues the rest.
func (e *Endpoints) ReplayMissed(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) error {
	endpoint, err := e.db.EndpointByURL(ctx, app, text.Trim(url))
	switch {
	case postgres.NoRows(err):
		return errNoEndpoint
	case err != nil:
		return fmt.Errorf("find the endpoint: %w", err)
	case endpoint.DisabledAt != nil:
		return errOff
	}
	err = e.db.Transact(ctx, func(tx *postgres.Tx) error {
		return act.Once(ctx, tx, auditlog.WebhookReplay, func() error {
			subject := fmt.Sprintf("all that %s missed", Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
			return act.RecordIn(ctx, tx, app, auditlog.WebhookReplay, subject)
		})
	})
	if err != nil {
		return err
	}
	return e.queueUndelivered(ctx, endpoint.ID)
}

// queueUndelivered makes every undelivered event of an endpoint due now.
func (e *Endpoints) queueUndelivered(ctx context.Context, endpoint uuid.UUID) error {
	waiting := river.NewJobDeleteManyParams().Queues(queueOf(endpoint)).States(rivertype.JobStateRetryable).First(replayStep)
	for {
		var queued int
		err := e.db.TransactOnJobs(ctx, func(tx *postgres.Tx) (err error) {
			if _, err := e.db.Jobs.JobDeleteManyTx(ctx, tx.Pgx, waiting); err != nil {
				return fmt.Errorf("delete the jobs that wait for their next attempt: %w", err)
			}
			if err := tx.WebhooksReopenFailed(ctx, endpoint, replayStep); err != nil {
				return fmt.Errorf("reopen the missed messages: %w", err)
			}
			queued, err = enqueueJobless(ctx, tx)
			return err
		})
		if err != nil || queued < replayStep {
			return err
		}
	}
}

// cancelJobs cancels a few unfinished jobs, with one statement each. River interrupts a running job, and never retries it.
func (e *Endpoints) cancelJobs(ctx context.Context, tx *postgres.Tx, which *river.JobListParams) error {
	listed, err := e.db.Jobs.JobListTx(ctx, tx.Pgx, which.States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable))
	if err != nil {
		return fmt.Errorf("list the jobs to cancel: %w", err)
	}
	for _, job := range listed.Jobs {
		if _, err := e.db.Jobs.JobCancelTx(ctx, tx.Pgx, job.ID); err != nil {
			return fmt.Errorf("cancel the job %d: %w", job.ID, err)
		}
	}
	return nil
}
