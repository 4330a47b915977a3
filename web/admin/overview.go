package admin

import (
	"encoding/csv"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	view "counterfoil/views/admin"
)

func (con *Console) readCounts(c *fiber.Ctx) (analytics.DailyCounts, error) {
	days := c.QueryInt("days")
	if !slices.Contains(view.Periods, days) {
		days = 14
	}
	return con.analytics.DailyCounts(c.UserContext(), appOf(c), days)
}

func (con *Console) overview(c *fiber.Ctx) error {
	counts, err := con.readCounts(c)
	if err != nil {
		return err
	}
	cooldowns, err := con.appReports(c).FirstCooldownsSince(c.UserContext(), counts.Days[0])
	if err != nil {
		return err
	}
	charts := chartsOf(counts, cooldowns)
	if charts.Conversions, err = con.conversionsOf(c, counts); err != nil {
		return err
	}
	current, err := con.currentSettings(c)
	if err != nil {
		return err
	}
	charts.SignupIsClosed = !current.PublicSignup
	latest, err := con.experiments.Latest(c.UserContext(), appOf(c), 1)
	if err != nil {
		return err
	}
	if len(latest) > 0 && (latest[0].IsRunning() || latest[0].EndedAt.After(counts.Days[0])) {
		charts.Experiment = &latest[0]
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Overview(f, charts) })
}

// countsExport needs no audit row, as the counts name nobody.
func (con *Console) countsExport(c *fiber.Ctx) error {
	counts, err := con.readCounts(c)
	if err != nil {
		return err
	}
	records := [][]string{{"day", "metric", "label", "total"}}
	for _, count := range counts.All() {
		records = append(records, []string{count.Day.Format(time.DateOnly), string(count.Metric), textCell(count.Label), strconv.Itoa(count.Total)})
	}
	c.Attachment("counts.csv")
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return csv.NewWriter(c).WriteAll(records)
}
