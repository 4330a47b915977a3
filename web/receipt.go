package web

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/verification"
)

// SendReceipt answers with the stored bytes, so that a replay can't differ from the first answer.
func SendReceipt(c *fiber.Ctx, status int, answer verification.Answer) error {
	MarkReplay(c, answer.Replayed)
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.Status(status).Send(answer.Body)
}

// MarkReplay tells the client when it gets an earlier answer.
func MarkReplay(c *fiber.Ctx, replayed bool) {
	if replayed {
		c.Set("Idempotent-Replayed", "true")
	}
}
