//go:build bench

package bench

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/postgres"
	"counterfoil/internal/retention"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

var pruneSizes = flag.String("prune-people", "25000,100000", "the sizes that BenchmarkPrune compares; add 1000000 for the full run")

// maxPruneGrowth is how many times longer a person may take to prune than at the first size. A larger ledger fits the caches less
// well. Quadratic work would take four times as long for each person at four times the size.
const maxPruneGrowth = 1.6

// BenchmarkPrune prunes ledgers in which every record is past its retention, and fails unless the time is linear in their size.
// Run it with -benchtime=1x.
func BenchmarkPrune(b *testing.B) {
	fmt.Printf("\n%-8s %10s %9s %16s %12s %7s\n", "distance", "people", "seconds", "people a second", "round trips", "growth")
	firstRates := map[time.Duration]float64{}
	for size := range strings.SplitSeq(*pruneSizes, ",") {
		people := Must(strconv.Atoi(size))(b)
		for _, roundTrip := range distances {
			b.Run(fmt.Sprint(people, "/", roundTrip), func(b *testing.B) {
				took, roundTrips := timePruning(b, people, roundTrip)
				rate := float64(people) / took.Seconds()
				if firstRates[roundTrip] == 0 {
					firstRates[roundTrip] = rate
				}
				growth := firstRates[roundTrip] / rate
				fmt.Printf("%-8v %10d %9.1f %16.0f %12d %7.2f\n", roundTrip, people, took.Seconds(), rate, roundTrips, growth)
				if growth > maxPruneGrowth {
					b.Errorf("a person took %.2f times as long as at the first size, and the limit is %v", growth, maxPruneGrowth)
				}
			})
		}
	}
}

func timePruning(b *testing.B, people int, roundTrip time.Duration) (took time.Duration, roundTrips int) {
	db := OwnServer(b, "max_wal_size=4GB").Migrated(b)
	fill(b, db, people)
	// The filled ledger ends today, so the test clock moves past its retention. It is a constant, which costs the queries nothing.
	db.Exec(`CREATE SCHEMA clock; CREATE FUNCTION clock.statement_timestamp() RETURNS timestamptz STABLE LANGUAGE sql
		AS $$ SELECT pg_catalog.statement_timestamp() + interval '100 days' $$`)
	distant := db.Distant(b, roundTrip)
	pruning := Must(postgres.Open(b.Context(), postgres.Config{URL: distant.URL + "&search_path=public,clock,pg_catalog"}))(b)
	defer pruning.Close()

	began := time.Now()
	roundTrips = distant.RoundTrips(func() { Must(retention.NewPruner(pruning, settings.NewStore(pruning)).Prune(b.Context()))(b) })
	took = time.Since(began)

	db.Expect(fmt.Sprint(people-people/5, " 0 0"),
		"SELECT count(*), (SELECT count(*) FROM verification_commands), (SELECT count(*) FROM email_verification_tokens) FROM users")
	return took, roundTrips
}
