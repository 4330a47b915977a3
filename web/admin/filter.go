package admin

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const pageSize = 50

// cursor is the last row of a page. The next page has the rows before it.
type cursor struct {
	at time.Time
	id uuid.UUID
}

var beforeAll = cursor{at: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

func (k cursor) String() string { return fmt.Sprintf("%d_%x", k.at.UnixMicro(), k.id[:]) }

func parseCursor(typed string) (cursor, error) {
	if typed == "" {
		return beforeAll, nil
	}
	micros, digits, _ := strings.Cut(typed, "_")
	at, timeErr := strconv.ParseInt(micros, 10, 64)
	id, idErr := hex.DecodeString(digits)
	if timeErr != nil || idErr != nil || len(id) != len(uuid.Nil) || at < 0 || at > beforeAll.at.UnixMicro() {
		return cursor{}, problem.New(problem.InvalidField, "The link to this page is damaged. Start from the newest.")
	}
	return cursor{time.UnixMicro(at), uuid.UUID(id)}, nil
}

// filter is a list's query, parsed.
type filter struct {
	typed        view.Filters
	address      string
	verification *uuid.UUID
	since        time.Time
	before       cursor
}

// readFilter always returns what was typed, so that a refusal loses nothing.
func readFilter(c *fiber.Ctx, states, reasons []string) (f filter, err error) {
	field := func(name string) string { return text.Trim(web.Query(c, name)) }
	f.typed = view.Filters{
		State: strings.ToLower(field("state")), Reason: strings.ToLower(field("reason")), Address: field("address"),
		From: field("from"), To: field("to"), Verification: field("verification"), States: states, Reasons: reasons,
	}
	if f.before, err = parseCursor(field("before")); err != nil {
		return f, err
	}
	if err := errors.Join(checkChoice("state", f.typed.State, states), checkChoice("reason", f.typed.Reason, reasons)); err != nil {
		return f, err
	}
	if f.typed.Address != "" {
		parsed, err := address.Parse(f.typed.Address)
		if err != nil {
			return f, problem.New(problem.InvalidEmail, "%v Filters take a whole address; the search box finds near ones.", err)
		}
		f.address = parsed.Folded()
	}
	if f.typed.Verification != "" {
		id, err := web.ID(f.typed.Verification)
		if f.verification = &id; err != nil {
			return f, err
		}
	}
	err = f.readDates(zoneOf(c))
	return f, err
}

// readDates takes whole days in the reader's zone, both ends included.
func (f *filter) readDates(zone *time.Location) error {
	from, fromErr := time.ParseInLocation(time.DateOnly, cmp.Or(f.typed.From, "1970-01-01"), zone)
	to, toErr := time.ParseInLocation(time.DateOnly, cmp.Or(f.typed.To, "9999-01-01"), zone)
	switch {
	case fromErr != nil || toErr != nil:
		return problem.New(problem.InvalidField, "Write dates as year-month-day, such as 2026-03-31.")
	case to.Before(from):
		return problem.New(problem.InvalidField, "The period ends before it begins.")
	}
	if end := to.AddDate(0, 0, 1); end.Before(f.before.at) {
		f.before = cursor{at: end}
	}
	f.since = from
	return nil
}

func checkChoice(name, value string, choices []string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return problem.New(problem.InvalidField, "This list has no %s %q.", name, text.Line(value))
}

// choices lists states for a select, after the empty one that means any.
func choices[State ~string](states []State) []string {
	list := []string{""}
	for _, state := range states {
		list = append(list, string(state))
	}
	return list
}

// chosen is a filter's state, or nil for any.
func chosen[State ~string](value string) *State {
	if value == "" {
		return nil
	}
	return new(State(value))
}

// linkWith is a path with this request's filters, and a cursor if one is given.
func linkWith(c *fiber.Ctx, path, before string) string {
	query := url.Values{}
	for _, name := range []string{"state", "reason", "address", "from", "to", "verification"} {
		if value := c.Query(name); value != "" {
			query.Set(name, value)
		}
	}
	if before != "" {
		query.Set("before", before)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// page cuts off the extra row that a query fetched to learn whether more follow.
func page[Row any](c *fiber.Ctx, path string, rows []Row, cursorOf func(Row) cursor) ([]Row, view.Paging) {
	var paging view.Paging
	if c.Query("before") != "" {
		paging.Newest = linkWith(c, path, "")
	}
	if len(rows) > pageSize {
		rows = rows[:pageSize]
		paging.Older = linkWith(c, path, cursorOf(rows[pageSize-1]).String())
	}
	return rows, paging
}
