// Package session stores browsers' sessions. Only the hash of a token reaches the database.
package session

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Store holds the sessions for one cookie name.
type Store struct {
	db     *postgres.DB
	cookie string
}

// NewStore returns a store on db.
func NewStore(db *postgres.DB, cookie string) *Store { return &Store{db: db, cookie: cookie} }

// Cookie is the cookie's name.
func (s *Store) Cookie() string { return s.cookie }

// RowKey returns the database key of the session with this token. The key includes the cookie's name, so that a public session cannot be
// used as a console session. Changing how the key is computed would sign everyone out.
func (s *Store) RowKey(token string) string {
	hash := sha256.Sum256([]byte(token))
	return s.cookie + " " + base64.RawURLEncoding.EncodeToString(hash[:])
}

// Find returns a session's data, or false if it is unknown or has ended.
func (s *Store) Find(ctx context.Context, token string) (data []byte, found bool, err error) {
	data, err = s.db.SessionFind(ctx, s.RowKey(token))
	if postgres.NoRows(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("read the session: %w", err)
	}
	return data, true, nil
}

// Renewal says that a session has moved to a new token.
type Renewal struct {
	// OldToken is "" if the session has not moved.
	OldToken string
	// Grace is how long the old token stays valid, unless it expires sooner anyway.
	Grace time.Duration
}

// Save adds a session, or replaces it. In the same transaction, it starts the grace period of a renewed session's old token.
func (s *Store) Save(ctx context.Context, token string, data []byte, expiresAt time.Time, renewal Renewal) error {
	statements := []postgres.Statement{func(q *queries.Queries) error {
		return q.SessionUpsert(ctx, queries.SessionUpsertParams{TokenHash: s.RowKey(token), Data: data, ExpiresAt: expiresAt})
	}}
	if renewal.OldToken != "" {
		statements = append(statements, func(q *queries.Queries) error {
			return q.SessionShorten(ctx, renewal.Grace, s.RowKey(renewal.OldToken))
		})
	}
	if err := s.db.TransactTogether(ctx, statements...); err != nil {
		return fmt.Errorf("save the session: %w", err)
	}
	return nil
}

// EndAfter makes a session expire after the grace period, unless it expires sooner anyway.
func (s *Store) EndAfter(ctx context.Context, token string, grace time.Duration) error {
	if err := s.db.SessionShorten(ctx, grace, s.RowKey(token)); err != nil {
		return fmt.Errorf("shorten the session: %w", err)
	}
	return nil
}

// Delete ends a session now.
func (s *Store) Delete(ctx context.Context, token string) error {
	if err := s.db.SessionDelete(ctx, s.RowKey(token)); err != nil {
		return fmt.Errorf("delete the session: %w", err)
	}
	return nil
}
