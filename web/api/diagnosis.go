package api

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

type diagnosisJSON struct {
	Cause      report.Finding `json:"cause"`
	Summary    string         `json:"summary"`
	NextStep   string         `json:"next_step"`
	Reply      string         `json:"reply"`
	ConsoleURL string         `json:"console_url"`
}

func (a *API) diagnosis(c *fiber.Ctx) error {
	query := text.Trim(web.Query(c, "q"))
	if query == "" {
		return problem.New(problem.InvalidField, "Give q: an address, a user id or a reference, percent-encoded.")
	}
	zone, err := report.ParseZone(web.Query(c, "zone"))
	if err != nil {
		return err
	}
	inquiry, err := a.reports(c).Inquire(c.UserContext(), query, zone)
	if err != nil {
		return err
	}

	page := view.SearchPath(query)
	act := auditlog.Repeatable{Actor: actor(c), Action: auditlog.Diagnosis, Subject: "no one person"}
	if history := inquiry.History; history != nil {
		page = view.PersonPathAbout(history.User.ID, history.Asked)
		act.Subject = "a person"
		act.User = &history.User.ID
	}
	if err := a.auditLog.Count(c.UserContext(), act); err != nil {
		return err
	}
	told := inquiry.Diagnosis
	return c.JSON(diagnosisJSON{
		Cause:      told.Cause,
		Summary:    told.Summary,
		NextStep:   told.NextStep,
		Reply:      told.Reply,
		ConsoleURL: a.consoleURL + page,
	})
}
