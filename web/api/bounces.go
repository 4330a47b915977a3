package api

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/problem"
	"counterfoil/web"
)

func (a *API) bounceReport(c *fiber.Ctx) error {
	events, err := bounce.ParseReport(c.BodyRaw())
	if err != nil {
		return err
	}
	return a.store(c, "report", events, fiber.StatusAccepted)
}

func (a *API) requireProvider(c *fiber.Ctx) error {
	if _, configured := a.providers[c.Params("provider")]; !configured {
		return problem.New(problem.NotFound, "No such provider is set up. Each needs its variable: see docs/guides/providers.md.")
	}
	return c.Next()
}

func (a *API) providerEvents(c *fiber.Ctx) error {
	name := c.Params("provider")
	events, err := a.providers[name].Events(c.UserContext(), c.GetReqHeaders(), c.Request().Body())
	if err != nil {
		return err
	}
	// Mailgun and Postmark document only status 200 as success, so they don't get 202.
	if name == "mailgun" || name == "postmark" {
		return a.store(c, name, events, fiber.StatusOK)
	}
	return a.store(c, name, events, fiber.StatusAccepted)
}

// store records the delivery events, and answers with how many matched a mail. It answers only after every event is
// committed, so that after any failure the sender posts the events again.
func (a *API) store(c *fiber.Ctx, source string, events []bounce.Event, status int) error {
	var answer struct {
		Matched int `json:"matched"`
	}
	for set := range slices.Chunk(events, delivery.MaxReports) {
		// Each set gets its own deadline, since one request may carry thousands of events.
		ctx, cancel := web.WithTimeout(c, web.Deadline)
		matched, err := a.recorder.RecordReports(ctx, source, set...)
		cancel()
		if err != nil {
			return err
		}
		answer.Matched += matched
	}
	return c.Status(status).JSON(answer)
}
