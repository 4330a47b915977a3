// Package session stores browsers' sessions. Only the hash of a token reaches the database.
package session

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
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

// AppClues are the parts of a request that can identify a page's app. The first field that matches a record decides.
type AppClues struct {
	Verification uuid.UUID
	LinkHash     []byte
	Slug         string
}

// PageStart is the data that every public page needs before its handler runs.
type PageStart struct {
	// Data is the session's encoded data, or nil if the browser has no session.
	Data    []byte
	App     ledger.App
	InForce settings.InForce
	// Participant is zero for a page that has no verification.
	Participant settings.Participant
	// Purpose is that of the verification that the request names, or verify if it names none.
	Purpose ledger.Purpose
}

// FindForPage reads, in one statement, the browser's session, the page's app, and the facts that choose the person's settings version.
func (s *Store) FindForPage(ctx context.Context, rowKey string, clues AppClues) (PageStart, error) {
	row, err := s.db.SessionFindForPage(ctx, queries.SessionFindForPageParams{
		SessionKey:     rowKey,
		VerificationID: clues.Verification,
		LinkHash:       clues.LinkHash,
		Slug:           clues.Slug,
	})
	if postgres.NoRows(err) {
		return PageStart{}, problem.New(problem.NotFound, "There is no such app.")
	}
	if err != nil {
		return PageStart{}, fmt.Errorf("read the session, the app and its settings' version: %w", err)
	}
	start := PageStart{
		Data:    row.Data,
		Purpose: ledger.Purpose(row.Purpose),
		App:     ledger.App{ID: row.ID, Slug: row.Slug, Name: row.Name, ClosedAt: row.ClosedAt, PublicURL: row.PublicURL},
		InForce: settings.InForce{Newest: row.SettingsVersion, Experiment: row.Experiment, Treatment: row.TreatmentVersion, Share: row.TreatmentShare},
	}
	// A single-use verification is never part of an experiment, even if its user is.
	if row.Origin != nil && !start.Purpose.IsSingleUse() {
		variant := ledger.Variant{Experiment: row.UserExperiment, IsTreatment: row.UserIsTreatment}
		start.Participant = settings.Participant{App: row.ID, Origin: *row.Origin, Variant: variant, Address: *row.Address}
	}
	return start, nil
}

// Save adds a session, or replaces it.
func (s *Store) Save(ctx context.Context, token string, data []byte, expiresAt time.Time) error {
	err := s.db.SessionUpsert(ctx, queries.SessionUpsertParams{TokenHash: s.RowKey(token), Data: data, ExpiresAt: expiresAt})
	if err != nil {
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
