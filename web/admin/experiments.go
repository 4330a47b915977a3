package admin

// An experiment is proposed on the settings form, and read and ended on a page of its own.

import (
	"fmt"
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/experiment"
	"counterfoil/internal/formstate"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	experimentsPath  = "/admin/settings/experiments"
	experimentsShown = 10
)

func (d draft) proposal(typed url.Values) experiment.Proposal {
	return experiment.Proposal{
		Values:       d.edits,
		Base:         d.base.Version,
		Share:        typed.Get("share"),
		Difference:   typed.Get("difference"),
		TimeToVerify: typed.Get("time_to_verify"),
		Shown:        typed.Get("shown"),
	}
}

// proposalForm is nil unless the form that was sent is about an experiment.
func (con *Console) proposalForm(c *fiber.Ctx, d draft, typed url.Values) (*view.ProposalForm, error) {
	if typed.Get("do") != "plan" && !typed.Has("share") {
		return nil, nil
	}
	form := &view.ProposalForm{Proposal: d.proposal(typed)}
	form.Base = 0 // the page shows the edits on top of the newest version
	plan, err := con.experiments.Plan(c.UserContext(), appOf(c), form.Proposal)
	if web.IsRefusal(err) {
		return form, nil // the outcome says why
	}
	form.Plan = &plan
	return form, err
}

func (con *Console) experimentStart(c *fiber.Ctx, d draft) (formstate.Outcome, error) {
	by := auditlog.Act{Actor: operatorOf(c).Email, Reason: text.Trim(web.Field(c, "note"))}
	id, plan, err := con.experiments.Start(c.UserContext(), appOf(c), d.proposal(web.Fields(c)), by)
	return formstate.Outcome{Done: fmt.Sprintf("Experiment %d was started. %s", id, plan.Words()), Page: inApp(c, experimentsPath, nil)}, err
}

func (con *Console) experimentsShow(c *fiber.Ctx) error {
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	latest, err := con.experiments.Latest(c.UserContext(), appOf(c), experimentsShown)
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Experiments(f, current.Version, latest) })
}

func (con *Console) experimentStop(c *fiber.Ctx) (formstate.Outcome, error) {
	id, keep := parseNumber(web.Field(c, "experiment")), web.Field(c, "keep") != ""
	return did(experiment.StopWords(id, keep), con.experiments.Stop(c.UserContext(), appOf(c), id, keep, act(c)))
}
