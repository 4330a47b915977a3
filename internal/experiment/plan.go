package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"counterfoil/internal/analytics"
	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	"counterfoil/internal/stats"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const (
	day = 24 * time.Hour
	// trafficDays is how far back the present traffic and conversion are measured.
	trafficDays = 14
	// minTraffic is the fewest recent people from whom the app's conversion rate can be estimated.
	minTraffic = 30
	// minPerVariant is the fewest people to plan for in each variant. With fewer, the normal approximation is unreliable.
	minPerVariant = 20
	// manyDays is the expected length above which a plan gets a warning, because most teams will not wait that long.
	manyDays = 90
)

// The share and the difference that are used if a proposal leaves them empty.
const (
	UsualShare      = "50"
	UsualDifference = "5"
)

// Proposal is an operator's request for an experiment, as it was typed. Every field except Values may be empty.
type Proposal struct {
	Values settings.Values
	// Base is the settings version that the operator was looking at, or 0 to accept whichever version is the newest.
	Base int
	// Share is the percentage of people who get the treatment. Difference is the change in conversion to detect, in percentage points.
	Share, Difference string
	TimeToVerify      string
	// Shown is the Terms of the plan that the operator reviewed. If it is set, Start refuses a plan with different Terms.
	Shown string
}

// Plan is a validated proposal, with the number of people that the experiment will need.
type Plan struct {
	Changes []settings.Change
	Share   int
	// Points is the change in conversion, in percentage points, that a sample of size People can detect.
	Points       float64
	People       int
	TimeToVerify time.Duration
	Traffic      Traffic

	current, proposed *settings.Settings
}

// Traffic is an app's conversion, and the number of people who started per day, over the last trafficDays.
type Traffic struct {
	Conversion stats.Share
	PerDay     float64
}

// IsKnown reports whether enough people have started a verification for us to estimate the app's conversion, the share who verify. If not,
// the plan assumes a conversion of 50%, which needs the largest sample.
func (t Traffic) IsKnown() bool { return t.Conversion.Whole >= minTraffic }

// Days estimates how many days the experiment will take, including the last person's time to verify. It is 0 if the app
// has no traffic.
func (p Plan) Days() int {
	if p.Traffic.PerDay == 0 {
		return 0
	}
	return int(math.Ceil(float64(p.People)/p.Traffic.PerDay + float64(p.TimeToVerify)/float64(day)))
}

// Words describes the plan to an operator: how many people and days it needs, and the conversion that it assumes.
func (p Plan) Words() string {
	words := fmt.Sprintf("It takes %d people to see a difference of %g points.", p.People, p.Points)
	if days := p.Days(); days > 0 {
		words += fmt.Sprintf(" At %.1f people a day, that is about %s.", p.Traffic.PerDay, daysInWords(days))
	} else {
		words += " Nobody has started lately, so there is no telling how many days that is."
	}
	if p.Traffic.IsKnown() {
		return words + fmt.Sprintf(" This goes by the present conversion of %.0f%%.", 100*p.Traffic.Conversion.Rate())
	}
	return words + " Too few have started to know the conversion, so this takes it for 50%, which needs the most."
}

func daysInWords(days int) string {
	if days == 1 {
		return "a day"
	}
	return fmt.Sprintf("%d days", days)
}

// Warnings lists the reasons why the planned experiment may not give a useful result.
func (p Plan) Warnings() (warnings []string) {
	if p.Days() > manyDays {
		warnings = append(warnings, "That is long. A larger difference, or a share nearer to half, takes fewer people.")
	}
	if warning := p.proposed.ReminderWarning(); warning != "" {
		warnings = append(warnings, warning)
	}
	for _, after := range p.proposed.RemindAfter {
		if after >= p.TimeToVerify {
			warnings = append(warnings, "People will be counted before the reminder after "+settings.FormatDuration(after)+". Give them more time to verify.")
		}
	}
	return warnings
}

// Terms encodes the operator's choices as a string, so that Start can check that it starts the plan that the operator
// reviewed. It leaves out the traffic, which changes from moment to moment.
func (p Plan) Terms() string {
	terms := []string{fmt.Sprintf("%d %g %s", p.Share, p.Points, p.TimeToVerify)}
	for _, change := range p.Changes {
		terms = append(terms, fmt.Sprintf("%s=%+q", change.Field.Name, change.To))
	}
	return strings.Join(terms, " ")
}

// Plan validates a proposal and returns its plan, without starting the experiment.
func (s *Store) Plan(ctx context.Context, app ledger.AppID, proposal Proposal) (Plan, error) {
	analytics.CatchUp(ctx, s.db)
	return makePlan(ctx, s.db.Queries, s.settings, app, proposal)
}

func makePlan(ctx context.Context, q *queries.Queries, store *settings.Store, app ledger.AppID, proposal Proposal) (plan Plan, err error) {
	running, err := store.Treatment(ctx, app)
	if err != nil {
		return Plan{}, err
	}
	if running != nil {
		return Plan{}, problem.New(problem.Conflict, "Experiment %d is still running, and an app has one at a time.", running.Experiment)
	}
	if plan.current, err = store.Current(ctx, app); err != nil {
		return Plan{}, err
	}
	if proposal.Base != 0 && proposal.Base != plan.current.Version {
		return Plan{}, problem.New(problem.Conflict, "Someone saved version %d while you were editing. Check the form, and try again.", plan.current.Version)
	}
	if err := plan.read(proposal); err != nil {
		return Plan{}, err
	}
	if plan.Traffic, err = readTraffic(ctx, q, app); err != nil {
		return Plan{}, err
	}
	rate := 0.5
	if plan.Traffic.IsKnown() {
		rate = min(max(plan.Traffic.Conversion.Rate(), 0.05), 0.95)
	}
	smallerShare := min(plan.Share, 100-plan.Share)
	plan.People = max(stats.PeopleNeeded(rate, plan.Points/100, float64(plan.Share)/100), minPerVariant*100/smallerShare)
	return plan, nil
}

// read validates the proposal, and sets the fields of the plan that do not depend on the app's traffic.
func (p *Plan) read(proposal Proposal) error {
	proposed, err := p.current.With(proposal.Values)
	if err != nil {
		return err
	}
	p.proposed, p.Changes = proposed, proposed.ChangesFrom(p.current)
	if proposed.ActsLike(p.current) {
		return problem.New(problem.InvalidField, "These are the current values. Change at least one to try it.")
	}
	wrong := settings.Errors{}
	for _, change := range p.Changes {
		if change.Field.OwnerOnly {
			wrong[change.Field.Name] = "an owner's setting is the same for everyone, and can't be in an experiment"
		}
	}
	for _, purpose := range ledger.Purposes {
		if purpose.IsSingleUse() && proposed.LinkLife(purpose) != p.current.LinkLife(purpose) {
			wrong[purpose.Rules().LifetimeSetting] = "an experiment reaches only mails that verify an address, so this can't be in one"
		}
	}
	p.Share, err = strconv.Atoi(bareNumber(cmp.Or(proposal.Share, UsualShare)))
	if err != nil || p.Share < 1 || p.Share > 99 {
		wrong["share"] = "give a whole percentage from 1 to 99"
	}
	p.Points, err = strconv.ParseFloat(bareNumber(cmp.Or(proposal.Difference, UsualDifference)), 64)
	if err != nil || math.IsNaN(p.Points) || p.Points < 0.5 || p.Points > 50 {
		wrong["difference"] = "give points of conversion from 0.5 to 50"
	}
	if p.TimeToVerify, err = readTimeToVerify(proposal.TimeToVerify, p.current, proposed); err != nil {
		wrong["time_to_verify"] = err.Error()
	}
	if len(wrong) > 0 {
		return wrong
	}
	return nil
}

var unit = regexp.MustCompile(`(?i)\s*(%|percent|points?)$`)

// bareNumber removes a unit such as % from a typed number, and turns a decimal comma into a point. The numbers in a
// proposal are below 100, so a comma is never a thousands separator.
func bareNumber(typed string) string {
	number := unit.ReplaceAllString(text.Trim(text.WithASCIIDigits(typed)), "")
	return strings.Replace(number, ",", ".", 1)
}

// readTimeToVerify parses the time that each person gets to verify. The default lasts until the last link has expired in both variants. The
// maximum is a day less than records are retained, so that people's records still exist when the experiment counts them.
func readTimeToVerify(typed string, current, proposed *settings.Settings) (time.Duration, error) {
	longest := current.Retention - day
	if text.Trim(typed) == "" {
		return min(max(lastLinkExpiry(current), lastLinkExpiry(proposed)), longest), nil
	}
	d, err := settings.ParseDuration(typed)
	if err == nil && (d < time.Second || d > longest) {
		return 0, fmt.Errorf("give a time from 1s to %s, a day less than the retention", settings.FormatDuration(longest))
	}
	return d, err
}

func lastLinkExpiry(s *settings.Settings) time.Duration {
	if len(s.RemindAfter) == 0 {
		return s.LinkLife(ledger.PurposeVerify)
	}
	return s.RemindAfter[len(s.RemindAfter)-1] + s.LinkLife(ledger.PurposeVerify)
}

func readTraffic(ctx context.Context, q *queries.Queries, app ledger.AppID) (traffic Traffic, err error) {
	now, err := q.Now(ctx)
	if err != nil {
		return Traffic{}, fmt.Errorf("read the time: %w", err)
	}
	since := now.Truncate(day).Add(-(trafficDays - 1) * day)
	rows, err := q.CountsByLabelSince(ctx, queries.CountsByLabelSinceParams{AppID: app, Metric: string(analytics.Funnel), Since: since})
	if err != nil {
		return Traffic{}, fmt.Errorf("read the app's traffic: %w", err)
	}
	for _, row := range rows {
		switch row.Label {
		case analytics.Started:
			traffic.Conversion.Whole = row.Total
			// If the app's first verification began within the period, average only over the days since then.
			traffic.PerDay = float64(row.Total) / max(float64(now.Sub(row.FirstDay))/float64(day), 1)
		case analytics.Verified:
			traffic.Conversion.Part = row.Total
		}
	}
	return traffic, nil
}
