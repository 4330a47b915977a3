package pages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/verification"
	"counterfoil/web"
)

// These are the session's keys. A session holds ids but no personal data, so erasure need not find it. Each list has its
// newest id last.
const (
	// ownsKey lists the signups that this browser began.
	ownsKey = "owns"
	// accountKey is the signup whose link or code this browser last presented.
	accountKey = "account"
	// earlierAccountsKey lists the signups that this browser confirmed earlier, whose pages may still be open in other tabs.
	earlierAccountsKey = "earlier_accounts"
	// formsKey lists which form began which signup. See formMark.
	formsKey  = "forms"
	maxListed = 20

	// cookiePathKey is the path of the session's cookie. See sessionScope.
	cookiePathKey = "cookie_path"
)

func (p *Pages) owned(c *fiber.Ctx) []uuid.UUID { return p.readList(c, ownsKey) }

func (p *Pages) owns(c *fiber.Ctx, id uuid.UUID) bool { return slices.Contains(p.owned(c), id) }

// addOwned records in the session that this browser began a signup, which lets it see the signup's waiting page.
func (p *Pages) addOwned(c *fiber.Ctx, id uuid.UUID) error {
	if err := p.renew(c); err != nil {
		return err
	}
	p.writeList(c, ownsKey, withNewest(p.owned(c), id))
	return nil
}

// signIn records in the session that this browser confirmed a signup, which lets it see the signup's account page.
func (p *Pages) signIn(c *fiber.Ctx, id uuid.UUID) error {
	if err := p.renew(c); err != nil {
		return err
	}
	p.writeAccounts(c, withNewest(p.accounts(c), id))
	return nil
}

// renew gives the session a new token. Call it before the session gains any access, to prevent session fixation.
func (p *Pages) renew(c *fiber.Ctx) error {
	p.sessions.Put(c.UserContext(), cookiePathKey, p.sessionScope(c).Path)
	return p.sessions.RenewOnSave(c.UserContext(), verification.BrowserReplayWindow)
}

// sessionScope returns the session cookie's scope, with the path at which the cookie was first set. For example, a cookie with
// the path "/" also reaches an app under "/shop". If that app renewed it with the path "/shop", the browser would hold two
// cookies, and the first would keep an expired token.
func (p *Pages) sessionScope(c *fiber.Ctx) web.CookieScope {
	scope := cookiesUnder(c, "/")
	scope.Path = cmp.Or(p.sessions.GetString(c.UserContext(), cookiePathKey), scope.Path)
	return scope
}

// keepOnly removes all signups except kept from the session. If kept is empty, it destroys the session.
func (p *Pages) keepOnly(c *fiber.Ctx, kept []uuid.UUID) error {
	if len(kept) == 0 {
		return p.sessions.Destroy(c.UserContext())
	}
	isDropped := func(id uuid.UUID) bool { return !slices.Contains(kept, id) }
	p.writeList(c, ownsKey, slices.DeleteFunc(p.owned(c), isDropped))
	p.writeAccounts(c, slices.DeleteFunc(p.accounts(c), isDropped))
	return nil
}

// accounts returns the ids of the signups that this browser is signed in to, with the newest last.
func (p *Pages) accounts(c *fiber.Ctx) []uuid.UUID {
	newest, err := web.ID(p.sessions.GetString(c.UserContext(), accountKey))
	if err != nil {
		return nil
	}
	return append(p.readList(c, earlierAccountsKey), newest)
}

func (p *Pages) writeAccounts(c *fiber.Ctx, ids []uuid.UUID) {
	if len(ids) == 0 {
		p.sessions.Remove(c.UserContext(), accountKey)
		p.sessions.Remove(c.UserContext(), earlierAccountsKey)
		return
	}
	newest := len(ids) - 1
	p.sessions.Put(c.UserContext(), accountKey, ids[newest].String())
	p.writeList(c, earlierAccountsKey, ids[:newest])
}

type signedInLocal struct{}

// loadAccount is middleware that finds out whether this browser is signed in to any account, for the footer's link.
func (p *Pages) loadAccount(c *fiber.Ctx) error {
	newest, err := p.newestAccount(c)
	if err != nil {
		return err
	}
	c.Locals(signedInLocal{}, newest != nil)
	return c.Next()
}

func (p *Pages) newestAccount(c *fiber.Ctx) (*verification.Record, error) {
	return p.findAccount(c, func(verification.Record) bool { return true })
}

// findAccount returns the newest of the accounts that match and that this browser is still validly signed in to, or nil.
func (p *Pages) findAccount(c *fiber.Ctx, matches func(verification.Record) bool) (*verification.Record, error) {
	for _, id := range slices.Backward(p.accounts(c)) {
		record, err := p.service(c).Account(c.UserContext(), id)
		if web.IsRefusal(err) { // erased, signed out, or no longer the person's address
			continue
		}
		if err != nil {
			return nil, err
		}
		if matches(record) {
			return &record, nil
		}
	}
	return nil, nil
}

// isSignedIn reports whether loadAccount has found an account.
func isSignedIn(c *fiber.Ctx) bool {
	signedIn, _ := c.Locals(signedInLocal{}).(bool)
	return signedIn
}

func (p *Pages) readList(c *fiber.Ctx, key string) []uuid.UUID {
	return unpackList(p.sessions.GetBytes(c.UserContext(), key))
}

func unpackList(packed []byte) (ids []uuid.UUID) {
	for id := range slices.Chunk(packed, len(uuid.Nil)) {
		ids = append(ids, uuid.UUID(id))
	}
	return ids
}

// withNewest moves an id to the end of a list, or adds it there.
func withNewest(ids []uuid.UUID, newest uuid.UUID) []uuid.UUID {
	return append(slices.DeleteFunc(ids, func(id uuid.UUID) bool { return id == newest }), newest)
}

func (p *Pages) writeList(c *fiber.Ctx, key string, ids []uuid.UUID) {
	var packed []byte
	for _, id := range ids[max(0, len(ids)-maxListed):] {
		packed = append(packed, id[:]...)
	}
	p.sessions.Put(c.UserContext(), key, packed)
}

// cookiesUnder limits cookies to a path under the public URL, so that other programs on the same host don't get them.
func cookiesUnder(c *fiber.Ctx, path string) web.CookieScope {
	return web.CookieScope{Path: web.Local(c, path), Secure: web.PlaceOf(c).Scheme == "https"}
}

// A cookie that holds a list keeps its newest few values, which all have the same length.
const (
	cookieListSeparator = "."
	maxInCookieList     = 5
)

// cookieList returns the values in a cookie that holds a list, newest first.
func cookieList(c *fiber.Ctx, name string) []string {
	values := strings.Split(c.Cookies(name), cookieListSeparator)
	return values[:min(len(values), maxInCookieList)]
}

func addToCookieList(c *fiber.Ctx, name, newest string, lifetime time.Duration) {
	values := []string{newest}
	for _, earlier := range cookieList(c, name) {
		if earlier != newest && len(earlier) == len(newest) && len(values) < maxInCookieList {
			values = append(values, earlier)
		}
	}
	setCookie(c, name, strings.Join(values, cookieListSeparator), "/", lifetime)
}

// setCookie sets a cookie other than the session cookie, for a path under the public URL.
func setCookie(c *fiber.Ctx, name, value, path string, lifetime time.Duration) {
	cookiesUnder(c, path).SetCookie(c, name, value, lifetime)
}
