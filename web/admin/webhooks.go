package admin

import (
	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/verification"
	"counterfoil/queries"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const webhooksPath = "/admin/webhooks"

func (con *Console) webhooks(c *fiber.Ctx) error { return con.showWebhooks(c, nil) }

func (con *Console) showWebhooks(c *fiber.Ctx, refusal error) error {
	return con.showLog(c, refusal, view.WebhookLog{URL: web.Field(c, "url")})
}

func (con *Console) showLog(c *fiber.Ctx, refusal error, log view.WebhookLog) error {
	ctx, db := c.UserContext(), con.Service.DB
	before, err := parseCursor(c.Query("before"))
	if err != nil {
		return err
	}
	if log.Endpoints, err = db.EndpointsList(ctx); err != nil {
		return err
	}
	messages, err := db.Reports.WebhooksPage(ctx, queries.WebhooksPageParams{BeforeTime: before.at, BeforeID: before.id, Most: pageSize + 1})
	if err != nil {
		return err
	}
	log.Messages, log.Paging = page(c, webhooksPath, messages, func(r queries.WebhooksPageRow) cursor {
		return cursor{r.WebhookMessage.CreatedAt, r.WebhookMessage.ID}
	})
	var ids []uuid.UUID
	for _, row := range log.Messages {
		ids = append(ids, row.WebhookMessage.ID)
	}
	attempts, err := db.Reports.WebhookAttemptsOf(ctx, ids)
	if err != nil {
		return err
	}
	log.Attempts = map[uuid.UUID][]queries.WebhookAttempt{}
	for _, attempt := range attempts {
		log.Attempts[attempt.MessageID] = append(log.Attempts[attempt.MessageID], attempt)
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Webhooks(f, log) })
}

func (con *Console) webhookAdd(c *fiber.Ctx) error {
	secret, err := con.Endpoints.Add(c.UserContext(), web.Field(c, "url"), unkeyed(c))
	if err != nil {
		return con.showWebhooks(c, err)
	}
	return con.showLog(c, nil, view.WebhookLog{Secret: secret})
}

func (con *Console) webhookRemove(c *fiber.Ctx) error {
	return finish(c, con.Endpoints.Remove(c.UserContext(), web.Field(c, "endpoint"), unkeyed(c)), webhooksPath, "removed", con.showWebhooks)
}

func (con *Console) webhookEnable(c *fiber.Ctx) error {
	return finish(c, con.Endpoints.Enable(c.UserContext(), web.Field(c, "endpoint"), unkeyed(c)), webhooksPath, "enabled", con.showWebhooks)
}

func (con *Console) webhookReplay(c *fiber.Ctx) error {
	id := web.IDOrNil(c.Params("id"))
	by := unkeyed(c)
	by.Key = web.Field(c, "request_key")
	err := verification.RequireKey(by.Key)
	if err == nil {
		err = con.Endpoints.Replay(c.UserContext(), id, by)
	}
	return finish(c, err, webhooksPath, "replayed", con.showWebhooks)
}
