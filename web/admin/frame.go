package admin

import (
	"cmp"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// healthTime is how long a page waits for the delivery warnings. It is short, because slow reports may be using
// every connection in the pool.
const healthTime = time.Second

const sessionEndedWords = "Your session had ended, so this was not done. What you typed is in the form below, " +
	"apart from any password or code. Check it, and send it again."

func (con *Console) frame(c *fiber.Ctx) view.Frame {
	shown := outcomeOf(c)
	frame := view.Frame{
		Operator:   operatorOf(c),
		Switch:     switchOf(c),
		MustEnrol:  con.mustEnrol(operatorOf(c)),
		Zone:       zoneOf(c),
		Path:       strings.TrimSuffix(c.Route().Path, "/"),
		Page:       pageOf(c),
		Query:      web.Field(c, "q"),
		Reloadable: c.Method() == fiber.MethodGet && isSignedIn(c),
		Sample:     con.sampleData,
		HasCaptcha: con.hasCaptcha,
		NoLimits:   con.settings.NoLimits(),
		Done:       shown.Done,
		Warning:    shown.Warning,
		SeeAlso:    shown.SeeAlso,
		Secrets:    shown.Secrets,
		Typed:      shown.Typed,
		Tries:      triesOf(c),
	}
	if me := operatorOf(c); isSignedIn(c) {
		frame.Stamp = con.stampOf(me.ID)
		frame.JustRecovered = justRecovered(c)
		frame.OutOfRecoveryCodes = con.usesPassword(me) && me.HasSecondFactor && me.RecoveryCodesLeft == 0
	}
	switch {
	case shown.Refusal != nil:
		frame.Error = shown.Refusal.Detail
	case shown.SessionEnded:
		frame.Error = sessionEndedWords
	}
	return frame
}

// pageOf returns the request's path and query, without the parameter that identifies a posted form's outcome.
func pageOf(c *fiber.Ctx) string {
	query, _ := url.ParseQuery(string(c.Request().URI().QueryString())) // ParseQuery skips malformed parameters
	query.Del(outcomeParameter)
	return web.WithQuery(c.Path(), query)
}

// show renders a page inside the console's layout. If the caller or the preceding form has a refusal, such as invalid input,
// its message appears above the page and sets the HTTP status. Any other error is returned, and no page is rendered.
func (con *Console) show(c *fiber.Ctx, refusal error, page func(view.Frame) templ.Component) error {
	frame := con.frame(c)
	if ofForm := outcomeOf(c).Refusal; ofForm != nil {
		refusal = ofForm
	}
	if refusal != nil {
		if !web.IsRefusal(refusal) {
			return refusal
		}
		frame.Error = refusal.Error()
		c.Status(web.StatusOf(refusal))
	}
	if isSignedIn(c) && !frame.MustEnrol {
		frame.Health = con.health(c)
	}
	return web.Render(c, page(frame))
}

// showUnstored shows a posted form's outcome that could not be stored, in place of the usual redirect. It needs no database.
func (con *Console) showUnstored(c *fiber.Ctx, result formstate.Outcome) error {
	c.Locals(outcomeLocal{}, result)
	return web.Render(c, view.Unstored(con.frame(c), result.Page))
}

// health reads the warnings about mail delivery that a console page shows. It logs an error instead of returning it, because
// the page may show a new secret that must not be lost.
func (con *Console) health(c *fiber.Ctx) report.Health {
	ctx, cancel := web.WithTimeout(c, healthTime)
	defer cancel()
	health, err := con.reports.Health(ctx)
	if err != nil {
		slog.WarnContext(ctx, "the console's warnings could not be read", "error", err)
		return report.Health{Unknown: true}
	}
	return health
}

func (con *Console) errorPage(c *fiber.Ctx, cause web.Problem) error {
	if cause.Code == problem.Unavailable {
		cause.Detail = "The database is busy or away. Reload this page in a moment."
		if c.Method() == fiber.MethodPost {
			cause.Detail = "The database is busy or away, so this may not have been done. Reload in a moment to send it again. It is never done twice."
		}
	}
	return web.Render(c, view.ErrorPage(con.frame(c), cause.Title, cause.Detail, cause.RequestID.String()))
}

// zoneOf returns the operator's time zone: from the URL's query, else from the cookie that console.js sets, else UTC.
func zoneOf(c *fiber.Ctx) *time.Location {
	zone, _ := report.ParseZone(cmp.Or(c.Query("zone"), c.Cookies("counterfoil_zone")))
	return zone
}
