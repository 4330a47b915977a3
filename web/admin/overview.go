package admin

import (
	"cmp"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
	view "counterfoil/views/admin"
)

func (con *Console) readCounts(c *fiber.Ctx) (analytics.DailyCounts, error) {
	days := c.QueryInt("days")
	if !slices.Contains(view.Periods, days) {
		days = 14
	}
	return con.analytics.DailyCounts(c.UserContext(), appOf(c), days)
}

// countedPurpose returns the purpose whose counts a request asks for, which is verify unless it names another.
func countedPurpose(c *fiber.Ctx) (ledger.Purpose, error) {
	i := slices.Index(ledger.Purposes, ledger.Purpose(c.Query("purpose", string(ledger.PurposeVerify))))
	if i < 0 {
		return "", problem.New(problem.NotFound, "There is no such purpose.")
	}
	return ledger.Purposes[i], nil
}

func (con *Console) overview(c *fiber.Ctx) error {
	purpose, err := countedPurpose(c)
	if err != nil {
		return err
	}
	all, err := con.readCounts(c)
	if err != nil {
		return err
	}
	counts := all.Of(purpose)
	cooldowns, err := con.appReports(c).FirstCooldownsSince(c.UserContext(), counts.Days[0])
	if err != nil {
		return err
	}
	charts := chartsOf(purpose, counts, cooldowns)
	charts.ByPurpose = purposeRowsOf(all)
	if charts.EndpointsOff, err = con.countEndpointsOff(c); err != nil {
		return err
	}
	if purpose.IsSingleUse() {
		return con.show(c, nil, func(f view.Frame) templ.Component { return view.SingleUseOverview(f, charts) })
	}
	if charts.Conversions, err = con.conversionsOf(c, counts); err != nil {
		return err
	}
	if charts.Settings, err = con.currentSettings(c); err != nil {
		return err
	}
	latest, err := con.experiments.Latest(c.UserContext(), appOf(c), 1)
	if err != nil {
		return err
	}
	if len(latest) > 0 && (latest[0].IsRunning() || latest[0].EndedAt.After(counts.Days[0])) {
		charts.Experiment = &latest[0]
	}
	return con.show(c, nil, func(f view.Frame) templ.Component { return view.Overview(f, charts) })
}

func (con *Console) countEndpointsOff(c *fiber.Ctx) (off int, err error) {
	endpoints, err := con.endpoints.List(c.UserContext(), appOf(c))
	for _, endpoint := range endpoints {
		if endpoint.Off {
			off++
		}
	}
	return off, err
}

// countsExport downloads the daily counts of one purpose as CSV, or of all with purpose=any. It writes no audit entry, because the
// counts identify nobody.
func (con *Console) countsExport(c *fiber.Ctx) error {
	counts, err := con.readCounts(c)
	if err != nil {
		return err
	}
	if c.Query("purpose") != "any" {
		purpose, err := countedPurpose(c)
		if err != nil {
			return err
		}
		counts = counts.Of(purpose)
	}
	records := [][]string{{"day", "metric", "label", "total", "purpose"}}
	for _, count := range counts.All() {
		records = append(records, []string{
			count.Day.Format(time.DateOnly), string(count.Metric), textCell(count.Label), strconv.Itoa(count.Total), string(count.Purpose),
		})
	}
	c.Attachment("counts.csv")
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return csv.NewWriter(c).WriteAll(records)
}

func chartsOf(purpose ledger.Purpose, counts analytics.DailyCounts, cooldowns []time.Duration) view.Charts {
	funnel := counts.Totals(analytics.Funnel)
	methods := counts.Totals(analytics.Methods)
	reminders := counts.Totals(analytics.Reminders)
	started := funnel[analytics.Started]
	charts := view.Charts{
		Purpose: purpose,
		Days:    len(counts.Days),
		Funnel: []view.Bar{
			barOf("Started", started, started),
			barOf("Mail accepted", funnel[analytics.Accepted], started),
			barOf("Verified", funnel[analytics.Verified], started),
		},
		Decisions:    daily(purpose, counts),
		DropOffs:     dropOffsOf(counts),
		DetailSince:  counts.DetailSince,
		WonBack:      stats.Share{Part: reminders[analytics.WonBack], Whole: reminders[analytics.Reminded]},
		TimeToVerify: histogram(counts, analytics.TimeToVerify),
		TimeToResend: histogram(counts, analytics.TimeToResend),
	}
	for _, method := range ledger.Methods {
		if method != ledger.MethodManual || !purpose.IsSingleUse() {
			charts.Methods = append(charts.Methods, barOf(string(method), methods[string(method)], sum(methods)))
		}
	}
	markCooldown(&charts, cooldowns)
	return charts
}

func barOf(label string, part, whole int) view.Bar {
	return view.Bar{Label: label, Share: stats.Share{Part: part, Whole: whole}}
}

// purposeRowsOf returns the period's totals for each purpose.
func purposeRowsOf(all analytics.DailyCounts) (rows []view.PurposeRow) {
	for _, purpose := range ledger.Purposes {
		counts := all.Of(purpose)
		decisions, deliveries := counts.Totals(analytics.Decisions), counts.Totals(analytics.Deliveries)
		rows = append(rows, view.PurposeRow{
			Purpose:    purpose,
			Asked:      sum(decisions),
			Suppressed: sum(decisions) - decisions[string(ledger.DecisionSent)],
			Mailed:     counts.Totals(analytics.Mails)[analytics.Accepted],
			Delivered:  deliveries[analytics.Delivered],
			Bounced:    deliveries[analytics.Bounced],
			Completed:  sum(counts.Totals(analytics.Methods)),
		})
	}
	return rows
}

// markCooldown marks the current minimum wait between mails, cooldowns[0], on the chart of time to first resend. It lists the
// other values as earlier cooldowns, since they applied to some of the period's requests.
func markCooldown(charts *view.Charts, cooldowns []time.Duration) {
	for _, earlier := range cooldowns[1:] {
		charts.EarlierCooldowns = append(charts.EarlierCooldowns, settings.FormatDuration(earlier))
	}
	label := "cooldown "
	if len(charts.EarlierCooldowns) > 0 {
		label = "cooldown now "
	}
	charts.TimeToResend.Marker = label + settings.FormatDuration(cooldowns[0])
	charts.TimeToResend.MarkerAt = bucketPosition(cooldowns[0])
}

func sum(totals map[string]int) (all int) {
	for total := range maps.Values(totals) {
		all += total
	}
	return all
}

func daily(purpose ledger.Purpose, counts analytics.DailyCounts) (chart view.Columns) {
	// Label at most four columns on the axis. They must be even columns, because a narrow screen hides the labels of odd ones.
	step := (len(counts.Days)/8 + 1) * 2
	for i, day := range counts.Days {
		chart.Labels = append(chart.Labels, day.Format("2 Jan"))
		chart.Ticks = append(chart.Ticks, "")
		if i%step == 0 {
			chart.Ticks[i] = chart.Labels[i]
		}
	}
	// The series is named "mail queued" and not "sent", because the mail may still be in the queue.
	queued := view.Series{Name: "mail queued", Values: counts.Daily(analytics.Decisions, string(ledger.DecisionSent))}
	chart.Series = append(chart.Series, queued)
	reasons := []string{"cooldown", "mailbox_limit", "client_limit", "blocked"}
	if !purpose.IsSingleUse() {
		reasons = append(reasons, "already_verified")
	}
	for _, label := range reasons {
		chart.Series = append(chart.Series, view.Series{Name: view.Spell(label), Values: counts.Daily(analytics.Decisions, label)})
	}
	return chart
}

func histogram(counts analytics.DailyCounts, metric analytics.Metric) (chart view.Columns) {
	totals := counts.Totals(metric)
	people := view.Series{Name: "People"}
	for _, seconds := range analytics.Buckets {
		chart.Ticks = append(chart.Ticks, settings.FormatDuration(time.Duration(seconds)*time.Second))
		people.Values = append(people.Values, totals[strconv.Itoa(seconds)])
	}
	chart.Series = []view.Series{people}
	for i, tick := range chart.Ticks[1:] {
		chart.Labels = append(chart.Labels, chart.Ticks[i]+" to "+tick)
	}
	chart.Labels = append(chart.Labels, chart.Ticks[len(chart.Ticks)-1]+" or more")
	return chart
}

// bucketPosition returns a duration's position on a histogram's axis, in columns from the left. The buckets differ in
// length, so it interpolates within the bucket that contains the duration.
func bucketPosition(d time.Duration) float64 {
	for i, end := range analytics.Buckets[1:] {
		if start := analytics.Buckets[i]; d.Seconds() < float64(end) {
			return float64(i) + (d.Seconds()-float64(start))/float64(end-start)
		}
	}
	return float64(len(analytics.Buckets) - 1)
}

// dropOffsOf counts the unverified people by the stage at which they gave up, with the largest loss first. The last row, with
// no stage, has those who can still verify. The total comes from the counts by language, because their recording began on the
// same day as that of the drop-offs. The overall counts of started and verified people may go further back.
func dropOffsOf(counts analytics.DailyCounts) (rows []view.DropOffRow) {
	lost := counts.Totals(analytics.DropOffs)
	unverified := sum(counts.Totals(analytics.StartedByLanguage)) - sum(counts.Totals(analytics.VerifiedByLanguage))
	unverified = max(unverified, sum(lost))
	for _, stage := range analytics.DropOffStages {
		rows = append(rows, view.DropOffRow{Stage: stage, People: stats.Share{Part: lost[string(stage)], Whole: unverified}})
	}
	slices.SortStableFunc(rows, func(a, b view.DropOffRow) int { return b.People.Part - a.People.Part })
	for i, row := range rows {
		rows[i].IsLargest = row.People.Part == rows[0].People.Part
	}
	return append(rows, view.DropOffRow{People: stats.Share{Part: unverified - sum(lost), Whole: unverified}})
}

func (con *Console) conversionsOf(c *fiber.Ctx, counts analytics.DailyCounts) ([]view.Conversion, error) {
	languages := groupsOf(counts, analytics.StartedByLanguage, analytics.VerifiedByLanguage)
	for i, group := range languages {
		languages[i].Label = locale.NameOf(group.Label)
	}
	versions, err := con.versionGroups(c, counts)
	return []view.Conversion{
		{By: "Language", Groups: languages},
		{By: "Mailbox provider", Groups: groupsOf(counts, analytics.StartedByProvider, analytics.VerifiedByProvider)},
		{By: "Settings version", Groups: versions},
		{By: "Tag", Groups: tagGroups(counts)},
	}, err
}

// groupsOf returns the share of people who verified for each label, such as each language. The largest group comes first.
func groupsOf(counts analytics.DailyCounts, started, verified analytics.Metric) (groups []view.Group) {
	proofs := counts.Totals(verified)
	for label, total := range counts.Totals(started) {
		groups = append(groups, view.Group{Label: label, Verified: stats.Share{Part: proofs[label], Whole: total}})
	}
	slices.SortFunc(groups, func(a, b view.Group) int {
		return cmp.Or(b.Verified.Whole-a.Verified.Whole, cmp.Compare(a.Label, b.Label))
	})
	return groups
}

// tagGroups returns the share of people who verified for each tag. If only some people have a tag, it adds a last group for the rest.
func tagGroups(counts analytics.DailyCounts) []view.Group {
	groups := groupsOf(counts, analytics.StartedByTag, analytics.VerifiedByTag)
	untagged := stats.Share{
		Part:  sum(counts.Totals(analytics.VerifiedByLanguage)) - sum(counts.Totals(analytics.VerifiedByTag)),
		Whole: sum(counts.Totals(analytics.StartedByLanguage)) - sum(counts.Totals(analytics.StartedByTag)),
	}
	if len(groups) == 0 || untagged.Whole <= 0 {
		return groups
	}
	return append(groups, view.Group{Label: "(no tag)", Verified: untagged})
}

// versionGroups returns the share of people who verified under each settings version, newest first, with the version's note.
func (con *Console) versionGroups(c *fiber.Ctx, counts analytics.DailyCounts) ([]view.Group, error) {
	number := func(g view.Group) int { return parseNumber(g.Label) }
	groups := groupsOf(counts, analytics.StartedByVersion, analytics.VerifiedByVersion)
	slices.SortFunc(groups, func(a, b view.Group) int { return number(b) - number(a) })
	var versions []int
	for _, group := range groups {
		versions = append(versions, number(group))
	}
	notes, err := con.reports.NotesOf(c.UserContext(), versions)
	for i, version := range versions {
		groups[i].Label = "Version " + strconv.Itoa(version)
		groups[i].Note = notes[version]
	}
	return groups, err
}
