package admin

// Every form of a signed-in operator goes through here. Its post ends in a redirect, whatever came of it,
// and the page after that shows the outcome. See internal/formstate.

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/text"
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

// The fields that every form has. The view's formFields writes them.

// unkeptFields are never stored, or shown again.
var unkeptFields = []string{"password", "current", "code", "request_key", "stamp"}

// senderOf is the operator who is signed in or else, by the form's stamp, the one whose session has ended.
func (con *Console) senderOf(c *fiber.Ctx) (uuid.UUID, error) {
	if err := con.identify(c); !errors.Is(err, errNotSignedIn) {
		return operatorOf(c).ID, err
	}
	stamp := web.Field(c, "stamp")
	named, _, _ := strings.Cut(stamp, ".")
	id := web.IDOrNil(named)
	if !hmac.Equal([]byte(stamp), []byte(con.stampOf(id))) {
		return uuid.Nil, operator.ErrNoOperator
	}
	_, err := con.accounts.Get(c.UserContext(), id)
	return id, err
}

// stampOf goes into an operator's forms. Without it, a stranger could have forms kept, and fill an operator's page with them.
func (con *Console) stampOf(id uuid.UUID) string {
	return id.String() + "." + hex.EncodeToString(con.keyring.FormStamp(id))
}

// formID covers the target and every field, so one request_key on two targets names two forms.
func (con *Console) formID(c *fiber.Ctx, sender uuid.UUID) uuid.UUID {
	fields := web.Fields(c)
	if fields.Get("request_key") == "" {
		fields.Set("request_key", rand.Text())
	}
	return con.keyring.FormID(sender, c.Path()+"?"+fields.Encode())
}

func typedFields(c *fiber.Ctx) url.Values {
	fields := web.Fields(c)
	for _, name := range unkeptFields {
		fields.Del(name)
	}
	return fields
}

// triesOf is for a form that a page shows again: the outcomes of its latest tries, with spaces between.
func triesOf(c *fiber.Ctx) string {
	const most = 50
	tries := append(strings.Fields(outcomeOf(c).Typed.Get("tries")), c.Query(outcomeParameter))
	return strings.Join(tries[max(len(tries)-most, 0):], " ")
}

func earlierTries(field string) (ids []uuid.UUID) {
	for id := range strings.FieldsSeq(field) {
		ids = append(ids, web.IDOrNil(id))
	}
	return ids
}

// consolePage returns a path that a browser gave, if it is one of the console's.
func consolePage(given, otherwise string) string {
	const maxLength = 4000
	page, err := url.Parse(given)
	if err != nil || !strings.HasPrefix(given, overviewPath) || !text.Plain(given, maxLength) {
		return otherwise
	}
	if page.Path != overviewPath && !strings.HasPrefix(page.Path, overviewPath+"/") {
		return otherwise
	}
	return given
}

// act is the operator and the form's reason, with no idempotency key. It is for a use case that is safe to repeat.
func act(c *fiber.Ctx) auditlog.Act {
	return auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Line(web.Field(c, "reason"))}
}

// keyedAct also has the form's id as an idempotency key, for a use case that must not run twice.
// That holds even if the form's outcome is lost.
func keyedAct(c *fiber.Ctx) auditlog.Act {
	by := auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "reason"))}
	if id, _ := c.Locals(formLocal{}).(uuid.UUID); web.Field(c, "request_key") != "" {
		by.Key = id.String()
	}
	return by
}

// parseNumber reads the number of a settings version or an experiment. For anything else it gives 0, which neither has.
func parseNumber(typed string) int {
	number, err := strconv.ParseUint(typed, 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}
