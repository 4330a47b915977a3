package admin

import (
	"encoding/hex"
	"errors"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/bulk"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const blocksPath = "/admin/blocks"

func (con *Console) blocks(c *fiber.Ctx) error {
	now, err := con.reports.Now(c.UserContext())
	if err != nil {
		return err
	}
	page := func(f view.Frame, l view.List, rows []report.BlockRow) templ.Component {
		return view.Blocks(f, l, rows, now)
	}
	return showList(con, c, list[report.BlockRow]{filters: blockFilters, read: con.reports.Blocks, view: page})
}

func (con *Console) blockAdd(c *fiber.Ctx) (formstate.Outcome, error) {
	err := con.services.Block(c.UserContext(), web.Field(c, "email"), keyedAct(c))
	return did("The address is blocked until someone lifts the block.", err)
}

// blocksLift lifts the blocks that bounces caused in a recent period. The period ends when the form's page was
// rendered, so posting an old form from the browser's history can't lift newer blocks.
func (con *Console) blocksLift(c *fiber.Ctx) (formstate.Outcome, error) {
	period, err := settings.ParseDuration(web.Field(c, "period"))
	if err != nil {
		return formstate.Outcome{}, problem.New(problem.InvalidField, "Nothing was lifted: %v.", err)
	}
	until, err := parseMoment(web.Field(c, "until"))
	if err != nil {
		return formstate.Outcome{}, err
	}
	id, err := con.bulk.StartLift(c.UserContext(), bulk.Blocks{Period: period, Until: until, Resend: web.Field(c, "resend") != ""}, keyedAct(c))
	if errors.Is(err, bulk.ErrNothingToDo) {
		return formstate.Outcome{
			Warning: "No block after a bounce is left from that period.",
			SeeAlso: formstate.Link{Text: "See whether a colleague has lifted them", Path: view.TasksPath},
		}, nil
	}
	if err != nil {
		return formstate.Outcome{}, err
	}
	return con.beginTask(c, id), nil
}

func (con *Console) unblock(c *fiber.Ctx) (formstate.Outcome, error) {
	hash, err := hex.DecodeString(c.Params("hash"))
	if err != nil {
		return formstate.Outcome{}, problem.New(problem.NotFound, "There is no such block.")
	}
	seen, err := parseMoment(web.Field(c, "blocked_at"))
	if err != nil {
		return formstate.Outcome{}, err
	}
	// Only the form on a person's page sends a verification's id. The form in the list of blocks sends none.
	var askedFor *uuid.UUID
	if id := web.IDOrNil(web.Field(c, "verification")); id != uuid.Nil {
		askedFor = &id
	}
	return did("The address is no longer blocked.", con.services.Unblock(c.UserContext(), hash, seen, askedFor, keyedAct(c)))
}
