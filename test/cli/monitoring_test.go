package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func scrape(s *Site, address string) string {
	return s.Visitor().Open("http://" + address + "/metrics").Body
}

func TestMetricsCountForEachAppAndAreOnTheirOwnListener(t *testing.T) {
	address, captcha := FreeAddress(t), NewCaptcha(t, "turnstile")
	s := ParallelSite(t, append(captcha.Variables, "COUNTERFOIL_METRICS_LISTEN="+address)...)
	shop := s.AddApp("shop")
	before := parseSeries(scrape(s, address))

	receipt, mail := s.BeginIn(shop, "1", ana)
	shop.Resend(receipt)
	shop.ConfirmCode(receipt, OtherThan(mail.Code))
	s.Visitor().Follow(mail)
	shop.Confirm(mail.Token())
	shop.Report(mail.Feedback("abuse")).Want(202, "matched=1")
	s.Visitor().SignUp("bot@example.com")
	scraped := scrape(s, address)
	Contains(t, scraped,
		`counterfoil_decisions_total{app="shop",decision="suppressed",purpose="verify",reason="cooldown"} 1`,
		`counterfoil_confirmations_total{app="shop",method="link",outcome="confirmed",purpose="verify"} 1`,
		`counterfoil_deliveries_total{app="shop",purpose="verify",result="accepted"} 1`,
		`counterfoil_deliveries_total{app="shop",purpose="verify",result="complaint"} 1`,
		`counterfoil_deliveries_total{app="default",purpose="verify",result="accepted"} 0`,
		`counterfoil_captcha_checks_total{app="default",outcome="missing"} 1`,
		"counterfoil_oldest_queued_mail_seconds 0",
		`counterfoil_request_duration_seconds_count{method="POST",route="/verify/*",status="303"} 1`)
	Lacks(t, scraped, mail.Token())
	for _, path := range []string{"/metrics", "/dev/inbox", "/dev/inbox/messages"} {
		s.Visitor().Open(path).Says(404)
	}

	// Prometheus sees a counter's first increment only if it has scraped the counter at zero.
	Equal(t, "an app's series", len(ofApps(before)), 2*161)
	Equal(t, "an app's series after traffic", len(ofApps(parseSeries(scraped))), 2*161)
}

func ofApps(all []series) []series {
	return slices.DeleteFunc(all, func(s series) bool { return s["app"] == "" })
}

func TestTimeToRelayBeginsAtTheRequestAndLeavesOutBulkMail(t *testing.T) {
	s, address := ParallelPlan(t), FreeAddress(t)
	s.Start("--role=web")
	s.Create("bulk", "bulk@example.com", "priority", "bulk").Want(201)
	s.DB.Advance(time.Hour)
	s.Create("1", ana).Want(201)
	s.DB.Advance(6 * time.Minute)

	s.Another("--role=worker", "COUNTERFOIL_METRICS_LISTEN="+address)
	s.DB.Await("accepted -, accepted -", Outbox)
	Contains(t, scrape(s, address),
		`counterfoil_deliveries_total{app="default",purpose="verify",result="accepted"} 2`,
		`counterfoil_request_to_relay_seconds_bucket{app="default",le="300"} 0`,
		`counterfoil_request_to_relay_seconds_bucket{app="default",le="1800"} 1`,
		`counterfoil_request_to_relay_seconds_count{app="default"} 1`)
}

func TestEveryAlertFiresWhenItShouldAndIsInTheManual(t *testing.T) {
	t.Parallel()
	promtool(t, "check", "rules", Root()+"/deploy/alerts.yml")
	promtool(t, "test", "rules", "testdata/alerts_test.yml")

	unitTests, onCall := readFile(t, "test/cli/testdata/alerts_test.yml"), readFile(t, "docs/guides/on-call.md")
	for _, rule := range alertRules(t) {
		name, _, _ := strings.Cut(rule, "\n")
		Contains(t, unitTests, fmt.Sprintf(`alertname=%q, severity="`, name))
		Contains(t, onCall, "`"+name+"`")
	}
}

func TestAlertsAndDashboardAskOnlyForSeriesThatANodeHas(t *testing.T) {
	address, captcha := FreeAddress(t), NewCaptcha(t, "turnstile")
	s := ParallelSite(t, append(captcha.Variables, "COUNTERFOIL_METRICS_LISTEN="+address)...)
	s.Begin("1", ana)
	// Prometheus adds the series up, and the labels job and instance. Only a failed request would make the last series.
	scraped := parseSeries(scrape(s, address) + "up 1\n" + `counterfoil_request_duration_seconds_count{status="503"} 1`)
	for _, one := range scraped {
		one["job"], one["instance"] = "counterfoil", address
	}

	for _, rule := range alertRules(t) {
		_, rest, _ := strings.Cut(rule, "expr:")
		query, annotations, _ := strings.Cut(rest, "labels:")
		checkQuery(t, scraped, query, allOf(`\$labels\.(\w+)`, annotations))
	}

	// promtool has no command that only parses a query, so each query becomes a recording rule.
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		expr := strings.NewReplacer("$job", "counterfoil", "$app", "default", "$__rate_interval", "1m").Replace(query.Expr)
		checkQuery(t, scraped, expr, allOf(`{{(\w+)}}`, query.LegendFormat))
		rules += fmt.Sprintf("  - { record: query_%d, expr: %q }\n", i, expr)
	}
	promtool(t, "check", "rules", WriteFile(t, "dashboard.yml", rules))
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %v, which tools/install promtool installs: %v\n%s", args, err, output)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(Must(os.ReadFile(Root() + "/" + path))(t))
}

// alertRules returns the text of each rule, which begins with the alert's name.
func alertRules(t *testing.T) []string {
	t.Helper()
	return strings.Split(readFile(t, "deploy/alerts.yml"), "- alert: ")[1:]
}

type dashboardQuery struct{ Expr, LegendFormat string }

// dashboardQueries returns the queries of the panels, and an equivalent query for each variable that lists a label's values.
func dashboardQueries(t *testing.T) (queries []dashboardQuery) {
	t.Helper()
	var dashboard struct {
		Panels     []struct{ Targets []dashboardQuery }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	text := readFile(t, "deploy/grafana-dashboard.json")
	Check(t, json.Unmarshal([]byte(text), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	Equal(t, "queries found in panels", len(queries), strings.Count(text, `"expr"`))

	labelValues := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, dashboardQuery{Expr: labelValues.ReplaceAllString(variable.Query, "count by ($2) ($1)")})
		}
	}
	return queries
}

// series holds the labels of one series. Its name is the label __name__, as in Prometheus.
type series map[string]string

var (
	// A selector is a metric's name and its matchers. A line of a scrape begins with the same syntax.
	selectorPattern = regexp.MustCompile(`\b(counterfoil_\w+|up)\b(?:{([^}]*)})?`)
	matcherPattern  = regexp.MustCompile(`(\w+)(=~|!~|!=|=)"([^"]*)"`)
)

func parseSeries(scraped string) (all []series) {
	for line := range strings.Lines(scraped) {
		selector := selectorPattern.FindStringSubmatch(line)
		if selector == nil || strings.HasPrefix(line, "#") {
			continue
		}
		labels := series{"__name__": selector[1]}
		for _, pair := range matcherPattern.FindAllStringSubmatch(selector[2], -1) {
			labels[pair[1]] = pair[3]
		}
		all = append(all, labels)
	}
	return all
}

// checkQuery fails unless the node has every metric that a query selects, with every label and value that the query names.
// shownLabels are the labels in the query's legend or summary.
func checkQuery(t *testing.T, scraped []series, query string, shownLabels []string) {
	t.Helper()
	expect := func(metric, label, valuePattern string) {
		value := regexp.MustCompile("^(?:" + valuePattern + ")$")
		if !slices.ContainsFunc(scraped, func(s series) bool { return s["__name__"] == metric && value.MatchString(s[label]) }) {
			t.Errorf("the node has no %s{%s=~%q}, which this query needs: %s", metric, label, valuePattern, query)
		}
	}
	groupedLabels := allOf(`(\w+)`, strings.Join(allOf(`\bby \(([^)]*)\)`, query), " "))
	selectors := selectorPattern.FindAllStringSubmatch(query, -1)
	Equal(t, "selects one of our metrics: "+query, len(selectors) > 0, true)
	for _, selector := range selectors {
		metric := selector[1]
		for _, label := range slices.Concat([]string{"__name__"}, groupedLabels, shownLabels) {
			expect(metric, label, ".+")
		}
		for _, matcher := range matcherPattern.FindAllStringSubmatch(selector[2], -1) {
			for alternative := range strings.SplitSeq(matcher[3], "|") {
				expect(metric, matcher[1], alternative)
			}
		}
	}
}

// allOf returns the first group of each match of a pattern.
func allOf(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}
