package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/queries"
)

const signingKeyBytes = 32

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

// NewEndpoints returns the endpoints in db. Only Add and Reseal need the server keys.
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
func (e *Endpoints) Add(ctx context.Context, app ledger.AppID, url string, types []Type, act audit.Act) (string, error) {
	url = text.Trim(url)
	if _, err := weburl.Parse(url); err != nil {
		return "", problem.New(problem.InvalidField, "The URL is not usable: %v.", err)
	}
	signingKey := make([]byte, signingKeyBytes)
	rand.Read(signingKey)
	return postgres.InTx(ctx, e.db, func(tx *postgres.Tx) (string, error) {
		if err := tx.ExpiriesBeginNow(ctx, app); err != nil {
			return "", fmt.Errorf("pass over the tokens that have expired so far: %w", err)
		}
		id, err := tx.EndpointInsert(ctx, queries.EndpointInsertParams{
			ID:           uuid.New(),
			AppID:        app,
			URL:          url,
			SealedSecret: e.keys.Seal(signingKey),
			Events:       namesOf(types),
		})
		if postgres.NoRows(err) {
			return "", problem.New(problem.Conflict, "That URL already has an endpoint. Remove it first to get a new secret.")
		}
		if err != nil {
			return "", fmt.Errorf("insert the endpoint: %w", err)
		}
		signingSecret := "whsec_" + base64.StdEncoding.EncodeToString(signingKey)
		return signingSecret, act.RecordIn(ctx, tx, app, audit.WebhookAdd, Endpoint{ID: id, URL: url}.label())
	})
}

// Remove deletes an endpoint with its messages.
func (e *Endpoints) Remove(ctx context.Context, app ledger.AppID, url string, act audit.Act) error {
	url = text.Trim(url)
	return e.change(ctx, app, url, act, audit.WebhookRemove, func(tx *postgres.Tx) (uuid.UUID, error) {
		id, err := tx.EndpointDelete(ctx, app, url)
		if err != nil {
			return id, err
		}
		return id, tx.JobsDeleteOfQueue(ctx, queueOf(id)) // no worker will come to them
	})
}

// Enable turns on again an endpoint that answered 410.
func (e *Endpoints) Enable(ctx context.Context, app ledger.AppID, url string, act audit.Act) error {
	url = text.Trim(url)
	return e.change(ctx, app, url, act, audit.WebhookEnable, func(tx *postgres.Tx) (uuid.UUID, error) {
		return tx.EndpointEnable(ctx, app, url)
	})
}

// SetTypes chooses the events that an endpoint gets from now on. Its secret stays.
func (e *Endpoints) SetTypes(ctx context.Context, app ledger.AppID, url string, types []Type, act audit.Act) error {
	url = text.Trim(url)
	return e.change(ctx, app, url, act, audit.WebhookEvents, func(tx *postgres.Tx) (uuid.UUID, error) {
		if err := tx.ExpiriesBeginNow(ctx, app); err != nil {
			return uuid.Nil, err
		}
		return tx.EndpointSetEvents(ctx, queries.EndpointSetEventsParams{AppID: app, URL: url, Events: namesOf(types)})
	})
}

// change runs a query that returns the id of the endpoint that it changed, and writes the audit row.
func (e *Endpoints) change(
	ctx context.Context, app ledger.AppID, url string, act audit.Act, action audit.Action, query func(*postgres.Tx) (uuid.UUID, error),
) error {
	return e.db.Transact(ctx, func(tx *postgres.Tx) error {
		id, err := query(tx)
		if postgres.NoRows(err) {
			return errNoEndpoint
		}
		if err != nil {
			return fmt.Errorf("change the endpoint: %w", err)
		}
		return act.RecordIn(ctx, tx, app, action, Endpoint{ID: id, URL: url}.label())
	})
}

// Reseal encrypts every signing secret under the first server key, so that older keys can go.
func (e *Endpoints) Reseal(ctx context.Context) error {
	rows, err := e.db.EndpointsOfAllApps(ctx)
	if err != nil {
		return fmt.Errorf("list the webhook endpoints: %w", err)
	}
	for _, row := range rows {
		signingKey, err := e.keys.Open(row.SealedSecret)
		if err != nil {
			return fmt.Errorf("open a webhook's signing secret: %w", err)
		}
		if err := e.db.EndpointReseal(ctx, e.keys.Seal(signingKey), row.ID); err != nil {
			return fmt.Errorf("store a webhook's signing secret: %w", err)
		}
	}
	return nil
}
