package admin

// The overview's charts, made from the daily counts.

import (
	"maps"
	"strconv"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
	"counterfoil/internal/tally"
	view "counterfoil/views/admin"
)

func chartsOf(counts report.DailyCounts, cooldowns []time.Duration) view.Charts {
	funnel := counts.Totals(tally.Funnel)
	methods := counts.Totals(tally.Methods)
	decisions := counts.Totals(tally.Decisions)
	reminders := counts.Totals(tally.Reminders)
	started := funnel[tally.Started]
	charts := view.Charts{
		Days: len(counts.Days),
		Funnel: []view.Bar{
			{Label: "Started", Part: started, Whole: started},
			{Label: "Mail accepted", Part: funnel[tally.Accepted], Whole: started},
			{Label: "Verified", Part: funnel[tally.Verified], Whole: started},
		},
		Suppressed:   view.Bar{Part: sum(decisions) - decisions[string(ledger.DecisionSent)], Whole: sum(decisions)},
		MailsSent:    counts.Totals(tally.Mails)[tally.Accepted],
		Decisions:    daily(counts),
		Losses:       lossesOf(counts),
		DetailSince:  counts.DetailSince,
		WonBack:      stats.Share{Part: reminders[tally.WonBack], Whole: reminders[tally.Reminded]},
		TimeToVerify: histogram(counts, tally.TimeToVerify),
		TimeToResend: histogram(counts, tally.TimeToResend),
	}
	for _, method := range ledger.Methods {
		charts.Methods = append(charts.Methods, view.Bar{Label: string(method), Part: methods[string(method)], Whole: sum(methods)})
	}
	markCooldown(&charts, cooldowns)
	return charts
}

// markCooldown draws today's cooldown, which is the first. Presses of the period may have met the others.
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

func daily(counts report.DailyCounts) (chart view.Columns) {
	// At most four ticks, on even columns, which a narrow screen keeps.
	step := (len(counts.Days)/8 + 1) * 2
	for i, day := range counts.Days {
		chart.Labels = append(chart.Labels, day.Format("2 Jan"))
		chart.Ticks = append(chart.Ticks, "")
		if i%step == 0 {
			chart.Ticks[i] = chart.Labels[i]
		}
	}
	// Not called sent, as the mail may not have left.
	queued := view.Series{Name: "mail queued", Values: counts.Daily(tally.Decisions, string(ledger.DecisionSent))}
	chart.Series = append(chart.Series, queued)
	for _, label := range []string{"cooldown", "mailbox_limit", "client_limit", "blocked", "already_verified"} {
		chart.Series = append(chart.Series, view.Series{Name: view.Spell(label), Values: counts.Daily(tally.Decisions, label)})
	}
	return chart
}

func histogram(counts report.DailyCounts, metric tally.Metric) (chart view.Columns) {
	totals := counts.Totals(metric)
	people := view.Series{Name: "People"}
	for _, seconds := range tally.Buckets {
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

// bucketPosition places a duration on a histogram's axis, whose buckets differ in length.
func bucketPosition(d time.Duration) float64 {
	for i, end := range tally.Buckets[1:] {
		if start := tally.Buckets[i]; d.Seconds() < float64(end) {
			return float64(i) + (d.Seconds()-float64(start))/float64(end-start)
		}
	}
	return float64(len(tally.Buckets) - 1)
}
