package admin

// This file has the pages of the bulk actions: the confirmation of a resend or a cancel, and the progress of a task.

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/bulk"
	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/task"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	mailsPath = "/admin/mails"
	// shownAtParameter holds the moment at which the operator saw the list of mails. A bulk action takes no later mail.
	shownAtParameter = "shown_at"
	// confirmedParameter holds the number of verifications that the confirmation showed.
	confirmedParameter = "confirmed"
	// firstSteps is for how long a form begins steps of its own task, so that a small task is finished when its page opens.
	firstSteps = time.Second
)

// parseMoment decodes what view.FormatMoment wrote.
func parseMoment(field string) (time.Time, error) {
	micros, err := strconv.ParseUint(field, 10, 55)
	if err != nil || micros == 0 {
		return time.Time{}, problem.New(problem.InvalidField, "The link or the form was damaged, so nothing was done. Start again from the list.")
	}
	return time.UnixMicro(int64(micros)), nil
}

// selectionOf reads the mails that a bulk action is about, from the link to its confirmation or from that page's form.
func (con *Console) selectionOf(c *fiber.Ctx, typed view.Filters) (selection bulk.Selection, err error) {
	selection.App = switchOf(c).App
	if selection.Filter, err = parseFilters(c, typed); err != nil {
		return selection, err
	}
	if selection.ShownAt, err = con.reports.Now(c.UserContext()); err != nil {
		return selection, err
	}
	// A link without the moment means now. A form always has the moment, and no moment may lie in the future.
	if field := web.Field(c, shownAtParameter); field != "" || c.Method() == fiber.MethodPost {
		shownAt, err := parseMoment(field)
		if err != nil {
			return selection, err
		}
		if shownAt.Before(selection.ShownAt) {
			selection.ShownAt = shownAt
		}
	}
	return selection, nil
}

// bulkConfirm returns the page that says how many mails an action would take, and asks for a reason.
func (con *Console) bulkConfirm(kind task.Kind) fiber.Handler {
	return func(c *fiber.Ctx) error {
		typed := typedFilters(c, mailFilters)
		selection, err := con.selectionOf(c, typed)
		if err != nil {
			return err
		}
		ctx, cancel := web.WhileConnected(c, slowWork)
		defer cancel()
		counts, err := con.bulk.Count(ctx, selection)
		if err != nil {
			return err
		}
		confirmation := view.BulkConfirmation{
			Kind:    kind,
			Filters: typed,
			ShownAt: selection.ShownAt,
			Purpose: selection.Filter.Purpose,
			Fields:  queryOf(typed),
			List:    inApp(c, mailsPath, queryOf(typed)),
		}
		confirmation.Fields.Set(shownAtParameter, view.FormatMoment(selection.ShownAt))
		for _, purpose := range ledger.Purposes {
			if counts[purpose].Mails == 0 {
				continue
			}
			// If the list showed all purposes, the page begins with the first that has any mail.
			confirmation.Purpose = cmp.Or(confirmation.Purpose, purpose)
			query := maps.Clone(confirmation.Fields)
			query.Set("purpose", string(purpose))
			choice := view.BulkChoice{Purpose: purpose, Mails: counts[purpose].Mails, Link: inApp(c, c.Path(), query)}
			confirmation.Choices = append(confirmation.Choices, choice)
		}
		confirmation.Count = counts[confirmation.Purpose]
		confirmation.Fields.Set("purpose", string(confirmation.Purpose))
		confirmation.Fields.Set(confirmedParameter, strconv.Itoa(confirmation.Count.Verifications))
		return con.show(c, nil, func(f view.Frame) templ.Component { return view.BulkConfirm(f, confirmation) })
	}
}

func (con *Console) bulkStart(kind task.Kind) action {
	return func(c *fiber.Ctx) (formstate.Outcome, error) {
		selection, err := con.selectionOf(c, filtersFrom(c, mailFilters, web.Field))
		if err != nil {
			return formstate.Outcome{}, err
		}
		// The number only explains the result, so a form without it is still good.
		if confirmed, err := strconv.ParseInt(web.Field(c, confirmedParameter), 10, 32); err == nil {
			selection.Confirmed = int(confirmed)
		}
		ctx, cancel := web.WithTimeout(c, slowWork)
		defer cancel()
		id, err := con.bulk.StartOnMails(ctx, kind, selection, keyedAct(c))
		if err != nil {
			return formstate.Outcome{}, err
		}
		return con.beginTask(c, id), nil
	}
}

// beginTask runs the first steps of a task that a form has stored, and returns the outcome that leads to the task's page.
// An error is only logged, because the task's job goes on from wherever the steps stopped.
func (con *Console) beginTask(c *fiber.Ctx, id uuid.UUID) formstate.Outcome {
	began := time.Now()
	t, err := con.bulk.Run(c.UserContext(), id, func(task.Task) bool { return time.Since(began) < firstSteps })
	if err != nil && !errors.Is(err, c.UserContext().Err()) {
		slog.WarnContext(c.UserContext(), "a task is left to its job", "task_id", id, "error", err)
	}
	outcome := formstate.Outcome{Done: "Started. The work goes on if you leave this page.", Page: inApp(c, view.TaskPath(id), nil)}
	if t.IsFinished() {
		outcome.Done = "Done."
	}
	return outcome
}

func (con *Console) tasks(c *fiber.Ctx) error {
	newest, err := con.bulk.Newest(c.UserContext(), pageSize)
	if err != nil {
		return err
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Tasks(f, newest) })
}

// taskShow shows a task's progress, and a page of the people who were skipped for one reason.
func (con *Console) taskShow(c *fiber.Ctx) error {
	t, err := con.bulk.Get(c.UserContext(), web.IDOrNil(c.Params("id")))
	if err != nil {
		return err
	}
	shown := view.TaskPage{Task: t, Skip: view.ChosenSkip(t, web.Query(c, "skipped"))}
	if shown.Grounds, err = con.bulk.GroundsOf(c.UserContext(), t); err != nil {
		return err
	}
	before, err := cursorOf(c)
	if err != nil {
		return err
	}
	people, err := con.bulk.People(c.UserContext(), t.ID, shown.Skip, before, pageSize)
	if err != nil {
		return err
	}
	shown.People = people.Rows
	shown.Paging = pagingOf(c, url.Values{"skipped": {shown.Skip}}, people.Older)
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Task(f, shown) })
}
