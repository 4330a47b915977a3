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

// recentRequest is how long the page keeps explaining a suppressed resend, even if its reason no longer applies.
const recentRequest = time.Minute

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
		// The Back button may lead to the URL of an earlier refusal, such as a wrong code, whose status no longer applies.
		if c.Response().StatusCode() != fiber.StatusGone {
			c.Status(fiber.StatusOK)
		}
		return p.showFinished(c, progress.Record)
	}

	w := waitingOf(progress, a)
	w.AppLink = p.appLink(c, progress.Record)
	w.IsConfirmedInApp = !p.canConfirmHere(c, a.Record)
	if a.link == "" {
		rememberWaiting(c, a.Record)
		p.offerCorrection(c, &w, progress.Record)
		if w.Phase == view.Pending || w.Phase == view.Uncertain {
			w.Webmail = address.Stored(a.Email).Webmail(cmp.Or(p.settings(c).MailFrom.Address, p.config.Sender))
		}
	}
	offerCode(&w, progress)
	w.NextSteps = p.stepsFromWaiting(c, w, a.Record)
	if w.Phase == view.Unsent && a.Hosted() {
		if w.MailWithdrawn, err = p.service(c).WasCorrectedBack(c.UserContext(), progress.Record); err != nil {
			return err
		}
	}
	frame := p.frameOf(c, progress.Record)
	frame.Request.HasNoWorkingMail = !w.HasWorkingMail()
	switch refused.field {
	case codeField:
		w.Code, w.CodeError = refused.typed, frame.T(refused.message)
	case emailField:
		w.Correction, w.CorrectionError = refused.typed, p.addressError(c, frame, refused)
	case wholeForm:
		w.Notice, w.NoticeTone = refused.message, ui.Bad
	}
	return web.Render(c, view.Wait(frame, w))
}

// waitingOf builds the waiting page's data: the newest mail's state, the outcome of the last request, and the wait for
// another mail.
func waitingOf(progress verification.Progress, a access) view.Waiting {
	w := view.Waiting{
		Path:    a.path,
		Phase:   phaseOf(progress.Status, progress.LastMail, progress.Now),
		Blocked: progress.Next.Reason == ledger.ReasonBlocked,
	}
	if a.link == "" {
		w.ID, w.Email, w.ResendAction = a.ID.String(), address.Display(a.Email), resendPath
	} else {
		// A dead link's waiting page shows no address, because whoever holds an old link may not be the address's owner.
		w.ResendAction = a.link + "/resend"
	}
	if a.isEmbedded {
		w.ResendAction = a.path + "/resend"
	}
	explainDelivery(&w, progress.LastMail)
	if !progress.Next.Sends() {
		w.Wait = progress.Next.RetryAt.Sub(progress.Now)
	}
	switch receipt := progress.LastReceipt; {
	case receipt == nil:
	case receipt.Reason == nil:
		if *receipt.TokenAction != ledger.TokenActionIssued && w.Phase == view.Pending {
			w.Notice, w.NoticeTone = "press_sent", ui.Good
		}
	case *receipt.Reason == progress.Next.Reason || progress.Now.Sub(receipt.CreatedAt) < recentRequest:
		w.Notice, w.NoticeTone = "press_"+string(*receipt.Reason), ui.Warn
	}
	return w
}

// undeliveredTexts maps the cause of a failed delivery to its message id. Other causes get the page's general text.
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

// explainDelivery sets the text that says why a mail is undelivered or delayed. It distinguishes our own failures from a bad
// address, so that nobody looks for a typo when our mail relay is at fault.
func explainDelivery(w *view.Waiting, mail *verification.LastMail) {
	switch {
	case w.Phase == view.Undelivered:
		w.Cause = undeliveredTexts[mail.FailureCause()]
		w.AddressAtFault = w.Cause != "our_fault_body"
	case w.Phase != view.Delayed:
	case mail.AwaitsSecondTry():
		w.Cause = "held_body"
	case mail.FailureCause() == ledger.CauseOurRelay:
		w.Cause = "delayed_by_us_body"
	}
}

// offerCorrection suggests a fix if the address looks mistyped, and shows the correction form for a signup from our own form.
// The address of a user created by the API can be changed only in the app. A suggestion would reveal a masked address.
func (p *Pages) offerCorrection(c *fiber.Ctx, w *view.Waiting, record verification.Record) {
	if record.Purpose.IsSingleUse() {
		return
	}
	if meant, ok := p.settings(c).AddressRules(record.Purpose).Suggest(address.Stored(record.Email)); ok {
		w.Suggestion = meant.String()
	}
	w.CanCorrect = record.Hosted() && p.signupIsOpen(c)
}

// stepsFromWaiting returns the way on for a person whom neither this page nor another mail from it can help.
func (p *Pages) stepsFromWaiting(c *fiber.Ctx, w view.Waiting, record verification.Record) []view.NextStep {
	needsApp := w.IsConfirmedInApp && !record.Methods.HasLink()
	cannotReach := record.Purpose.IsSingleUse() && w.Undeliverable()
	needsLink := w.CodeLock == "code_mailbox_locked" && !record.Methods.HasLink()
	if needsApp || cannotReach || needsLink {
		return p.stepsToStartAgain(c, record)
	}
	return nil
}

// offerCode shows the code field on the waiting page if a code might work, or a message if wrong guesses have locked it.
func offerCode(w *view.Waiting, progress verification.Progress) {
	if !progress.Methods.HasCode() || w.IsConfirmedInApp {
		return
	}
	// The mail was undelivered and the address is blocked, so the person can't have received a code.
	if w.Phase == view.Undelivered && w.Blocked {
		return
	}
	// A verification created by the API accepts only its own mail's code, so the field is useless if that mail is unsent or
	// expired. For a signup from our own form the field stays. It also accepts a code that was mailed for
	// another signup of the same address, and the page must not reveal whether such a signup exists.
	if !progress.Hosted() && (w.Phase == view.Unsent || w.Phase == view.Expired) {
		return
	}
	// A signup that asks for only a code comes from "Verify on this device", so the code of the address's last mail is spent.
	if w.Phase == view.Unsent && !progress.Methods.HasLink() {
		return
	}
	switch lock := progress.CodeLock(); {
	case lock == verification.LockedForMailbox:
		w.CodeLock = "code_mailbox_locked"
	case lock == verification.LockedUntilNewMail, progress.LastMail != nil && progress.LastMail.WithoutCode:
		w.CodeLock = "code_code_locked"
	default:
		w.HasCode = true
	}
}

// The status routes below are polled by the waiting page's script. Polls are most of a busy node's requests, so these
// routes skip what only a full page needs, such as loading the settings and the account.

// slowMail is how long a mail may be queued before the page calls it delayed, even if no attempt has failed.
const slowMail = 15 * time.Second

var errNotThisBrowsers = problem.New(problem.NotFound, "There is no such verification for this browser.")

type status struct {
	Phase view.Phase `json:"phase"`
	// Live is true if the newest mail's link still works. If not, nothing will change until someone asks for a new mail.
	Live bool `json:"live"`
}

// statusByID answers a poll for the verification in the path. A signup from our own form is visible only to the browser that began it.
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
