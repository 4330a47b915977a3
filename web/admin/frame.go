package admin

import (
	"log/slog"
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where there is no zone database

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// healthTime is how long a page waits for its warnings. Slow reports may hold every connection of their pool.
const healthTime = time.Second

// confirmations are named in a redirect's query, so that no link can make the console say anything else.
var confirmations = map[string]string{
	"sent":         "A mail is on its way.",
	"revoked":      "Revoked.",
	"verified":     "Verified by hand.",
	"erased":       "The person was erased.",
	"blocked":      "The address is blocked until someone lifts the block.",
	"unblocked":    "The address is no longer blocked.",
	"saved":        "Saved. The change holds from the next request on every node.",
	"unchanged":    "Nothing was changed, so there is no new version.",
	"added":        "Added.",
	"removed":      "Removed.",
	"enabled":      "The endpoint is on again. Replay what it missed.",
	"replayed":     "The message is queued again.",
	"replayed_all": "All that the endpoint had not taken is queued again.",
	"password":     "The password was changed.",
}

func (con *Console) frame(c *fiber.Ctx) view.Frame {
	frame := view.Frame{
		Operator:   operatorOf(c),
		Zone:       zoneOf(c),
		Path:       strings.TrimSuffix(c.Route().Path, "/"),
		Query:      web.Field(c, "q"),
		Reloadable: c.Method() == fiber.MethodGet && operatorOf(c).Email != "",
		Sample:     con.sampleData,
		Done:       confirmations[c.Query("done")],
	}
	if c.Query("done") == "suppressed" {
		frame.Error = "No mail was due. The new receipt, last in the timeline, says why."
	}
	return frame
}

// show renders a page in its frame. A refusal goes above the page, with its status; a fault replaces it.
func (con *Console) show(c *fiber.Ctx, refusal error, page func(view.Frame) templ.Component) error {
	frame := con.frame(c)
	if refusal != nil {
		if !web.IsRefusal(refusal) {
			return refusal
		}
		frame.Error = refusal.Error()
		c.Status(web.StatusOf(refusal))
	}
	if frame.Operator.Email != "" {
		frame.Health = con.health(c)
	}
	return web.Render(c, page(frame))
}

// health never fails the page, which may hold a secret that is shown only once.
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
	return web.Render(c, view.ErrorPage(con.frame(c), cause.Title, cause.Detail, cause.RequestID.String()))
}

// finish ends an action. After success it redirects to path, with a confirmation. After an error it shows the form's page again.
func finish(c *fiber.Ctx, err error, path, done string, showAgain func(*fiber.Ctx, error) error) error {
	if err != nil {
		return showAgain(c, err)
	}
	return web.SeeOther(c, path+"?"+url.Values{"done": {done}}.Encode())
}

// act is the operator, with the form's reason and key.
func act(c *fiber.Ctx) audit.Act {
	return audit.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "reason")), Key: web.Field(c, "request_key")}
}

// repeatableAct is for an action that is safe to repeat, and so needs no key.
func repeatableAct(c *fiber.Ctx) audit.Act {
	return audit.Act{Actor: operatorOf(c).Email, Reason: text.Line(web.Field(c, "reason"))}
}

// zoneOf is the zone that the console's script reported, else UTC.
func zoneOf(c *fiber.Ctx) *time.Location {
	zone, err := time.LoadLocation(c.Cookies("counterfoil_zone"))
	if err != nil || zone == time.Local {
		return time.UTC
	}
	return zone
}
