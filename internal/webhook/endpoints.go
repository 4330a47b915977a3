package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// Endpoints manages the URLs that get events.
type Endpoints struct {
	DB   *postgres.DB
	Keys secret.ServerKeys
}

// Add returns the new endpoint's signing secret, which is not shown again.
func (e Endpoints) Add(ctx context.Context, url string, act audit.Act) (string, error) {
	url = text.Trim(url)
	if _, err := settings.ParseWebURL(url); err != nil {
		return "", problem.New(problem.InvalidField, "The URL is not usable: %v.", err)
	}
	signingKey := make([]byte, 32)
	rand.Read(signingKey)
	err := e.DB.Transact(ctx, func(tx *postgres.Tx) error {
		id, err := tx.EndpointInsert(ctx, queries.EndpointInsertParams{ID: uuid.New(), URL: url, SealedSecret: e.Keys.Seal(signingKey)})
		if postgres.NoRows(err) {
			return problem.New(problem.Conflict, "That URL already has an endpoint. Remove it first to get a new secret.")
		}
		if err != nil {
			return err
		}
		return act.Record(ctx, tx, audit.WebhookAdd, "endpoint "+id.String(), nil)
	})
	return "whsec_" + base64.StdEncoding.EncodeToString(signingKey), err
}

// Remove deletes an endpoint with its messages.
func (e Endpoints) Remove(ctx context.Context, url string, act audit.Act) error {
	return e.change(ctx, (*queries.Queries).EndpointDelete, url, act, audit.WebhookRemove)
}

// Enable turns on again an endpoint that answered 410.
func (e Endpoints) Enable(ctx context.Context, url string, act audit.Act) error {
	return e.change(ctx, (*queries.Queries).EndpointEnable, url, act, audit.WebhookEnable)
}

type endpointQuery func(q *queries.Queries, ctx context.Context, url string) (uuid.UUID, error)

// change logs the endpoint by id, since its URL may hold a secret.
func (e Endpoints) change(ctx context.Context, query endpointQuery, url string, act audit.Act, action audit.Action) error {
	return e.DB.Transact(ctx, func(tx *postgres.Tx) error {
		id, err := query(tx.Queries, ctx, text.Trim(url))
		if postgres.NoRows(err) {
			return problem.New(problem.NotFound, "No endpoint has that URL.")
		}
		if err != nil {
			return err
		}
		return act.Record(ctx, tx, action, "endpoint "+id.String(), nil)
	})
}

// Replay sends a message again, under the same id.
func (e Endpoints) Replay(ctx context.Context, message uuid.UUID, act audit.Act) error {
	return e.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if done, err := act.Done(ctx, tx, audit.WebhookReplay); done || err != nil {
			return err
		}
		eventType, err := tx.WebhookReopen(ctx, message)
		if postgres.NoRows(err) {
			return problem.New(problem.NotFound, "That message was erased, so it can't be sent again.")
		}
		if err != nil {
			return err
		}
		if err := act.Record(ctx, tx, audit.WebhookReplay, eventType+" "+message.String(), nil); err != nil {
			return err
		}
		return tx.Enqueue(ctx, Job{MessageID: message})
	})
}

// Reseal encrypts every signing secret under the first server key, so that older keys can go.
func (e Endpoints) Reseal(ctx context.Context) error {
	endpoints, err := e.DB.EndpointsList(ctx)
	if err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		signingKey, err := e.Keys.Open(endpoint.SealedSecret)
		if err != nil {
			return err
		}
		if err := e.DB.EndpointReseal(ctx, e.Keys.Seal(signingKey), endpoint.ID); err != nil {
			return err
		}
	}
	return nil
}
