package admin

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// choiceOf is a drop-down of stored words, after the empty one that means any.
func choiceOf[Word ~string](name string, words []Word) view.Filter {
	filter := view.Filter{Name: name, Choices: []string{""}}
	for _, word := range words {
		filter.Choices = append(filter.Choices, string(word))
	}
	return filter
}

// ledgerFilters puts a list's own filters among those that all lists of the ledger have.
func ledgerFilters(own ...view.Filter) view.Filters {
	return slices.Concat(view.Filters{{Name: "address"}}, own, view.Filters{{Name: "from"}, {Name: "to"}, {Name: "zone"}, {Name: "verification"}})
}

// typedFilters fills a list's filters from the query. Without a zone there, it takes the reader's.
func typedFilters(c *fiber.Ctx, offered view.Filters) view.Filters {
	typed := slices.Clone(offered)
	for i, filter := range typed {
		value := text.Trim(web.Query(c, filter.Name))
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

// queryOf leaves out the filters that choose nothing.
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
	before, err := parseCursor(text.Trim(web.Query(c, "before")))
	if err != nil {
		return report.Filter{}, err
	}
	for _, f := range typed {
		if f.Choices != nil && !slices.Contains(f.Choices, f.Value) {
			return report.Filter{}, problem.New(problem.InvalidField, "This list has no %s %q.", f.Name, text.Line(f.Value))
		}
	}
	filter := report.Filter{
		Before: before,
		Size:   pageSize,
		State:  typed.Value("state"),
		Reason: typed.Value("reason"),
		Cause:  ledger.Cause(typed.Value("cause")),
		Relay:  strings.ToLower(typed.Value("relay")),
		Action: typed.Value("action"),
		Actor:  strings.ToLower(typed.Value("actor")),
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
	filter.Since = start
	if end.Before(before.At) {
		filter.Before = report.Cursor{At: end}
	}
	return filter, nil
}

// parseDomain also takes one with an @ before it, and a whole address.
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

// parsePeriod takes whole days in the filter's zone, both included. So end is the midnight after the last.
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
