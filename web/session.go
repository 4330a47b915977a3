package web

import (
	"context"
	"errors"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// Sessions are scs sessions in PostgreSQL. A session gets a row only once something is put in it.
type Sessions struct {
	*scs.SessionManager
	cookie fiber.Cookie
}

// NewSessions returns the sessions behind one cookie.
func NewSessions(db *postgres.DB, cookie, path string, lifetime time.Duration, secure bool) *Sessions {
	// No IdleTimeout: with one, a request in flight would bring a signed-out session back.
	manager := scs.New()
	manager.Store, manager.HashTokenInStore, manager.Lifetime = store{db: db, cookie: cookie}, true, lifetime
	// Lax, since people arrive by a link in a mail, or back from an identity provider.
	return &Sessions{manager, fiber.Cookie{Name: cookie, Path: path, Secure: secure, HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode}}
}

// Handle loads the session into the request's context, and saves it if the handler changed it.
func (s *Sessions) Handle(c *fiber.Ctx) error {
	ctx, err := s.Load(c.UserContext(), c.Cookies(s.cookie.Name))
	if err != nil {
		return err
	}
	c.SetUserContext(ctx)
	err = c.Next()

	cookie := s.cookie
	switch s.Status(ctx) {
	case scs.Unmodified:
		return err
	case scs.Destroyed:
		cookie.Expires = time.Unix(1, 0)
	case scs.Modified:
		saving, cancel := Allow(c, Deadline)
		defer cancel()
		var saveErr error
		if cookie.Value, cookie.Expires, saveErr = s.Commit(saving); saveErr != nil {
			return errors.Join(err, saveErr)
		}
	}
	c.Cookie(&cookie)
	return err
}

// graceKey marks the context of a renewal that keeps the old token for a time.
type graceKey struct{}

// RenewWithGrace moves the session to a new token, and restarts its lifetime. For the time of grace
// the old token keeps what it had, and gains nothing: the second half of a double click still carries it.
func (s *Sessions) RenewWithGrace(ctx context.Context, grace time.Duration) error {
	return s.RenewToken(context.WithValue(ctx, graceKey{}, grace))
}

// store keys its rows by cookie too, so that a public session can't pass for the console's.
type store struct {
	scs.Store // left nil: scs prefers the methods that take a context
	db        *postgres.DB
	cookie    string
}

func (s store) FindCtx(ctx context.Context, hash string) ([]byte, bool, error) {
	data, err := s.db.SessionFind(ctx, s.cookie+" "+hash)
	if postgres.NoRows(err) {
		return nil, false, nil
	}
	return data, err == nil, err
}

func (s store) CommitCtx(ctx context.Context, hash string, data []byte, expiry time.Time) error {
	return s.db.SessionUpsert(ctx, queries.SessionUpsertParams{TokenHash: s.cookie + " " + hash, Data: data, ExpiresAt: expiry})
}

func (s store) DeleteCtx(ctx context.Context, hash string) error {
	if grace, renewing := ctx.Value(graceKey{}).(time.Duration); renewing {
		return s.db.SessionShorten(ctx, grace, s.cookie+" "+hash)
	}
	return s.db.SessionDelete(ctx, s.cookie+" "+hash)
}
