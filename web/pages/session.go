package pages

import (
	"slices"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/verification"
	"counterfoil/web"
)

// A session holds ids only, so erasure need not find it. Each list has its newest id last.
const (
	// ownsKey lists the signups that this browser began.
	ownsKey = "owns"
	// accountKey is the signup whose link or code this browser last presented.
	accountKey = "account"
	// earlierAccountsKey lists those before it, whose pages may still be open in other tabs.
	earlierAccountsKey = "earlier_accounts"
	maxListed          = 20
)

func (p *Pages) owned(c *fiber.Ctx) []uuid.UUID { return p.readList(c, ownsKey) }

func (p *Pages) owns(c *fiber.Ctx, id uuid.UUID) bool { return slices.Contains(p.owned(c), id) }

// own lets this browser see a signup's waiting page.
func (p *Pages) own(c *fiber.Ctx, id uuid.UUID) error {
	if err := p.renew(c); err != nil {
		return err
	}
	p.addToList(c, ownsKey, id)
	return nil
}

// signIn lets this browser see the account of a signup that it has proven.
func (p *Pages) signIn(c *fiber.Ctx, id uuid.UUID) error {
	if err := p.renew(c); err != nil {
		return err
	}
	if earlier, err := web.ID(p.sessions.GetString(c.UserContext(), accountKey)); err == nil {
		p.addToList(c, earlierAccountsKey, earlier)
	}
	p.sessions.Put(c.UserContext(), accountKey, id.String())
	return nil
}

// renew comes before each new right, so that a cookie that someone planted doesn't gain it.
func (p *Pages) renew(c *fiber.Ctx) error {
	return p.sessions.RenewWithGrace(c.UserContext(), verification.BrowserReplayWindow)
}

// accounts are the signups that this browser is signed in for.
func (p *Pages) accounts(c *fiber.Ctx) []uuid.UUID {
	newest, err := web.ID(p.sessions.GetString(c.UserContext(), accountKey))
	if err != nil {
		return nil
	}
	return append(p.readList(c, earlierAccountsKey), newest)
}

type accountLocal struct{}

// loadAccount finds the newest of this browser's accounts that still stands.
func (p *Pages) loadAccount(c *fiber.Ctx) error {
	for _, id := range slices.Backward(p.accounts(c)) {
		record, err := p.service(c).Standing(c.UserContext(), id)
		if web.IsRefusal(err) { // erased, or no longer the person's address
			continue
		}
		if err != nil {
			return err
		}
		c.Locals(accountLocal{}, &record)
		break
	}
	return c.Next()
}

// account is what loadAccount found, or nil.
func account(c *fiber.Ctx) *verification.Record {
	record, _ := c.Locals(accountLocal{}).(*verification.Record)
	return record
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

func (p *Pages) addToList(c *fiber.Ctx, key string, id uuid.UUID) {
	ids := slices.DeleteFunc(p.readList(c, key), func(other uuid.UUID) bool { return other == id })
	ids = append(ids, id)
	var packed []byte
	for _, id := range ids[max(0, len(ids)-maxListed):] {
		packed = append(packed, id[:]...)
	}
	p.sessions.Put(c.UserContext(), key, packed)
}
