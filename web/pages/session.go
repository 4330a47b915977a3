package pages

import (
	"slices"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/queries"
	"counterfoil/web"
)

// A session holds ids only, so erasure need not find it.
const (
	// ownsKey lists the signups that this browser began, the newest last.
	ownsKey = "owns"
	// accountKey is the verification whose link or code this browser presented.
	accountKey = "account"
	maxOwned   = 20
)

// errElsewhere also stands for an unknown id, so that the two can't be told apart.
var errElsewhere = problem.New(problem.NotFound, "There is no such verification for this browser.")

func (p *Pages) owned(c *fiber.Ctx) (ids []uuid.UUID) {
	for id := range slices.Chunk(p.sessions.GetBytes(c.UserContext(), ownsKey), len(uuid.Nil)) {
		ids = append(ids, uuid.UUID(id))
	}
	return ids
}

func (p *Pages) owns(c *fiber.Ctx, id uuid.UUID) bool { return slices.Contains(p.owned(c), id) }

func (p *Pages) own(c *fiber.Ctx, id uuid.UUID) {
	ids := append(slices.DeleteFunc(p.owned(c), func(other uuid.UUID) bool { return other == id }), id)
	var packed []byte
	for _, id := range ids[max(0, len(ids)-maxOwned):] {
		packed = append(packed, id[:]...)
	}
	p.sessions.Put(c.UserContext(), ownsKey, packed)
}

// mine returns a verification if this browser may act on it. An API verification's id is enough.
func (p *Pages) mine(c *fiber.Ctx, typedID string) (verification.Record, error) {
	id, _ := web.ID(typedID)
	record, err := p.Service.Get(c.UserContext(), id)
	if web.IsRefusal(err) || err == nil && record.User.Origin == queries.OriginHosted && !p.owns(c, id) {
		return record, errElsewhere
	}
	return record, err
}

// caller takes the key from a header, else from the form.
func caller(c *fiber.Ctx) (verification.Caller, error) {
	caller := web.Caller(c)
	key, err := web.HeaderKey(c)
	if caller.Key = key; key == "" {
		caller.Key = web.Field(c, "request_key")
	}
	return caller, err
}
