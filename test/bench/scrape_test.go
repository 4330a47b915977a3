//go:build bench

package bench

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/apps"
	"counterfoil/internal/auditlog"
	. "counterfoil/test/bed"
)

var scrapedApps = flag.Int("scraped-apps", 100, "how many apps BenchmarkScrape has")

// BenchmarkScrape times a scrape of the metrics with many apps, at each distance and then with a database that does not answer.
func BenchmarkScrape(b *testing.B) {
	const (
		// silent is a round trip that outlasts the scrape.
		silent = 5 * time.Second
		// Prometheus gives up on a scrape after 10 s by default.
		limit, limitIfSilent = time.Second, 3 * time.Second
	)
	db, address := OwnServer(b).Migrated(b), FreeAddress(b)
	for i := 1; i < *scrapedApps; i++ {
		Must(apps.NewStore(db.DB).Add(b.Context(), fmt.Sprint("app-", i), "", auditlog.CommandLine))(b)
	}
	database := db.Distant(b, 0)
	s := Plan(b, db, database.Variable())
	s.Start("--role=web", "COUNTERFOIL_METRICS_LISTEN="+address)
	scrape := func() string { return NewAPI(b, "http://"+address, "").Read("/metrics").Body }
	scrape()

	measure := func(name string, roundTrip, limit time.Duration, wanted string) {
		database.SetRoundTrip(roundTrip)
		began := time.Now()
		body := scrape()
		took := time.Since(began)
		fmt.Printf("%-7s %6d ms %7d series %6d KiB\n", name, took.Milliseconds(), strings.Count(body, "\ncounterfoil_"), len(body)>>10)
		Contains(b, body, wanted)
		if took > limit {
			b.Errorf("%s: a scrape took %v, and the limit is %v", name, took, limit)
		}
	}
	for _, roundTrip := range distances {
		measure(roundTrip.String(), roundTrip, limit, "counterfoil_database_up 1")
	}
	measure("silent", silent, limitIfSilent, "counterfoil_database_up 0")
	database.SetRoundTrip(0) // so that the node stops promptly
}
