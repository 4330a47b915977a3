package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auth/session"
)

// Sessions manages scs sessions in PostgreSQL. A session gets a row only once a value is put in it.
type Sessions struct {
	*scs.SessionManager
	store *session.Store
	// scope gives the cookie its path, and says whether it needs HTTPS.
	scope func(*fiber.Ctx) CookieScope
}

// CookieScope says which requests a browser sends a cookie with.
type CookieScope struct {
	Path   string
	Secure bool
}

// SetCookie sets a cookie that scripts cannot read, and that the browser keeps for lifetime.
func (scope CookieScope) SetCookie(c *fiber.Ctx, name, value string, lifetime time.Duration) {
	cookie := scope.cookie(name)
	cookie.Value, cookie.MaxAge = value, int(lifetime.Seconds())
	c.Cookie(&cookie)
}

// cookie returns a cookie with the attributes that all of ours share. SameSite is Lax, not Strict, since people arrive from
// other sites: by a link in a mail, or from an identity provider.
func (scope CookieScope) cookie(name string) fiber.Cookie {
	return fiber.Cookie{Name: name, Path: scope.Path, Secure: scope.Secure, HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode}
}

// NewSessions returns a session manager that keeps its sessions in store.
func NewSessions(store *session.Store, lifetime time.Duration, scope func(*fiber.Ctx) CookieScope) *Sessions {
	// IdleTimeout stays unset. It makes every request save its session, so a request that was in flight during a sign-out
	// would restore the session.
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
	c.SetUserContext(context.WithValue(ctx, renewalKey{}, &session.Renewal{}))
	handlerErr := c.Next()
	// Save the session even if the handler failed: a failed single sign-on must still use up its challenge.
	return errors.Join(handlerErr, s.save(c))
}

// readAheadKey is the context key under which HandleWithData passes already loaded session data to FindCtx.
type readAheadKey struct{}

// HandleWithData is like Handle, but uses session data that the caller has already read, which saves a query. Pass nil if
// the session has no row.
func (s *Sessions) HandleWithData(c *fiber.Ctx, data []byte) error {
	c.SetUserContext(context.WithValue(c.UserContext(), readAheadKey{}, data))
	return s.Handle(c)
}

func (s *Sessions) save(c *fiber.Ctx) (err error) {
	cookie := s.scope(c).cookie(s.store.Cookie())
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

// RowKey returns the database key of the request's session, or "" if the request has no session cookie. It lets a caller
// read the session in the same query as other rows.
func (s *Sessions) RowKey(c *fiber.Ctx) string {
	token := c.Cookies(s.store.Cookie())
	if token == "" {
		return ""
	}
	return s.store.RowKey(token)
}

// BytesIn decodes a session row's data, and returns the bytes stored under key. Nil data, for a missing row, gives nil.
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

// renewalKey is the context key of the request's *session.Renewal, which RenewOnSave fills in and CommitCtx stores.
type renewalKey struct{}

func renewalOf(ctx context.Context) *session.Renewal {
	return ctx.Value(renewalKey{}).(*session.Renewal)
}

// keepTokenKey is the context key that tells DeleteCtx to do nothing. scs has no other way to renew a token and keep the old
// token valid.
type keepTokenKey struct{}

// RenewWithGrace moves the session to a new token, and restarts its lifetime. The old token stays valid for the grace
// period, with its old values only, because the second request of a double click still carries the old token.
// If sessions cannot be written, it returns an error and leaves the session as it was.
func (s *Sessions) RenewWithGrace(ctx context.Context, grace time.Duration) error {
	if old := s.Token(ctx); old != "" {
		if err := s.store.EndAfter(ctx, old, grace); err != nil {
			return err
		}
	}
	return s.RenewToken(context.WithValue(ctx, keepTokenKey{}, true))
}

// RenewOnSave is like RenewWithGrace, but writes nothing until the session is saved, which saves a round trip. The handler then
// cannot react to a failed write.
func (s *Sessions) RenewOnSave(ctx context.Context, grace time.Duration) error {
	renewal := renewalOf(ctx)
	*renewal = session.Renewal{OldToken: cmp.Or(renewal.OldToken, s.Token(ctx)), Grace: grace}
	return s.RenewToken(context.WithValue(ctx, keepTokenKey{}, true))
}

// scsStore adapts session.Store to the store interface of scs.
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
	return s.rows.Save(ctx, token, data, expiry, *renewalOf(ctx))
}

func (s scsStore) DeleteCtx(ctx context.Context, token string) error {
	if ctx.Value(keepTokenKey{}) != nil {
		return nil
	}
	// After RenewOnSave, the row is still under the old token.
	return s.rows.Delete(ctx, cmp.Or(renewalOf(ctx).OldToken, token))
}
