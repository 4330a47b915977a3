package webhook

import (
	"context"
	"fmt"
	"strings"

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
	// Off is true after the endpoint answered 410 Gone. Its events are stored, but not sent until it is turned on again.
	Off bool
}

// Mark returns a short prefix of the endpoint's id, to distinguish it from other endpoints on the same host.
func (e Endpoint) Mark() string { return e.ID.String()[:8] }

// label names the endpoint in the audit log. It leaves out the path and the query, which may hold a secret.
func (e Endpoint) label() string {
	parsed, err := weburl.Parse(e.URL)
	if err != nil {
		return "endpoint " + e.Mark()
	}
	return fmt.Sprintf("%s/… (endpoint %s)", weburl.Origin(parsed), e.Mark())
}

// Endpoints adds, changes and removes webhook endpoints, and replays their events.
type Endpoints struct {
	db   *postgres.DB
	keys secret.ServerKeys
}

// NewEndpoints returns the service for the endpoints stored in db. Only the methods that handle secrets use the server keys.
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

// Add creates an endpoint with a random signing secret, and returns the secret. It cannot be shown again later.
func (e *Endpoints) Add(ctx context.Context, app ledger.AppID, url string, types []Type, act auditlog.Act) (string, error) {
	return e.AddWithKey(ctx, app, url, types, NewSigningKey(), act)
}

// AddWithKey creates an endpoint with this signing key, and returns its secret.
func (e *Endpoints) AddWithKey(
	ctx context.Context, app ledger.AppID, url string, types []Type, signingKey SigningKey, act auditlog.Act,
) (string, error) {
	url, err := parseURL(url)
	if err != nil {
		return "", err
	}
	shown, sealed := signingKey.Secret(), e.keys.Seal(signingKey)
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

// Remove deletes an endpoint and its messages. If any message is undelivered, it refuses unless discard is true.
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
		// Nothing will work the removed endpoint's queue, so delete its jobs. River limits how many jobs one call deletes,
		// and skips running jobs, so delete in a loop and then cancel the jobs that remain.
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

// DescribeUndelivered returns a phrase such as "1 undelivered event" or "3 undelivered events".
func DescribeUndelivered(count int) string {
	if count == 1 {
		return "1 undelivered event"
	}
	return fmt.Sprintf("%d undelivered events", count)
}

// Move changes an endpoint's URL, turns the endpoint on, and starts a replay of its undelivered events. The secret is unchanged.
func (e *Endpoints) Move(ctx context.Context, app ledger.AppID, url, newURL string, act auditlog.Act) error {
	newURL, err := parseURL(newURL)
	if err != nil {
		return err
	}
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		endpoint, err := lockEndpoint(ctx, tx, app, url)
		if err != nil {
			return err
		}
		other, err := postgres.Optional(tx.EndpointByURL(ctx, app, newURL))
		if err != nil {
			return fmt.Errorf("see whether the new URL is free: %w", err)
		}
		if other != nil {
			return problem.New(problem.Conflict, "The new URL already has an endpoint, so nothing was moved.")
		}
		if err := tx.EndpointMove(ctx, newURL, endpoint.ID); err != nil {
			return fmt.Errorf("move the endpoint: %w", err)
		}
		subject := Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label() + " to " + Endpoint{ID: endpoint.ID, URL: newURL}.label()
		if err := act.RecordIn(ctx, tx, app, auditlog.MoveWebhook, subject); err != nil {
			return err
		}
		return tx.Enqueue(ctx, postgres.Job{Args: ReplayJob{EndpointID: endpoint.ID}})
	})
}

// Enable turns an endpoint back on after it was turned off for answering 410 Gone.
func (e *Endpoints) Enable(ctx context.Context, app ledger.AppID, url string, act auditlog.Act) error {
	return e.change(ctx, app, url, act, auditlog.WebhookEnable, func(tx *postgres.Tx, endpoint queries.WebhookEndpoint) error {
		if err := tx.EndpointEnable(ctx, endpoint.ID); err != nil {
			return fmt.Errorf("turn the endpoint on: %w", err)
		}
		return nil
	})
}

// SetTypes sets the event types that an endpoint receives from now on. The signing secret is unchanged.
// Unless seen is empty, the endpoint must still have those types, as SpellTypes spells them. A form posts every checkbox,
// so it would otherwise undo a change that was made after its page was rendered.
func (e *Endpoints) SetTypes(ctx context.Context, app ledger.AppID, url, seen string, types []Type, act auditlog.Act) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		// Lock the app's row before the endpoint's row. The sweep for expired tokens uses this order, so they cannot
		// deadlock.
		if err := tx.ExpiriesBeginNow(ctx, app); err != nil {
			return fmt.Errorf("pass over the tokens that have expired so far: %w", err)
		}
		endpoint, err := lockEndpoint(ctx, tx, app, url)
		if err != nil {
			return err
		}
		if seen != "" && seen != strings.Join(endpoint.Events, ",") {
			return problem.New(problem.Conflict,
				"Someone changed this endpoint's events after you opened the page, so nothing was saved. "+
					"Compare what it gets now with your choice, and send it again.")
		}
		if err := tx.EndpointSetEvents(ctx, namesOf(types), endpoint.ID); err != nil {
			return fmt.Errorf("choose the endpoint's events: %w", err)
		}
		return act.RecordIn(ctx, tx, app, auditlog.WebhookEvents, Endpoint{ID: endpoint.ID, URL: endpoint.URL}.label())
	})
}

// change locks the endpoint that has this URL, calls work, and writes to the audit log, all in one transaction.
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

// cancelJobs cancels the unfinished jobs that match the filter. It runs one statement for each job, so it suits only a few jobs.
// If a job is running, River interrupts it and does not retry it.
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
