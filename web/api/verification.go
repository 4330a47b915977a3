package api

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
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
	Priority      string `json:"priority"`

	Purpose     string   `json:"purpose"`
	Context     string   `json:"context"`
	Description string   `json:"description"`
	Methods     []string `json:"methods"`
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
		Priority:       body.Priority,
		Purpose:        body.Purpose,
		Context:        body.Context,
		Description:    body.Description,
		Methods:        body.Methods,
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

type confirmBody struct {
	Token          string         `json:"token"`
	VerificationID string         `json:"verification_id"`
	Code           string         `json:"code"`
	Purpose        ledger.Purpose `json:"purpose"`
	Context        string         `json:"context"`
}

func (a *API) confirm(c *fiber.Ctx) error {
	caller, body, err := read[confirmBody](c)
	if err != nil {
		return err
	}
	var use verification.Use
	by := verification.Presenter{Caller: caller, Purpose: body.Purpose, Context: body.Context}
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
	Result  string         `json:"result"`
	Purpose ledger.Purpose `json:"purpose"`
	Context string         `json:"context"`
}

func (a *API) redeem(c *fiber.Ctx) error {
	caller, body, err := read[redeemBody](c)
	if err != nil {
		return err
	}
	by := verification.Presenter{Caller: caller, Purpose: body.Purpose, Context: body.Context}
	record, replayed, err := a.service(c).Redeem(c.UserContext(), by, body.Result)
	if err != nil {
		return err
	}
	web.MarkReplay(c, replayed)
	return a.sendVerification(c, record)
}

type summary struct {
	ID         uuid.UUID      `json:"id"`
	UserID     string         `json:"user_id"`
	Origin     ledger.Origin  `json:"origin"`
	Email      string         `json:"email"`
	Status     ledger.Status  `json:"status"`
	Method     *ledger.Method `json:"method"`
	VerifiedAt *time.Time     `json:"verified_at"`
	Purpose    ledger.Purpose `json:"purpose"`
	Context    *string        `json:"context"`
}

func summaryOf(r verification.Record) summary {
	return summary{
		ID:         r.ID,
		UserID:     r.User.ExternalID,
		Origin:     r.User.Origin,
		Email:      r.Email,
		Status:     r.Status,
		Method:     r.Method,
		VerifiedAt: r.VerifiedAt,
		Purpose:    r.Purpose,
		Context:    nullIfEmpty(r.Context),
	}
}

func nullIfEmpty(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// listed is the JSON form of a verification in a list.
type listed struct {
	summary
	CancelCause   *ledger.CancelCause `json:"cancel_cause"`
	CreatedAt     time.Time           `json:"created_at"`
	Locale        string              `json:"locale"`
	Tag           *string             `json:"tag"`
	Description   *string             `json:"description"`
	Methods       []ledger.Method     `json:"methods"`
	Delivery      *ledger.MailState   `json:"delivery"`
	DeliveryCause *ledger.Cause       `json:"delivery_cause"`
}

// listedOf builds a verification's list entry. mail is the verification's newest mail, or nil if it has none.
func listedOf(record verification.Record, mail *ledger.Mail) listed {
	answer := listed{
		summary:     summaryOf(record),
		CancelCause: record.CancelCause,
		CreatedAt:   record.CreatedAt,
		Locale:      cmp.Or(record.Locale, locale.Default),
		Tag:         nullIfEmpty(record.Tag),
		Description: nullIfEmpty(record.Description),
		Methods:     record.Methods.List(),
	}
	if mail != nil {
		answer.Delivery = &mail.State
		if cause := mail.FailureCause(); cause != "" {
			answer.DeliveryCause = &cause
		}
	}
	return answer
}

type countdown struct {
	RetryAt       *time.Time `json:"retry_at"`
	LinkExpiresAt *time.Time `json:"link_expires_at"`
	CodeExpiresAt *time.Time `json:"code_expires_at"`
	GuessesLeft   *int       `json:"guesses_left"`
}

type verificationAnswer struct {
	listed
	countdown
	Receipts []verification.Receipt `json:"receipts"`
}

func (a *API) sendVerification(c *fiber.Ctx, record verification.Record) error {
	// Pass no client address: the request comes from the app's server, so the limits on mails per IP address don't apply.
	progress, err := a.service(c).Progress(c.UserContext(), record, netip.Addr{})
	if err != nil {
		return err
	}
	var mail *ledger.Mail
	if progress.LastMail != nil {
		mail = &progress.LastMail.Mail
	}
	answer := verificationAnswer{listed: listedOf(record, mail), countdown: countdown(progress.Countdown())}
	if answer.Receipts, err = a.service(c).Receipts(c.UserContext(), record); err != nil {
		return err
	}
	return c.JSON(answer)
}

func (a *API) verificationShow(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	record, err := a.service(c).Get(c.UserContext(), id)
	if err != nil {
		return err
	}
	return a.sendVerification(c, record)
}

func (a *API) cancel(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	record, err := a.service(c).Cancel(c.UserContext(), id)
	if err != nil {
		return err
	}
	return a.sendVerification(c, record)
}

func (a *API) commandShow(c *fiber.Ctx) error {
	id, err := web.ID(c.Params("id"))
	if err != nil {
		return err
	}
	command, err := a.service(c).Command(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(commandAnswer{
		ID:           command.ID,
		Status:       command.Status,
		Result:       command.Body,
		ResponseCode: command.Code,
		RequestID:    command.RequestID,
	})
}

type commandAnswer struct {
	ID           uuid.UUID            `json:"id"`
	Status       ledger.CommandStatus `json:"status"`
	Result       json.RawMessage      `json:"result"`
	ResponseCode int                  `json:"response_code"`
	RequestID    uuid.UUID            `json:"request_id"`
}
