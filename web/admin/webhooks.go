package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/report"
	"counterfoil/internal/verification"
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
	page, err := con.reports.WebhookMessages(c.UserContext(), report.Filter{Before: before, Size: pageSize})
	if err != nil {
		return err
	}
	log.Messages = page.Rows
	log.Paging = pagingOf(c, webhooksPath, page.Older)
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Webhooks(f, log) })
}

func (con *Console) webhookAdd(c *fiber.Ctx) error {
	secret, err := con.endpoints.Add(c.UserContext(), web.Field(c, "url"), repeatableAct(c))
	if err != nil {
		return con.showWebhooks(c, err)
	}
	return con.showLog(c, nil, view.WebhookLog{Secret: secret})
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
	id := web.IDOrNil(c.Params("id"))
	by := repeatableAct(c)
	by.Key = web.Field(c, "request_key")
	if err := verification.RequireKey(by.Key); err != nil {
		return con.showWebhooks(c, err)
	}
	err := con.endpoints.Replay(c.UserContext(), id, by)
	return finish(c, err, webhooksPath, "replayed", con.showWebhooks)
}
