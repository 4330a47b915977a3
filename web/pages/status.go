package pages

// A waiting page's script asks for its status again and again. That is most of a busy node's requests, so
// these routes leave out what only a page needs, such as the settings and the account.

import (
	"errors"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/web"
)

// slowMail is when a mail that no worker has tried counts as delayed.
const slowMail = 15 * time.Second

var errNotThisBrowsers = problem.New(problem.NotFound, "There is no such verification for this browser.")

type status struct {
	Phase view.Phase `json:"phase"`
	// Live says that a link is out which still works. Without one, nothing changes until someone asks for a mail.
	Live bool `json:"live"`
}

// statusByID has the same rule as withID: a signup needs the browser that began it.
func (p *Pages) statusByID(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Params("id"))
	answer, err := p.services.Poll(c.UserContext(), id, p.sessions.RowKey(c))
	if errors.Is(err, verification.ErrNotFound) {
		return errNotThisBrowsers
	}
	if err != nil {
		return err
	}
	if answer.Hosted {
		owned, err := p.sessions.BytesIn(answer.Session, ownsKey)
		if err != nil {
			return err
		}
		if !slices.Contains(unpackList(owned), id) {
			return errNotThisBrowsers
		}
	}
	return sendStatus(c, answer)
}

func (p *Pages) statusByLink(c *fiber.Ctx, token string) error {
	answer, err := p.services.PollByLink(c.UserContext(), token)
	if err != nil {
		return err
	}
	return sendStatus(c, answer)
}

func sendStatus(c *fiber.Ctx, answer verification.PollAnswer) error {
	mail := answer.LastMail
	return c.JSON(status{
		Phase: phaseOf(answer.Status, mail, answer.Now),
		Live:  mail != nil && mail.Token.StateAt(answer.Now) == ledger.TokenLive,
	})
}

func phaseOf(status ledger.Status, mail *verification.LastMail, now time.Time) view.Phase {
	switch {
	case status == ledger.StatusVerified:
		return view.Verified
	case status == ledger.StatusCancelled:
		return view.Cancelled
	case mail == nil:
		return view.Unsent
	case mail.State == ledger.MailFailed && mail.FailureCause() == ledger.CauseUncertain:
		if mail.Token.StateAt(now) != ledger.TokenLive {
			return view.Expired
		}
		return view.Uncertain
	case mail.State == ledger.MailBounced || mail.State == ledger.MailFailed:
		return view.Undelivered
	case mail.Token.StateAt(now) != ledger.TokenLive || mail.State == ledger.MailCancelled:
		return view.Expired
	case mail.State == ledger.MailQueued && (mail.FailureReason != nil || now.Sub(mail.CreatedAt) > slowMail):
		return view.Delayed
	}
	return view.Pending
}
