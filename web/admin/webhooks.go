package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
	"counterfoil/internal/webhook"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const webhooksPath = "/admin/webhooks"

func (con *Console) webhooks(c *fiber.Ctx) error { return con.showWebhooks(c, nil) }

func (con *Console) showWebhooks(c *fiber.Ctx, refusal error) error {
	return con.showLog(c, refusal, view.WebhookLog{URL: web.Field(c, "url")})
}

func (con *Console) showLog(c *fiber.Ctx, refusal error, log view.WebhookLog) error {
	before, err := parseCursor(c.Query("before"))
	if err != nil {
		return err
	}
	if log.Endpoints, err = con.endpoints.List(c.UserContext()); err != nil {
		return err
	}
	if log.Backlogs, err = con.reports.WebhookBacklogs(c.UserContext()); err != nil {
		return err
	}
	page, err := con.reports.WebhookMessages(c.UserContext(), report.Filter{Before: before, Size: pageSize})
	if err != nil {
		return err
	}
	log.Messages = page.Rows
	log.Paging = pagingOf(c, webhooksPath, page.Older)
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Webhooks(f, log) })
}

func (con *Console) webhookAdd(c *fiber.Ctx) error {
	url := web.Field(c, "url")
	// The look-up comes first. After Add, a slow one could use up the deadline, and the secret would never be shown.
	warning := webhook.WhyUnreachable(c.UserContext(), url, con.webhookNetworks)
	secret, err := con.endpoints.Add(c.UserContext(), url, repeatableAct(c))
	if err != nil {
		return con.showWebhooks(c, err)
	}
	return con.showLog(c, nil, view.WebhookLog{Secret: secret, Warning: warning})
}

func (con *Console) webhookRemove(c *fiber.Ctx) error {
	err := con.endpoints.Remove(c.UserContext(), web.Field(c, "endpoint"), repeatableAct(c))
	return finish(c, err, webhooksPath, "removed", con.showWebhooks)
}

func (con *Console) webhookEnable(c *fiber.Ctx) error {
	err := con.endpoints.Enable(c.UserContext(), web.Field(c, "endpoint"), repeatableAct(c))
	return finish(c, err, webhooksPath, "enabled", con.showWebhooks)
}

func (con *Console) webhookReplay(c *fiber.Ctx) error {
	by, err := keyedAct(c)
	if err == nil {
		err = con.endpoints.Replay(c.UserContext(), web.IDOrNil(c.Params("id")), by)
	}
	return finish(c, err, webhooksPath, "replayed", con.showWebhooks)
}

func (con *Console) webhookReplayMissed(c *fiber.Ctx) error {
	ctx, cancel := web.WithTimeout(c, bulkWork)
	defer cancel()
	by, err := keyedAct(c)
	if err == nil {
		err = con.endpoints.ReplayMissed(ctx, web.Field(c, "endpoint"), by)
	}
	return finish(c, err, webhooksPath, "replayed_all", con.showWebhooks)
}

// keyedAct is for a button that asks for no reason, and must act once however often it is pressed.
func keyedAct(c *fiber.Ctx) (audit.Act, error) {
	by := repeatableAct(c)
	by.Key = web.Field(c, "request_key")
	return by, verification.RequireKey(by.Key)
}
