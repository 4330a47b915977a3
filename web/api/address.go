package api

import "github.com/gofiber/fiber/v2"

type checkBody struct {
	Email string `json:"email"`
}

func (a *API) addressCheck(c *fiber.Ctx) error {
	body, err := decode[checkBody](c.BodyRaw())
	if err != nil {
		return err
	}
	check, err := a.service(c).CheckAddress(c.UserContext(), body.Email)
	if err != nil {
		return err
	}
	return c.JSON(check)
}
