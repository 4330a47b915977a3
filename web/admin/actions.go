package admin

// What an operator can do on a person's page.

import (
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

var whyNoMail = map[ledger.Reason]string{
	ledger.ReasonAlreadyVerified: "the address is already verified",
	ledger.ReasonBlocked:         "the address is blocked",
	ledger.ReasonCooldown:        "the cooldown has not ended. You can override it",
	ledger.ReasonMailboxLimit:    "the mailbox's budget is spent",
	ledger.ReasonClientLimit:     "the network's budget is spent",
}

func (con *Console) resend(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error) {
		// A send has the key as it was given, which its receipt shows.
		by := keyedAct(c)
		by.Key = web.Field(c, "request_key")
		answer, err := service.ResendAsOperator(c.UserContext(), web.Caller(c).RequestID, id, web.Field(c, "override") != "", by)
		if reason := answer.Receipt.Reason; reason != nil {
			return formstate.Outcome{Warning: "No mail was sent, as " + whyNoMail[*reason] + "."}, err
		}
		return did("A mail is on its way to "+email+".", err)
	})
}

func (con *Console) revoke(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, _ string) (formstate.Outcome, error) {
		return did("Revoked. No link or code that this person had until then works.", service.Revoke(c.UserContext(), id, keyedAct(c)))
	})
}

func (con *Console) verifyManually(c *fiber.Ctx) (formstate.Outcome, error) {
	return con.onVerification(c, func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error) {
		return did("Verified by hand: "+email+".", service.VerifyManually(c.UserContext(), id, keyedAct(c)))
	})
}

type verificationWork func(service *verification.Service, id uuid.UUID, email string) (formstate.Outcome, error)

// onVerification does work on the path's verification, and ends on its person's page.
func (con *Console) onVerification(c *fiber.Ctx, work verificationWork) (formstate.Outcome, error) {
	id := web.IDOrNil(c.Params("id"))
	service, err := con.services.Of(c.UserContext(), id)
	if err != nil {
		return formstate.Outcome{}, err
	}
	record, err := service.Get(c.UserContext(), id)
	if err != nil {
		return formstate.Outcome{}, err
	}
	result, err := work(service, record.ID, address.Display(record.Email))
	// The form's page may be about an old address, and its reply must not then name the new one.
	result.Page = consolePage(web.Field(c, "page"), view.PersonPathAbout(record.UserID, record.Address))
	return result, err
}

func (con *Console) erase(c *fiber.Ctx) (formstate.Outcome, error) {
	user, err := web.ID(c.Params("id"))
	if err != nil {
		return formstate.Outcome{}, err
	}
	erased := formstate.Outcome{Done: "The person was erased.", Page: inApp(c, overviewPath, nil)}
	return erased, con.services.EraseAsOperator(c.UserContext(), user, keyedAct(c))
}
