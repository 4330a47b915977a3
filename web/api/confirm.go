package api

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	"counterfoil/web"
)

type confirmBody struct {
	Token          string `json:"token"`
	VerificationID string `json:"verification_id"`
	Code           string `json:"code"`
}

func (a *API) confirm(c *fiber.Ctx) error {
	caller, body, err := read[confirmBody](c)
	if err != nil {
		return err
	}
	var use verification.Use
	by := verification.Presenter{Caller: caller}
	switch {
	case body.Token != "" && body.Code == "":
		use, err = a.service(c).ConfirmLink(c.UserContext(), by, body.Token)
	case body.Token == "" && body.VerificationID != "":
		id := web.IDOrNil(body.VerificationID)
		use, err = a.service(c).ConfirmCode(c.UserContext(), by, id, body.Code)
	case body.Token == "" && body.Code == "":
		err = problem.New(problem.InvalidToken, "Give token, or verification_id and code.")
	default:
		err = problem.New(problem.InvalidBody, "Give either token, or verification_id and code.")
	}
	if err != nil {
		return err
	}
	web.MarkReplay(c, use.Replayed)
	if err := use.Err(); err != nil {
		return err
	}
	return c.JSON(summaryOf(use.Record))
}

type redeemBody struct {
	Result string `json:"result"`
}

func (a *API) redeem(c *fiber.Ctx) error {
	caller, body, err := read[redeemBody](c)
	if err != nil {
		return err
	}
	record, replayed, err := a.service(c).Redeem(c.UserContext(), caller, body.Result)
	if err != nil {
		return err
	}
	web.MarkReplay(c, replayed)
	return a.sendVerification(c, record)
}
