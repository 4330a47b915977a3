package admin

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// The filters that each list has.
var (
	receiptFilters = ledgerFilters(choiceOf("state", ledger.Decisions), choiceOf("reason", ledger.Reasons))
	commandFilters = ledgerFilters(choiceOf("state", ledger.CommandStatuses), choiceOf("reason", ledger.Reasons))
	tokenFilters   = ledgerFilters(choiceOf("state", ledger.TokenStates))
	blockFilters   = view.Filters{{Name: "address"}}
	auditFilters   = view.Filters{{Name: "actor"}, choiceOf("action", auditlog.Actions), {Name: "from"}, {Name: "to"}, {Name: "zone"}}

	mailFilters = ledgerFilters(
		choiceOf("state", ledger.MailStates), choiceOf("cause", ledger.Causes), choiceOf("origin", ledger.Origins),
		view.Filter{Name: "tag"}, view.Filter{Name: "relay"}, view.Filter{Name: "domain"},
	)
)

// list is one of the console's filtered lists.
type list[Row any] struct {
	filters view.Filters
	// exportPath is empty if the list has no export.
	exportPath string
	read       func(context.Context, report.Filter) (report.Page[Row], error)
	view       func(view.Frame, view.List, []Row) templ.Component
}

// showList renders one page of a filtered list. If a filter is invalid, the page shows the error, the
// filters as typed, and no rows.
func showList[Row any](con *Console, c *fiber.Ctx, l list[Row]) error {
	typed := typedFilters(c, l.filters)
	if hasDates(typed) && c.Query("zone") == "" {
		// Dates depend on the time zone. Add the zone to the URL, so that a shared link shows everyone the same rows.
		return web.SeeOther(c, pageLink(c, queryOf(typed), c.Query(cursorParameter)))
	}
	shown := view.List{Filters: typed}
	var page report.Page[Row]
	filter, refusal := parseFilters(c, typed)
	if refusal == nil {
		var err error
		if page, err = l.read(c.UserContext(), filter); err != nil {
			return err
		}
		if l.exportPath != "" {
			shown.Export = inApp(c, l.exportPath, queryOf(typed))
		}
	}
	shown.Paging = pagingOf(c, queryOf(typed), page.Older)
	return con.show(c, refusal, func(f view.Frame) templ.Component { return l.view(f, shown, page.Rows) })
}

func (con *Console) receipts(c *fiber.Ctx) error {
	return showList(con, c, list[report.ReceiptRow]{
		filters:    receiptFilters,
		exportPath: "/admin/receipts.csv",
		read:       con.appReports(c).Receipts,
		view:       view.Receipts,
	})
}

func (con *Console) commands(c *fiber.Ctx) error {
	return showList(con, c, list[report.CommandRow]{filters: commandFilters, read: con.appReports(c).Commands, view: view.Commands})
}

func (con *Console) tokens(c *fiber.Ctx) error {
	return showList(con, c, list[report.TokenRow]{filters: tokenFilters, read: con.appReports(c).Tokens, view: view.Tokens})
}

func (con *Console) mails(c *fiber.Ctx) error {
	queue, err := con.reports.QueueParts(c.UserContext())
	if err != nil {
		return err
	}
	now, err := con.reports.Now(c.UserContext())
	if err != nil {
		return err
	}
	page := func(f view.Frame, l view.List, rows []report.MailRow) templ.Component {
		selection := queryOf(l.Filters)
		selection.Set(shownAtParameter, view.FormatMoment(now))
		links := view.BulkLinks{Resend: inApp(c, mailsPath+"/resend", selection), Cancel: inApp(c, mailsPath+"/cancel", selection)}
		return view.Mails(f, l, rows, queue, links)
	}
	return showList(con, c, list[report.MailRow]{filters: mailFilters, read: con.appReports(c).Mails, view: page})
}

func (con *Console) audit(c *fiber.Ctx) error {
	return showList(con, c, list[ledger.AuditEntry]{
		filters:    auditFilters,
		exportPath: "/admin/audit.csv",
		read:       con.reports.AuditLog,
		view:       view.Audit,
	})
}

// choiceOf returns a drop-down filter that offers the given values, after an empty choice that means "any".
func choiceOf[Word ~string](name string, words []Word) view.Filter {
	filter := view.Filter{Name: name, Choices: []string{""}}
	for _, word := range words {
		filter.Choices = append(filter.Choices, string(word))
	}
	return filter
}

// ledgerFilters returns the filters that the console's lists of receipts, commands, tokens and mails share, plus one list's own filters.
func ledgerFilters(own ...view.Filter) view.Filters {
	return slices.Concat(
		view.Filters{{Name: "address"}, choiceOf("purpose", ledger.Purposes)},
		own,
		view.Filters{{Name: "from"}, {Name: "to"}, {Name: "zone"}, {Name: "verification"}},
	)
}

// typedFilters returns a list's filters with their values from the URL's query. The time zone defaults to the operator's.
func typedFilters(c *fiber.Ctx, offered view.Filters) view.Filters {
	return filtersFrom(c, offered, web.Query)
}

// filtersFrom is typedFilters with the values that read finds in the request.
func filtersFrom(c *fiber.Ctx, offered view.Filters, read func(*fiber.Ctx, string) string) view.Filters {
	typed := slices.Clone(offered)
	for i, filter := range typed {
		value := text.Trim(read(c, filter.Name))
		switch {
		case filter.Choices != nil:
			value = strings.ToLower(value)
		case filter.Name == "zone":
			value = cmp.Or(value, zoneOf(c).String())
		}
		typed[i].Value = value
	}
	return typed
}

func hasDates(typed view.Filters) bool { return typed.Value("from") != "" || typed.Value("to") != "" }

// queryOf encodes filters as a URL query. It omits empty filters, and omits the time zone if no date is set.
func queryOf(typed view.Filters) url.Values {
	query := url.Values{}
	for _, filter := range typed {
		if filter.Value != "" {
			query.Set(filter.Name, filter.Value)
		}
	}
	if !hasDates(typed) {
		query.Del("zone")
	}
	return query
}

func parseFilters(c *fiber.Ctx, typed view.Filters) (report.Filter, error) {
	before, err := cursorOf(c)
	if err != nil {
		return report.Filter{}, err
	}
	for _, f := range typed {
		if f.Choices != nil && !slices.Contains(f.Choices, f.Value) {
			return report.Filter{}, problem.New(problem.InvalidField, "This list has no %s %q.", f.Name, text.Line(f.Value))
		}
	}
	filter := report.Filter{
		Size:    pageSize,
		Purpose: ledger.Purpose(typed.Value("purpose")),
		State:   typed.Value("state"),
		Reason:  typed.Value("reason"),
		Cause:   ledger.Cause(typed.Value("cause")),
		Relay:   strings.ToLower(typed.Value("relay")),
		Origin:  ledger.Origin(typed.Value("origin")),
		Tag:     norm.NFC.String(typed.Value("tag")),
		Action:  typed.Value("action"),
		Actor:   strings.ToLower(typed.Value("actor")),
	}
	if filter.Domain, err = parseDomain(typed.Value("domain")); err != nil {
		return report.Filter{}, err
	}
	if email := typed.Value("address"); email != "" {
		parsed, err := address.Parse(email)
		if err != nil {
			return report.Filter{}, problem.New(problem.InvalidEmail, "%v Filters take a whole address; the search box finds near ones.", err)
		}
		filter.Address = parsed.Folded()
	}
	if verification := typed.Value("verification"); verification != "" {
		id, err := web.ID(verification)
		if err != nil {
			return report.Filter{}, err
		}
		filter.Verification = &id
	}
	start, end, err := parsePeriod(typed)
	if err != nil {
		return report.Filter{}, err
	}
	filter.Since, filter.Before = start, before.Until(end)
	return filter, nil
}

// parseDomain returns the domain from "example.com", "@example.com" or a whole address. An empty input gives an empty domain.
func parseDomain(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	parsed, err := address.Parse("anyone@" + typed[strings.LastIndex(typed, "@")+1:])
	if err != nil {
		return "", problem.New(problem.InvalidField, "Give a domain, such as example.com.")
	}
	return parsed.Domain, nil
}

// parsePeriod reads the dates "from" and "to" in the filter's time zone. Both days are included, so
// end is the midnight after "to".
func parsePeriod(typed view.Filters) (start, end time.Time, err error) {
	zone, err := report.ParseZone(typed.Value("zone"))
	if err != nil {
		return start, end, err
	}
	from, fromErr := time.ParseInLocation(time.DateOnly, cmp.Or(typed.Value("from"), "1970-01-01"), zone)
	to, toErr := time.ParseInLocation(time.DateOnly, cmp.Or(typed.Value("to"), "9999-01-01"), zone)
	switch {
	case fromErr != nil || toErr != nil:
		return start, end, problem.New(problem.InvalidField, "Write dates as year-month-day, such as 2026-03-31.")
	case to.Before(from):
		return start, end, problem.New(problem.InvalidField, "The period ends before it begins.")
	}
	return from, to.AddDate(0, 0, 1), nil
}

const (
	pageSize        = 50
	cursorParameter = "before"
)

var errDamagedCursor = problem.New(problem.InvalidField, "The link to this page is damaged. Start from the newest.")

// formatCursor encodes a cursor for a URL, as its time in Unix microseconds, an underscore, and its id in hex.
func formatCursor(cursor report.Cursor) string {
	return fmt.Sprintf("%d_%x", cursor.At.UnixMicro(), cursor.ID[:])
}

// cursorOf returns the position in a list that the request's query asks for.
func cursorOf(c *fiber.Ctx) (report.Cursor, error) {
	return parseCursor(text.Trim(web.Query(c, cursorParameter)))
}

func parseCursor(typed string) (report.Cursor, error) {
	if typed == "" {
		return report.Newest, nil
	}
	timePart, idPart, _ := strings.Cut(typed, "_")
	micros, err := strconv.ParseInt(timePart, 10, 64)
	if err != nil || micros < 0 || micros > report.Newest.At.UnixMicro() {
		return report.Cursor{}, errDamagedCursor
	}
	id, err := hex.DecodeString(idPart)
	if err != nil || len(id) != len(uuid.Nil) {
		return report.Cursor{}, errDamagedCursor
	}
	return report.Cursor{At: time.UnixMicro(micros), ID: uuid.UUID(id)}, nil
}

// pageLink returns a link to a page of the request's list, with this query. An empty cursor means the first page.
func pageLink(c *fiber.Ctx, query url.Values, cursor string) string {
	if cursor != "" {
		query = maps.Clone(query)
		query.Set(cursorParameter, cursor)
	}
	return inApp(c, c.Path(), query)
}

// pagingOf returns the links to the first and the next page of the request's list. Both keep the query.
func pagingOf(c *fiber.Ctx, query url.Values, older *report.Cursor) view.Paging {
	var paging view.Paging
	if c.Query(cursorParameter) != "" {
		paging.Newest = pageLink(c, query, "")
	}
	if older != nil {
		paging.Older = pageLink(c, query, formatCursor(*older))
	}
	return paging
}
