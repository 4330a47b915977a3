package api

import (
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	"counterfoil/internal/verification"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

func userIDInPath(c *fiber.Ctx) (string, error) {
	id, err := url.PathUnescape(c.Params("user_id"))
	if err != nil {
		return "", problem.New(problem.InvalidUserID, "Percent-encode the user_id in the path.")
	}
	return id, verification.CheckUserID(id)
}

func (a *API) userShow(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	user, err := a.service(c).UserStatus(c.UserContext(), id)
	if err != nil {
		return err
	}
	return c.JSON(struct {
		UserID        string         `json:"user_id"`
		VerifiedEmail *string        `json:"verified_email"`
		VerifiedAt    *time.Time     `json:"verified_at"`
		Method        *ledger.Method `json:"method"`
		PendingEmail  *string        `json:"pending_email"`
	}{user.ExternalID, user.VerifiedEmail, user.VerifiedAt, user.Method, user.PendingEmail})
}

func (a *API) userExport(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	export, err := a.reports(c).ExportOf(c.UserContext(), id)
	if err != nil {
		return err
	}
	return web.SendPerson(c, a.allReports, a.auditLog, actor(c), export)
}

func (a *API) userErase(c *fiber.Ctx) error {
	id, err := userIDInPath(c)
	if err != nil {
		return err
	}
	if err := a.service(c).Erase(c.UserContext(), id, &auditlog.Act{Actor: actor(c)}); err != nil {
		return err
	}
	c.Status(fiber.StatusNoContent)
	return nil
}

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
	purpose, err := web.Choice(c, "purpose", ledger.Purposes)
	if err != nil {
		return err
	}
	inquiry, err := a.reports(c).Inquire(c.UserContext(), query, purpose, zone)
	if err != nil {
		return err
	}

	page := view.SearchPath(query, purpose)
	act := auditlog.Repeatable{Actor: actor(c), Action: auditlog.Diagnosis, Subject: "no one person"}
	if history := inquiry.History; history != nil {
		page = view.PersonPathAbout(history.User.ID, history.Asked, history.Purpose)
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
