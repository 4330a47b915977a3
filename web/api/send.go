package api

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

type createBody struct {
	UserID        userID `json:"user_id"`
	Email         string `json:"email"`
	Locale        string `json:"locale"`
	ReturnURL     string `json:"return_url"`
	ContinueURL   string `json:"continue_url"`
	State         string `json:"state"`
	Reverify      bool   `json:"reverify"`
	AddressChange bool   `json:"address_change"`
	ClientIP      string `json:"client_ip"`
	Tag           string `json:"tag"`
}

func (a *API) create(c *fiber.Ctx) error {
	caller, body, err := read[createBody](c)
	if err != nil {
		return err
	}
	if caller, err = withClient(caller, body.ClientIP); err != nil {
		return err
	}
	answer, err := a.service(c).Create(c.UserContext(), caller, string(body.UserID), verification.Form{
		Email:          body.Email,
		Locale:         body.Locale,
		AcceptLanguage: c.Get(fiber.HeaderAcceptLanguage),
		ReturnURL:      body.ReturnURL,
		ContinueURL:    body.ContinueURL,
		State:          body.State,
		Reverify:       body.Reverify,
		AddressChange:  body.AddressChange,
		Tag:            body.Tag,
	})
	if err != nil {
		return err
	}
	if answer.Replayed {
		return web.SendReceipt(c, fiber.StatusOK, answer)
	}
	return web.SendReceipt(c, answer.Code, answer)
}

type resendBody struct {
	ClientIP string `json:"client_ip"`
}

func (a *API) resend(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	caller, body, err := read[resendBody](c)
	if err != nil {
		return err
	}
	if caller, err = withClient(caller, body.ClientIP); err != nil {
		return err
	}
	answer, err := a.service(c).Resend(c.UserContext(), caller, id, ledger.EntryPointAPIResend)
	if err != nil {
		return err
	}
	return web.SendReceipt(c, fiber.StatusAccepted, answer)
}
