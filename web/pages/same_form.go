package pages

// A person who sees a typo on the waiting page often presses Back, and sends the signup form again with the right address. That is
// a correction, while a second address from a fresh form is a second signup. Each form has a random id to tell the two apart.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

// formIDField holds the form's id. Unlike the idempotency key, the id stays the same after a refusal, and pages.js restores it
// after Back.
const formIDField = "form_id"

// formMark returns the value by which the session records that the posted form began a signup. A post without a form id is
// recognised by its idempotency key.
func formMark(c *fiber.Ctx, signup uuid.UUID) uuid.UUID {
	by, _ := caller(c) // startSignup has already refused a bad key
	return uuid.NewSHA1(signup, []byte(cmp.Or(web.Field(c, formIDField), by.Key)))
}

func (p *Pages) rememberForm(c *fiber.Ctx, signup uuid.UUID) {
	p.writeList(c, formsKey, withNewest(p.readList(c, formsKey), formMark(c, signup)))
}

// mistypedInSameForm returns the newest signup that the posted form began for an address other than email, or nil. It ignores
// the signup's status, so that both halves of a double click get the same answer.
func (p *Pages) mistypedInSameForm(c *fiber.Ctx, email string) (*verification.Record, error) {
	typed, err := address.Parse(email)
	if err != nil {
		return nil, err
	}
	marks := p.readList(c, formsKey)
	for _, id := range slices.Backward(p.owned(c)) {
		if !slices.Contains(marks, formMark(c, id)) {
			continue
		}
		record, err := p.service(c).Get(c.UserContext(), id)
		if errors.Is(err, verification.ErrNotFound) {
			continue // it was erased
		}
		if err != nil {
			return nil, err
		}
		if record.Address != typed.Folded() {
			return &record, nil
		}
	}
	return nil, nil
}

// latestSpelling returns the id of the signup to which this browser has since corrected a signup, or else the signup's own id.
func (p *Pages) latestSpelling(c *fiber.Ctx, signup verification.Record) uuid.UUID {
	if signup.CorrectedTo != nil && p.owns(c, *signup.CorrectedTo) {
		return *signup.CorrectedTo
	}
	return signup.ID
}
