package operator

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/audit"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

// keyCacheTime saves a busy node one query per request. Revoke waits it out.
const keyCacheTime = time.Second

// APIKeys makes, checks and revokes the keys of the API. Only their hashes are stored.
type APIKeys struct {
	DB    *postgres.DB
	known sync.Map // of hash to knownKey
}

type knownKey struct {
	scope ledger.Scope
	until time.Time
}

// Create returns a new key, which is not shown again.
func (k *APIKeys) Create(ctx context.Context, name string, scope ledger.Scope, act audit.Act) (string, error) {
	if name = text.Trim(name); name == "" || !text.Plain(name, 100) {
		return "", problem.New(problem.InvalidField, "Give the key a name of 1 to 100 characters.")
	}
	if !slices.Contains(ledger.Scopes, scope) {
		return "", problem.New(problem.InvalidField, "The scope is all or bounces.")
	}
	key := secret.NewAPIKey()
	return key, k.DB.Transact(ctx, func(tx *postgres.Tx) error {
		if err := tx.APIKeyInsert(ctx, queries.APIKeyInsertParams{ID: uuid.New(), Name: name, Scope: scope, KeyHash: secret.Digest(key)}); err != nil {
			return err
		}
		return act.Record(ctx, tx, audit.APIKeyCreate, name, nil)
	})
}

// Revoke returns once no node accepts the key.
func (k *APIKeys) Revoke(ctx context.Context, idOrName string, act audit.Act) error {
	err := k.DB.Transact(ctx, func(tx *postgres.Tx) error {
		names, err := tx.APIKeyRevoke(ctx, text.Trim(idOrName))
		switch {
		case err != nil:
			return err
		case len(names) == 0:
			return problem.New(problem.NotFound, "No active key has that name or id.")
		case len(names) > 1:
			return problem.New(problem.Conflict, "%d active keys have that name. Give the id of one.", len(names))
		}
		return act.Record(ctx, tx, audit.APIKeyRevoke, names[0], nil)
	})
	if err == nil {
		time.Sleep(keyCacheTime)
	}
	return err
}

// Scope returns what a key may do, or an unauthorized refusal.
func (k *APIKeys) Scope(ctx context.Context, key string) (ledger.Scope, error) {
	hash, now := secret.Digest(key), time.Now()
	if kept, ok := k.known.Load(string(hash)); ok && now.Before(kept.(knownKey).until) {
		return kept.(knownKey).scope, nil
	}
	scope, err := k.DB.APIKeyScope(ctx, hash)
	if postgres.NoRows(err) {
		return "", problem.New(problem.Unauthorized, "The API key is unknown or revoked.")
	}
	if err == nil {
		k.known.Store(string(hash), knownKey{scope, now.Add(keyCacheTime)})
	}
	return scope, err
}
