package admin

// Who verifies, and where the others are lost.

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/analytics"
	"counterfoil/internal/locale"
	"counterfoil/internal/stats"
	view "counterfoil/views/admin"
)

// dropOffsOf takes its total from the counts by language. Those began on the same day as the drop-off stages, and the funnel may be older.
func dropOffsOf(counts analytics.DailyCounts) (rows []view.DropOffRow) {
	lost := counts.Totals(analytics.DropOffs)
	unverified := sum(counts.Totals(analytics.StartedByLanguage)) - sum(counts.Totals(analytics.VerifiedByLanguage))
	unverified = max(unverified, sum(lost))
	for _, stage := range analytics.DropOffStages {
		rows = append(rows, view.DropOffRow{Stage: stage, People: stats.Share{Part: lost[string(stage)], Whole: unverified}})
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

// groupsOf returns a group for each label of the metric, the largest first.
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

// tagGroups ends with a group of the people who have no tag, unless that is everyone.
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

// versionGroups has the newest first, each with its note.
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
