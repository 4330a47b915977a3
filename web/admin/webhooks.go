package admin

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const webhooksPath = "/admin/webhooks"

func (con *Console) webhooks(c *fiber.Ctx) error {
	var log view.WebhookLog
	before, err := cursorOf(c)
	if err != nil {
		return err
	}
	if log.Endpoints, err = con.endpoints.List(c.UserContext(), appOf(c)); err != nil {
		return err
	}
	if log.Backlogs, err = con.reports.WebhookBacklogs(c.UserContext()); err != nil {
		return err
	}
	page, err := con.appReports(c).WebhookMessages(c.UserContext(), report.Filter{Before: before, Size: pageSize})
	if err != nil {
		return err
	}
	log.Messages = page.Rows
	log.Paging = pagingOf(c, url.Values{}, page.Older)
	current, err := con.endpoints.CurrentSecrets(c.UserContext(), appOf(c), outcomeOf(c).Secrets)
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component {
		return view.Webhooks(f.WithSecrets(current, "The secret that was shown here has been replaced or removed since."), log)
	})
}

func (con *Console) webhookAdd(c *fiber.Ctx) (formstate.Outcome, error) {
	types, err := chosenTypes(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	target := web.Field(c, "url")
	warning := webhook.WhyUnreachable(c.UserContext(), target, con.webhookNetworks)
	secret, err := con.endpoints.Add(c.UserContext(), appOf(c), target, types, act(c))
	return formstate.Outcome{Done: "The endpoint was added.", Warning: warning, Secrets: []string{secret}}, err
}

// chosenTypes returns the event types that are ticked on the form. It refuses a form with none.
func chosenTypes(c *fiber.Ctx) ([]webhook.Type, error) {
	var ticked []webhook.Type
	for _, t := range webhook.Types {
		if web.Field(c, string(t)) != "" {
			ticked = append(ticked, t)
		}
	}
	return webhook.ParseTypes(webhook.SpellTypes(ticked))
}

func (con *Console) webhookEvents(c *fiber.Ctx) (formstate.Outcome, error) {
	types, err := chosenTypes(c)
	if err != nil {
		return formstate.Outcome{}, err
	}
	err = con.endpoints.SetTypes(c.UserContext(), appOf(c), web.Field(c, "endpoint"), web.Field(c, view.EventsSeenField), types, act(c))
	return did("The endpoint gets these events from now on.", err)
}

func (con *Console) webhookRotate(c *fiber.Ctx) (formstate.Outcome, error) {
	target := web.Field(c, "endpoint")
	secret, err := con.endpoints.Rotate(c.UserContext(), appOf(c), target, act(c))
	done := "The endpoint " + target + " has a new secret. Give it to your app within 24 hours, after which the old secret stops signing events."
	return formstate.Outcome{Done: done, Secrets: []string{secret}}, err
}

func (con *Console) webhookMove(c *fiber.Ctx) (formstate.Outcome, error) {
	target := web.Field(c, "url")
	if err := con.endpoints.Move(c.UserContext(), appOf(c), web.Field(c, "endpoint"), target, act(c)); err != nil {
		return formstate.Outcome{}, err
	}
	const done = "The endpoint was moved. Its secret is the same, and any undelivered events are queued for the new URL."
	return formstate.Outcome{Done: done, Warning: webhook.WhyUnreachable(c.UserContext(), target, con.webhookNetworks)}, nil
}

func (con *Console) webhookRemove(c *fiber.Ctx) (formstate.Outcome, error) {
	discard := web.Field(c, "discard") != ""
	return did("Removed.", con.endpoints.Remove(c.UserContext(), appOf(c), web.Field(c, "endpoint"), discard, act(c)))
}

func (con *Console) webhookEnable(c *fiber.Ctx) (formstate.Outcome, error) {
	err := con.endpoints.Enable(c.UserContext(), appOf(c), web.Field(c, "endpoint"), act(c))
	return did("The endpoint is on again. Replay what it missed.", err)
}

func (con *Console) webhookReplay(c *fiber.Ctx) (formstate.Outcome, error) {
	by := keyedAct(c)
	if err := verification.RequireKey(by.Key); err != nil {
		return formstate.Outcome{}, err
	}
	return did("The message is queued again.", con.endpoints.Replay(c.UserContext(), appOf(c), web.IDOrNil(c.Params("id")), by))
}

func (con *Console) webhookReplayMissed(c *fiber.Ctx) (formstate.Outcome, error) {
	by := keyedAct(c)
	if err := verification.RequireKey(by.Key); err != nil {
		return formstate.Outcome{}, err
	}
	err := con.endpoints.ReplayMissed(c.UserContext(), appOf(c), web.Field(c, "endpoint"), by)
	return did("All that the endpoint had not taken is being queued again. New events go first.", err)
}
