package admin

// Every form of a signed-in operator goes through here. Its post ends in a redirect, whatever came of it,
// and the page after that shows the outcome. See internal/formstate.

import (
	"errors"
	"log/slog"
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// outcomeParameter names a form's outcome in the query of the page that shows it.
const outcomeParameter = "outcome"

// releaseTime is short, since the fault that a claim is released after may be a database that is away.
const releaseTime = time.Second

// action does what a form asks. It need not set the outcome's Page, which is then the form's own.
type action func(*fiber.Ctx) (formstate.Outcome, error)

// did is the outcome of an action that has only a sentence to say.
func did(words string, err error) (formstate.Outcome, error) {
	return formstate.Outcome{Done: words}, err
}

type formLocal struct{}

// form is the handler of an action. Home is its page, for a post that doesn't name one.
func (con *Console) form(needs access, home string, do action) fiber.Handler {
	return func(c *fiber.Ctx) error {
		page := consolePage(web.Field(c, "page"), view.InApp(home, web.Field(c, view.AppParameter)))
		sender, err := con.senderOf(c)
		if errors.Is(err, operator.ErrNoOperator) {
			return toLogin(c, page, formLost)
		}
		if err != nil {
			return err
		}

		form := formstate.Form{ID: con.formID(c, sender), Operator: sender}
		c.Locals(formLocal{}, form.ID)
		waiting, cancel := web.WithTimeout(c, formstate.ClaimTime+web.Deadline)
		defer cancel()
		earlier, err := con.outcomes.Claim(waiting, form)
		if err != nil {
			return err
		}
		working, cancel := web.WithTimeout(c, web.Deadline)
		defer cancel()
		c.SetUserContext(working)
		if earlier != nil {
			return con.repeat(c, form, *earlier)
		}
		result, err := con.work(c, needs, page, do)
		return con.conclude(c, form, result, err)
	}
}

// work checks the operator's access and runs the action. A refusal becomes an outcome, so an error means a fault of ours.
func (con *Console) work(c *fiber.Ctx, needs access, page string, do action) (formstate.Outcome, error) {
	if !isSignedIn(c) {
		return withForm(c, formstate.Outcome{SessionEnded: true}, page), nil
	}
	var result formstate.Outcome
	err := con.authorize(c, needs)
	if err == nil {
		err = con.loadApps(c)
	}
	if err == nil {
		result, err = do(c)
	}
	if err == nil {
		return withForm(c, result, page), nil
	}
	refusal, isRefusal := errors.AsType[*problem.Error](err)
	if !isRefusal {
		return formstate.Outcome{}, err
	}
	result = formstate.Outcome{Refusal: refusal}
	if byField, ok := errors.AsType[settings.Errors](err); ok {
		result.Refusal = &problem.Error{Code: refusal.Code, Detail: "Nothing was saved. " + refusal.Detail}
		result.FieldErrors = byField
	}
	if errors.Is(err, errMustEnrol) {
		result.Page = secondFactorPath
	}
	return withForm(c, result, page), nil
}

// withForm keeps what was typed, unless the form is done.
func withForm(c *fiber.Ctx, result formstate.Outcome, page string) formstate.Outcome {
	if result.Page == "" {
		result.Page = page
	}
	result.Action = c.Path()
	if result.Done == "" {
		result.Typed = typedFields(c)
	}
	return result
}

// conclude ends the claim on a form, and sends the browser on.
func (con *Console) conclude(c *fiber.Ctx, form formstate.Form, result formstate.Outcome, fault error) error {
	if fault != nil {
		ctx, cancel := web.WithTimeout(c, releaseTime)
		defer cancel()
		if err := con.outcomes.Release(ctx, form); err != nil {
			slog.WarnContext(ctx, "a form stays claimed for some seconds", "error", err)
		}
		return fault
	}
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	if err := con.outcomes.Save(ctx, form, result); err != nil {
		if result.Done == "" {
			return err
		}
		// An error page would say that it failed, and would lose a new secret.
		slog.WarnContext(ctx, "a form's outcome could not be stored", "error", err)
		return con.showUnstored(c, result)
	}
	if result.SessionEnded {
		return toLogin(c, pageShowing(result, form), formKept)
	}
	// Back must not lead to a page that says this is yet to be done, with the form filled in to do it again.
	if tries := earlierTries(web.Field(c, "tries")); result.Typed == nil && len(tries) > 0 {
		if err := con.outcomes.Forget(ctx, form.Operator, tries); err != nil {
			slog.WarnContext(ctx, "a form's earlier tries stay", "error", err)
		}
	}
	return toOutcome(c, form, result)
}

// repeat answers a form that is already done.
func (con *Console) repeat(c *fiber.Ctx, form formstate.Form, earlier formstate.Outcome) error {
	if err := con.followRenewal(c, form.Operator, earlier.SessionEpoch); err != nil {
		return err
	}
	return toOutcome(c, form, earlier)
}

// toOutcome goes by way of the sign-in page if the session has ended since the form was done.
func toOutcome(c *fiber.Ctx, form formstate.Form, result formstate.Outcome) error {
	if !isSignedIn(c) {
		return toLogin(c, pageShowing(result, form), formDone)
	}
	return web.SeeOther(c, pageShowing(result, form))
}

func pageShowing(result formstate.Outcome, form formstate.Form) string {
	page, _ := url.Parse(consolePage(result.Page, overviewPath)) // consolePage has parsed it
	query := page.Query()
	query.Set(outcomeParameter, form.ID.String())
	return web.WithQuery(page.EscapedPath(), query)
}

type outcomeLocal struct{}

// outcomeOf is what came of the form that led to this page. It is zero if none did.
func outcomeOf(c *fiber.Ctx) formstate.Outcome {
	shown, _ := c.Locals(outcomeLocal{}).(formstate.Outcome)
	return shown
}

func (con *Console) readOutcome(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Query(outcomeParameter))
	if id == uuid.Nil {
		return nil
	}
	shown, err := con.outcomes.Find(c.UserContext(), formstate.Form{ID: id, Operator: operatorOf(c).ID})
	c.Locals(outcomeLocal{}, shown)
	return err
}
