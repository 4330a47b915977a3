package admin

// The overview's charts, made from the daily counts.

import (
	"maps"
	"strconv"
	"time"

	"counterfoil/internal/analytics"
	"counterfoil/internal/ledger"
	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
	view "counterfoil/views/admin"
)

func chartsOf(counts analytics.DailyCounts, cooldowns []time.Duration) view.Charts {
	funnel := counts.Totals(analytics.Funnel)
	methods := counts.Totals(analytics.Methods)
	decisions := counts.Totals(analytics.Decisions)
	reminders := counts.Totals(analytics.Reminders)
	started := funnel[analytics.Started]
	charts := view.Charts{
		Days: len(counts.Days),
		Funnel: []view.Bar{
			{Label: "Started", Part: started, Whole: started},
			{Label: "Mail accepted", Part: funnel[analytics.Accepted], Whole: started},
			{Label: "Verified", Part: funnel[analytics.Verified], Whole: started},
		},
		Suppressed:   view.Bar{Part: sum(decisions) - decisions[string(ledger.DecisionSent)], Whole: sum(decisions)},
		MailsSent:    counts.Totals(analytics.Mails)[analytics.Accepted],
		Decisions:    daily(counts),
		DropOffs:     dropOffsOf(counts),
		DetailSince:  counts.DetailSince,
		WonBack:      stats.Share{Part: reminders[analytics.WonBack], Whole: reminders[analytics.Reminded]},
		TimeToVerify: histogram(counts, analytics.TimeToVerify),
		TimeToResend: histogram(counts, analytics.TimeToResend),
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

func daily(counts analytics.DailyCounts) (chart view.Columns) {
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
	queued := view.Series{Name: "mail queued", Values: counts.Daily(analytics.Decisions, string(ledger.DecisionSent))}
	chart.Series = append(chart.Series, queued)
	for _, label := range []string{"cooldown", "mailbox_limit", "client_limit", "blocked", "already_verified"} {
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

// bucketPosition places a duration on a histogram's axis, whose buckets differ in length.
func bucketPosition(d time.Duration) float64 {
	for i, end := range analytics.Buckets[1:] {
		if start := analytics.Buckets[i]; d.Seconds() < float64(end) {
			return float64(i) + (d.Seconds()-float64(start))/float64(end-start)
		}
	}
	return float64(len(analytics.Buckets) - 1)
}
