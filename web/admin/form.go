package admin

// This file handles every form that a signed-in operator posts. Whether the action succeeds or is refused, its
// outcome is stored and the browser is redirected to a page that shows the outcome. See internal/formstate.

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

// outcomeParameter is the query parameter that tells a page which form's stored outcome to show.
const outcomeParameter = "outcome"

// releaseTime is the timeout for releasing a form's claim after an internal error. It is short, because the error may
// be that the database is down.
const releaseTime = time.Second

// action carries out a posted form. If it leaves the outcome's Page empty, the browser returns to the page that had the form.
type action func(*fiber.Ctx) (formstate.Outcome, error)

// did returns an outcome that consists only of a success message, and passes err through.
func did(words string, err error) (formstate.Outcome, error) {
	return formstate.Outcome{Done: words}, err
}

type formLocal struct{}

// form returns the handler for a posted form, which runs the action do. It first reserves the form's id in the database, so
// that a repeated post gets the first post's outcome instead of running the action again. Afterwards the browser goes to the
// page that the post names, or else to the path in home.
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

// work checks the operator's access and runs the action. It turns a refusal, such as invalid input, into an outcome
// to display. It returns an error only for an internal failure.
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

// withForm completes an outcome with the form's page. Unless the action succeeded, it also keeps the typed
// values, so that the page can fill in the form again.
func withForm(c *fiber.Ctx, result formstate.Outcome, page string) formstate.Outcome {
	if result.Page == "" {
		result.Page = page
	}
	if result.Done == "" {
		result.Typed = typedFields(c)
	}
	return result
}

// conclude stores a form's outcome and redirects the browser to the page that shows it. After an internal error (fault), it
// frees the form's reserved id instead, so that the form can be posted again.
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
		// The action succeeded, so show its outcome directly. An error page would suggest a failure,
		// and would lose any new secret.
		slog.WarnContext(ctx, "a form's outcome could not be stored", "error", err)
		return con.showUnstored(c, result)
	}
	if result.SessionEnded {
		return toLogin(c, pageShowing(result, form), formKept)
	}
	// After a success, delete the outcomes of earlier tries. Otherwise the Back button would show the form as
	// refused, and filled in for another try.
	if tries := earlierTries(web.Field(c, "tries")); result.Typed == nil && len(tries) > 0 {
		if err := con.outcomes.Forget(ctx, form.Operator, tries); err != nil {
			slog.WarnContext(ctx, "a form's earlier tries stay", "error", err)
		}
	}
	return toOutcome(c, form, result)
}

// repeat answers a second post of the same form, by redirecting to the outcome of the first post.
func (con *Console) repeat(c *fiber.Ctx, form formstate.Form, earlier formstate.Outcome) error {
	if err := con.followRenewal(c, form.Operator, earlier.SessionEpoch); err != nil {
		return err
	}
	return toOutcome(c, form, earlier)
}

// toOutcome redirects to the page that shows a form's outcome. If the session has ended, it goes
// through the sign-in page first.
func toOutcome(c *fiber.Ctx, form formstate.Form, result formstate.Outcome) error {
	if !isSignedIn(c) {
		return toLogin(c, pageShowing(result, form), formDone)
	}
	return web.SeeOther(c, pageShowing(result, form))
}

func pageShowing(result formstate.Outcome, form formstate.Form) string {
	page, _ := url.Parse(consolePage(result.Page, overviewPath)) // consolePage returns only URLs that parse
	query := page.Query()
	query.Set(outcomeParameter, form.ID.String())
	return web.WithQuery(page.EscapedPath(), query)
}

type outcomeLocal struct{}

// outcomeOf returns the outcome of the form that redirected to this page, or the zero value if no form did.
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

// unkeptFields are the form fields that are never stored with an outcome, and so are never filled in again.
var unkeptFields = []string{"password", "current", "code", "request_key", "stamp"}

// senderOf returns the id of the operator who posted a form. If their session has ended, it takes the id from the form's signed
// hidden field (see stampOf).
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

// stampOf returns the operator's id with a signature, which every form carries in a hidden field. A form that is posted without
// a session is kept only if its stamp is valid. Otherwise a stranger could plant prefilled forms on an operator's pages.
func (con *Console) stampOf(id uuid.UUID) string {
	return id.String() + "." + hex.EncodeToString(con.keyring.FormStamp(id))
}

// formID identifies a post by a keyed hash of its sender, its path and all its fields. The same idempotency key ("request_key")
// posted to two paths therefore counts as two forms. A post without that key is always new.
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

// triesOf returns the value of a form's hidden field "tries": the outcome ids of its latest unfinished posts,
// separated by spaces. Those outcomes are deleted once the form succeeds.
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

// consolePage validates a redirect target that came from the browser. It returns the target if that is a path inside the
// console, and the fallback otherwise.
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

// act returns the operator and the form's reason, for the audit log. It sets no idempotency key, so use it only for
// actions that are safe to repeat.
func act(c *fiber.Ctx) auditlog.Act {
	return auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Line(web.Field(c, "reason"))}
}

// keyedAct returns the operator and the form's reason, with the form's id as an idempotency key. Use it for actions
// that must not run twice, even if the node crashes before it records that the form was handled.
func keyedAct(c *fiber.Ctx) auditlog.Act {
	by := auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "reason"))}
	if id, _ := c.Locals(formLocal{}).(uuid.UUID); web.Field(c, "request_key") != "" {
		by.Key = id.String()
	}
	return by
}

// parseNumber parses the number of a settings version or an experiment. Invalid input gives 0, which is never such a number.
func parseNumber(typed string) int {
	number, err := strconv.ParseUint(typed, 10, 31)
	if err != nil {
		return 0
	}
	return int(number)
}
