package web

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/session"
)

// Sessions are scs sessions in PostgreSQL. A session gets a row only once something is put in it.
type Sessions struct {
	*scs.SessionManager
	store *session.Store
	// scope gives the cookie its path, and says whether it needs HTTPS.
	scope func(*fiber.Ctx) CookieScope
}

// CookieScope says which requests a cookie goes with.
type CookieScope struct {
	Path   string
	Secure bool
}

// NewSessions returns the sessions of one store.
func NewSessions(store *session.Store, lifetime time.Duration, scope func(*fiber.Ctx) CookieScope) *Sessions {
	// No IdleTimeout: with one, a request in flight would bring a signed-out session back.
	manager := scs.New()
	manager.Store = scsStore{rows: store} // the store hashes the tokens, so HashTokenInStore stays off
	manager.Lifetime = lifetime
	return &Sessions{SessionManager: manager, store: store, scope: scope}
}

// Handle loads the session into the request's context, and saves it if the handler changed it.
func (s *Sessions) Handle(c *fiber.Ctx) error {
	ctx, err := s.Load(c.UserContext(), c.Cookies(s.store.Cookie()))
	if err != nil {
		return err
	}
	c.SetUserContext(ctx)
	handlerErr := c.Next()
	// Also after an error: a failed single sign-on must still use up its challenge.
	return errors.Join(handlerErr, s.save(c))
}

// readAheadKey gives FindCtx a session's data that HandleWithData's caller has read.
type readAheadKey struct{}

// HandleWithData is Handle for a caller that has read the row named by RowKey. The data is nil if there was none.
func (s *Sessions) HandleWithData(c *fiber.Ctx, data []byte) error {
	c.SetUserContext(context.WithValue(c.UserContext(), readAheadKey{}, data))
	return s.Handle(c)
}

func (s *Sessions) save(c *fiber.Ctx) (err error) {
	scope := s.scope(c)
	// Lax, since people arrive by a link in a mail, or back from an identity provider.
	cookie := fiber.Cookie{Name: s.store.Cookie(), Path: scope.Path, Secure: scope.Secure, HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode}
	switch s.Status(c.UserContext()) {
	case scs.Unmodified:
		return nil
	case scs.Destroyed:
		cookie.Expires = time.Unix(1, 0)
	case scs.Modified:
		ctx, cancel := WithTimeout(c, Deadline)
		defer cancel()
		if cookie.Value, cookie.Expires, err = s.Commit(ctx); err != nil {
			return err
		}
	}
	c.Cookie(&cookie)
	return nil
}

// RowKey names the row of the request's session, for a caller that reads it along with other rows. It is "" without a cookie.
func (s *Sessions) RowKey(c *fiber.Ctx) string {
	token := c.Cookies(s.store.Cookie())
	if token == "" {
		return ""
	}
	return s.store.RowKey(token)
}

// BytesIn is GetBytes for the data of such a row, which is nil if there was none.
func (s *Sessions) BytesIn(data []byte, key string) ([]byte, error) {
	if data == nil {
		return nil, nil
	}
	_, values, err := s.Codec.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("decode the session: %w", err)
	}
	value, _ := values[key].([]byte)
	return value, nil
}

// graceKey tells DeleteCtx that it was called for RenewWithGrace. scs has no other way to renew a token and keep the old one.
type graceKey struct{}

// RenewWithGrace moves the session to a new token, and restarts its lifetime. For the time of grace
// the old token keeps what it had, and gains nothing: the second half of a double click still carries it.
func (s *Sessions) RenewWithGrace(ctx context.Context, grace time.Duration) error {
	return s.RenewToken(context.WithValue(ctx, graceKey{}, grace))
}

// scsStore gives our store the names that scs calls.
type scsStore struct {
	scs.Store // left nil: scs prefers the methods that take a context
	rows      *session.Store
}

func (s scsStore) FindCtx(ctx context.Context, token string) ([]byte, bool, error) {
	if data, isRead := ctx.Value(readAheadKey{}).([]byte); isRead {
		return data, data != nil, nil
	}
	return s.rows.Find(ctx, token)
}

func (s scsStore) CommitCtx(ctx context.Context, token string, data []byte, expiry time.Time) error {
	return s.rows.Save(ctx, token, data, expiry)
}

func (s scsStore) DeleteCtx(ctx context.Context, token string) error {
	if grace, renewing := ctx.Value(graceKey{}).(time.Duration); renewing {
		return s.rows.EndAfter(ctx, token, grace)
	}
	return s.rows.Delete(ctx, token)
}
