// Package apikey makes, checks and revokes the keys of the API. Only their hashes are stored.
package apikey

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
)

const (
	// cacheTime is how long a node trusts a key after looking it up. The cache saves most requests a database round trip.
	cacheTime = time.Second
	maxName   = 100
	// endingLength is how many of a key's last characters are stored in plain text. They reveal 20 of a generated key's 200 bits.
	endingLength = 4
)

// Key describes an API key. It does not contain the secret, so it cannot be used to call the API.
type Key struct {
	ID    uuid.UUID
	AppID ledger.AppID
	Name  string
	Scope ledger.Scope
	// Ending is the last characters of the secret. It is empty for a key that release 0.1.0 created.
	Ending    string
	CreatedAt time.Time
	RevokedAt *time.Time
}

// Mark returns a short text that distinguishes keys with the same name: the secret's ending, or else the start of the id.
func (k Key) Mark() string {
	if k.Ending == "" {
		return "id " + k.ID.String()[:8]
	}
	return "…" + k.Ending
}

// MayBe reports whether k could be the record of the given secret: k is not revoked, and the secret ends with k.Ending.
func (k Key) MayBe(key string) bool {
	return k.RevokedAt == nil && k.Ending != "" && strings.HasSuffix(key, k.Ending)
}

// Label names the key in the audit log.
func (k Key) Label() string { return fmt.Sprintf("%s (%s)", k.Name, k.Mark()) }

// Store holds the keys.
type Store struct {
	db    *postgres.DB
	cache sync.Map // of a key's hash to cachedKey
	mutex keyedmutex.Mutex
}

type cachedKey struct {
	key   Key
	until time.Time
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB) *Store { return &Store{db: db} }

// storedHashes lists the hashes under which a key may be stored. The second must not change, because release 0.2.0 used it to store the
// keys of every app but the default one.
func storedHashes(key string) [][]byte {
	return [][]byte{secret.Digest(key), secret.Digest("of an app\n" + key)}
}

// List returns an app's keys, the active ones first.
func (s *Store) List(ctx context.Context, app ledger.AppID) ([]Key, error) {
	rows, err := s.db.APIKeysList(ctx, app)
	if err != nil {
		return nil, fmt.Errorf("list the API keys: %w", err)
	}
	var keys []Key
	for _, row := range rows {
		keys = append(keys, Key(row))
	}
	return keys, nil
}

// Revoke revokes a key, and returns once no node accepts it. It waits for the nodes' caches to expire, because PgBouncer
// does not pass on the notifications that could tell the nodes at once.
func (s *Store) Revoke(ctx context.Context, app ledger.AppID, idOrName string, act auditlog.Act) error {
	err := s.db.Transact(ctx, func(tx *postgres.Tx) error {
		revoked, err := tx.APIKeyRevoke(ctx, app, text.Trim(idOrName))
		switch {
		case err != nil:
			return fmt.Errorf("revoke the API key: %w", err)
		case len(revoked) == 0:
			return problem.New(problem.NotFound, "No active key has that name or id. It may have been revoked already.")
		case len(revoked) > 1:
			return problem.New(problem.Conflict, "%d active keys have that name. Give the id of one.", len(revoked))
		}
		return act.RecordIn(ctx, tx, app, auditlog.APIKeyRevoke, Key(revoked[0]).Label())
	})
	if err != nil {
		return err
	}
	time.Sleep(cacheTime)
	return nil
}

// Check returns the record of the key with this secret, or an Unauthorized problem if the key is unknown or revoked.
func (s *Store) Check(ctx context.Context, key string) (Key, error) {
	hash := secret.Digest(key)
	// Read the clock before the query, so that the key is never trusted for longer than cacheTime after the query saw it.
	now := time.Now()
	cached, seenBefore := s.cache.Load(string(hash))
	if seenBefore && now.Before(cached.(cachedKey).until) {
		return cached.(cachedKey).key, nil
	}
	// Anyone can send made-up keys, and the API has no rate limit. Look up unfamiliar keys one at a time, so that a flood of
	// them uses only one database connection.
	if !seenBefore {
		unlock, err := s.mutex.Lock(ctx, "new key")
		if err != nil {
			return Key{}, err
		}
		defer unlock()
	}
	row, err := s.db.APIKeyByHash(ctx, storedHashes(key))
	if postgres.NoRows(err) {
		s.cache.Delete(string(hash))
		return Key{}, problem.New(problem.Unauthorized, "The API key is unknown or revoked.")
	}
	if err != nil {
		return Key{}, fmt.Errorf("look up the API key: %w", err)
	}
	s.cache.Store(string(hash), cachedKey{key: Key(row), until: now.Add(cacheTime)})
	return Key(row), nil
}
