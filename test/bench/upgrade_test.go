//go:build bench

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// longestMigration is what an upgrade of a million verifications may take. No node serves meanwhile.
const longestMigration = 30 * time.Second

var upgraded = flag.Int("upgraded", 1_000_000, "verifications in the database that is migrated")

// BenchmarkUpgrade measures the time for which an upgrade stops the service: from the start of the new release's
// node on an earlier release's database, until that node takes requests.
func BenchmarkUpgrade(b *testing.B) {
	site := Install(b, *againstBinary, OwnServer(b, "max_wal_size=4GB").Empty(b))
	fill(b, site.DB, *upgraded)
	site.Upgrade()
	Binary(b) // built before the clock starts

	began := time.Now()
	site.Start()
	took := time.Since(began)

	fmt.Printf("\n%d verifications of %s: the new node migrated them and started in %.1f s\n", *upgraded, *against, took.Seconds())
	Equal(b, "the upgrade was fast enough", took < longestMigration, true)
	_, mail := site.Begin("new", "new@example.com")
	site.Confirm(mail.Token()).Want(200)
	site.Read("/v1/users/old-1").Want(200)
}
