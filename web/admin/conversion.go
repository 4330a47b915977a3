package admin

// Who verifies, and where the others are lost.

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/report"
	"counterfoil/internal/stats"
	"counterfoil/internal/tally"
	view "counterfoil/views/admin"
)

// lossesOf takes its total from the counts by language. Those began on the same day as the losses, and the funnel may be older.
func lossesOf(counts report.DailyCounts) (rows []view.LossRow) {
	lost := counts.Totals(tally.Lost)
	unverified := sum(counts.Totals(tally.StartedByLanguage)) - sum(counts.Totals(tally.VerifiedByLanguage))
	unverified = max(unverified, sum(lost))
	for _, loss := range ledger.Losses {
		rows = append(rows, view.LossRow{Loss: loss, People: stats.Share{Part: lost[string(loss)], Whole: unverified}})
	}
	return append(rows, view.LossRow{People: stats.Share{Part: unverified - sum(lost), Whole: unverified}})
}

func (con *Console) conversionsOf(c *fiber.Ctx, counts report.DailyCounts) ([]view.Conversion, error) {
	languages := groupsOf(counts, tally.StartedByLanguage, tally.VerifiedByLanguage)
	for i, group := range languages {
		languages[i].Label = locale.NameOf(group.Label)
	}
	versions, err := con.versionGroups(c, counts)
	return []view.Conversion{
		{By: "Language", Groups: languages},
		{By: "Mailbox provider", Groups: groupsOf(counts, tally.StartedByProvider, tally.VerifiedByProvider)},
		{By: "Settings version", Groups: versions},
		{By: "Tag", Groups: tagGroups(counts)},
	}, err
}

// groupsOf returns a group for each label of the metric, the largest first.
func groupsOf(counts report.DailyCounts, started, verified tally.Metric) (groups []view.Group) {
	proofs := counts.Totals(verified)
	for label, total := range counts.Totals(started) {
		groups = append(groups, view.Group{Label: label, Verified: stats.Share{Part: proofs[label], Whole: total}})
	}
	slices.SortFunc(groups, func(a, b view.Group) int {
		return cmp.Or(b.Verified.Whole-a.Verified.Whole, cmp.Compare(a.Label, b.Label))
	})
	return groups
}

// tagGroups ends with a group of the people who have no tag, unless that is everyone.
func tagGroups(counts report.DailyCounts) []view.Group {
	groups := groupsOf(counts, tally.StartedByTag, tally.VerifiedByTag)
	untagged := stats.Share{
		Part:  sum(counts.Totals(tally.VerifiedByLanguage)) - sum(counts.Totals(tally.VerifiedByTag)),
		Whole: sum(counts.Totals(tally.StartedByLanguage)) - sum(counts.Totals(tally.StartedByTag)),
	}
	if len(groups) == 0 || untagged.Whole <= 0 {
		return groups
	}
	return append(groups, view.Group{Label: "(no tag)", Verified: untagged})
}

// versionGroups has the newest first, each with its note.
func (con *Console) versionGroups(c *fiber.Ctx, counts report.DailyCounts) ([]view.Group, error) {
	number := func(g view.Group) int { return parseNumber(g.Label) }
	groups := groupsOf(counts, tally.StartedByVersion, tally.VerifiedByVersion)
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
