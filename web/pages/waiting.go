package pages

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/verification"
	view "counterfoil/views/pages"
	"counterfoil/views/ui"
	"counterfoil/web"
)

// recentPress is how long the page explains a suppressed press whose reason has since passed.
const recentPress = time.Minute

func (p *Pages) waitingShow(c *fiber.Ctx, a access) error {
	if a.IsClosedToPages() {
		return p.showStopped(c, a.Record)
	}
	progress, err := p.service(c).Progress(c.UserContext(), a.Record, web.Caller(c).Client)
	if err != nil {
		return err
	}
	refused := readFormError(c)
	if !progress.Open() {
		// Back may lead to an earlier refusal, such as of a wrong code, which no longer holds.
		if c.Response().StatusCode() != fiber.StatusGone {
			c.Status(fiber.StatusOK)
		}
		return p.showFinished(c, progress.Record)
	}

	w := waitingOf(progress, a)
	w.AppLink = p.appLink(c, progress.Record)
	if a.link == "" {
		p.offerCorrection(c, &w, progress.Record)
		if w.Phase == view.Pending || w.Phase == view.Uncertain {
			w.Webmail = address.Stored(a.Email).Webmail(cmp.Or(p.settings(c).MailFrom.Address, p.config.Sender))
		}
	}
	if err := p.offerCode(c, &w, progress); err != nil {
		return err
	}
	if w.Phase == view.Unsent && a.Hosted() {
		if w.MailWithdrawn, err = p.service(c).WasCorrectedBack(c.UserContext(), progress.Record); err != nil {
			return err
		}
	}
	frame := p.frameOf(c, progress.Record)
	switch refused.field {
	case codeField:
		w.Code, w.CodeError = refused.typed, frame.T(refused.message)
	case emailField:
		w.Correction, w.CorrectionError = refused.typed, frame.T(refused.message)
	case wholeForm:
		w.Press, w.PressTone = refused.message, ui.Bad
	}
	return web.Render(c, view.Wait(frame, w))
}

// waitingOf says where the mail stands, and when another can be sent.
func waitingOf(progress verification.Progress, a access) view.Waiting {
	w := view.Waiting{
		Path:    a.path,
		Phase:   phaseOf(progress.Status, progress.LastMail, progress.Now),
		Blocked: progress.Next.Reason == ledger.ReasonBlocked,
	}
	if a.link == "" {
		w.ID, w.Email, w.ResendAction = a.ID.String(), address.Display(a.Email), resendPath
	} else {
		w.ResendAction = a.link + "/resend"
	}
	explainDelivery(&w, progress.LastMail)
	if !progress.Next.Sends() {
		w.Wait = progress.Next.RetryAt.Sub(progress.Now)
	}
	switch press := progress.LastReceipt; {
	case press == nil:
	case press.Reason == nil:
		if *press.TokenAction != ledger.TokenActionIssued && w.Phase == view.Pending {
			w.Press, w.PressTone = "press_sent", ui.Good
		}
	case *press.Reason == progress.Next.Reason || progress.Now.Sub(press.CreatedAt) < recentPress:
		w.Press, w.PressTone = "press_"+string(*press.Reason), ui.Warn
	}
	return w
}

// undeliveredTexts has no text for a cause that we can't name.
var undeliveredTexts = map[ledger.Cause]string{
	ledger.CauseNoSuchMailbox: "no_mailbox_body",
	ledger.CauseMailboxFull:   "mailbox_full_body",
	ledger.CauseTheirPolicy:   "their_policy_body",
	ledger.CauseDeferred:      "their_server_away_body",
	ledger.CauseNeedsSMTPUTF8: "special_letters_body",
	ledger.CauseProviderList:  "provider_list_body",
	ledger.CauseOurRelay:      "our_fault_body",
	ledger.CauseLinkExpired:   "our_fault_body",
}

// explainDelivery says whose fault it is, so that nobody checks their spelling because of our relay.
func explainDelivery(w *view.Waiting, mail *verification.LastMail) {
	switch {
	case w.Phase == view.Undelivered:
		w.Cause = undeliveredTexts[mail.FailureCause()]
		w.AddressAtFault = w.Cause != "our_fault_body"
	case w.Phase != view.Delayed:
	case mail.IsParked():
		w.Cause = "held_body"
	case mail.FailureCause() == ledger.CauseOurRelay:
		w.Cause = "delayed_by_us_body"
	}
}

// offerCorrection points out a typo. A signup can be corrected here, and an app's user only in the app.
func (p *Pages) offerCorrection(c *fiber.Ctx, w *view.Waiting, record verification.Record) {
	if meant, ok := address.Stored(record.Email).Suggestion(); ok {
		w.Suggestion = meant.String()
	}
	w.CanCorrect = record.Hosted() && p.signupIsOpen(c)
}

// offerCode shows the field wherever a code may work.
func (p *Pages) offerCode(c *fiber.Ctx, w *view.Waiting, progress verification.Progress) error {
	// A mailbox that doesn't exist has no code in it.
	if w.Phase == view.Undelivered && w.Blocked {
		return nil
	}
	// An app's user has only their own mail's code. A signup may have another browser's, and its page
	// must not show whether there is one.
	if !progress.Hosted() && (w.Phase == view.Unsent || w.Phase == view.Expired) {
		return nil
	}
	lock, err := p.service(c).CodeLock(c.UserContext(), progress)
	switch {
	case err != nil:
		return err
	case lock == verification.LockedForMailbox:
		w.CodeLock = "code_mailbox_locked"
	case lock == verification.LockedUntilNewMail, progress.LastMail != nil && progress.LastMail.WithoutCode:
		w.CodeLock = "code_code_locked"
	default:
		w.HasCode = true
	}
	return nil
}

// A waiting page's script asks for its status again and again. That is most of a busy node's requests, so
// these routes leave out what only a page needs, such as the settings and the account.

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
