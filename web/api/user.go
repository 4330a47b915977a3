package api

import (
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

func userIDInPath(c *fiber.Ctx) (string, error) {
	id, err := url.PathUnescape(c.Params("user_id"))
	if err != nil {
		return "", problem.New(problem.InvalidUserID, "Percent-encode the user_id in the path.")
	}
	return id, verification.CheckUserID(id)
}

func (a *API) userShow(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	user, err := a.service(c).UserStatus(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(struct {
		UserID        string         `json:"user_id"`
		VerifiedEmail *string        `json:"verified_email"`
		VerifiedAt    *time.Time     `json:"verified_at"`
		Method        *ledger.Method `json:"method"`
		PendingEmail  *string        `json:"pending_email"`
	}{user.ExternalID, user.VerifiedEmail, user.VerifiedAt, user.Method, user.PendingEmail})
}

func (a *API) userExport(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	export, err := a.reports(c).ExportOf(c.UserContext(), id)
	if err != nil {
		return err
	}
	return web.SendPerson(c, a.allReports, a.auditLog, actor(c), export)
}

func (a *API) userErase(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	if err := a.service(c).Erase(c.UserContext(), id, &auditlog.Act{Actor: actor(c)}); err != nil {
		return err
	}
	c.Status(fiber.StatusNoContent)
	return nil
}
