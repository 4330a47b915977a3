package console

import (
	"fmt"
	"math"
	"testing"

	. "counterfoil/test/bed"
)

func TestAPagesRoundTripsAreFewAndDoNotGrowWithApps(t *testing.T) {
	t.Parallel()
	db := NewDatabase(t)
	database := db.Distant(t, 0)
	s := Plan(t, db, database.Variable())
	s.Start("--role=web")
	s.Create("ana", ana)
	owner := s.Operator("owner")

	// The fewest of several visits leaves out the preparing of statements, and the node's own periodic reads.
	roundTrips := func(path string) int {
		fewest := math.MaxInt
		for range 4 {
			fewest = min(fewest, database.RoundTrips(func() { owner.Open("/admin" + path).Want(200) }))
		}
		return fewest
	}
	most := map[string]int{"": 17, "/receipts": 6, "/settings": 7, "/search?q=" + ana: 18, "/search?q=z" + ana: 18}
	check := func(when string) {
		for path, limit := range most {
			if count := roundTrips(path); count > limit {
				t.Errorf("%s, /admin%s took %d round trips; want at most %d", when, path, count, limit)
			}
		}
	}
	check("with one app")
	for i := range 5 {
		owner.Open("/admin/apps").Submit("/admin/apps", "slug", fmt.Sprint("app-", i), "name", fmt.Sprint("App ", i)).Want(200)
	}
	db.Expect("6", "SELECT count(*) FROM apps")
	check("with six apps")
}
