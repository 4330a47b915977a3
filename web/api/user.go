package api

import (
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/queries"
)

// usersNamed returns the API's user with the path's id, and then any hosted one.
func (a *API) usersNamed(c *fiber.Ctx) ([]queries.UsersByExternalIDRow, error) {
	id, err := url.PathUnescape(c.Params("user_id"))
	if err != nil {
		return nil, problem.New(problem.InvalidUserID, "Percent-encode the user_id in the path.")
	}
	if err := verification.CheckUserID(id); err != nil {
		return nil, err
	}
	return a.Service.DB.UsersByExternalID(c.UserContext(), id)
}

func (a *API) userShow(c *fiber.Ctx) error {
	users, err := a.usersNamed(c)
	if err != nil {
		return err
	}
	if len(users) == 0 {
		return problem.New(problem.NotFound, "There is no such user.")
	}
	user := users[0].User
	var pending *string
	if users[0].PendingEmail != "" {
		pending = &users[0].PendingEmail
	}
	return c.JSON(struct {
		UserID        string     `json:"user_id"`
		VerifiedEmail *string    `json:"verified_email"`
		VerifiedAt    *time.Time `json:"verified_at"`
		PendingEmail  *string    `json:"pending_email"`
	}{user.ExternalID, user.VerifiedEmail, user.VerifiedAt, pending})
}

func (a *API) userErase(c *fiber.Ctx) error {
	users, err := a.usersNamed(c)
	if err != nil {
		return err
	}
	for _, row := range users {
		if err := a.Service.Erase(c.UserContext(), row.User.ID); err != nil {
			return err
		}
	}
	c.Status(fiber.StatusNoContent)
	return nil
}
