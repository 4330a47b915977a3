//go:build bench

package bench

import (
	"crypto/md5"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const samples = 200

func fill(b *testing.B, db *Database, people int) {
	runSQL(b, db, "-v", fmt.Sprint("people=", people), "-f", "fill.sql")
}

func runSQL(b *testing.B, db *Database, args ...string) {
	args = append([]string{"-q", "-v", "ON_ERROR_STOP=1", "-d", db.URL}, args...)
	if output, err := Tool(b, "psql", args...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
}

// ledger is a rig on a filled database.
type ledger struct {
	rig
	people      int
	agent       *Visitor
	ids, tokens []string
}

func (l *ledger) anyAddress() string {
	n := 1 + rand.IntN(l.people)
	return fmt.Sprintf("%.4x.%d@example.com", md5.Sum(fmt.Append(nil, n)), n)
}

func (l *ledger) open(path, want string) {
	Contains(l.b, l.agent.Open("/admin"+path).Want(200).Body, want)
}

// get skips the check against the description, which would take longer than the request.
func (l *ledger) get(path, want string) {
	Contains(l.b, l.Visitor("Authorization", "Bearer "+l.Key).Open(path).Want(200).Body, want)
}

func (l *ledger) list(query string) { l.get("/v1/email-verifications?"+query, "next_cursor") }

func anyTime() string {
	return "created_before=" + time.Now().Add(-rand.N(75*24*time.Hour)).UTC().Format(time.RFC3339)
}

// anyPage is a cursor at some time in the ledger's 80 days.
func anyPage() string {
	return fmt.Sprintf("before=%d_%s", time.Now().Add(-rand.N(75*24*time.Hour)).UnixMicro(), strings.Repeat("0", 32))
}

var operations = []struct {
	name string
	run  func(l *ledger, i int)
}{
	{"send", func(l *ledger, i int) { l.ids = append(l.ids, l.create(fmt.Sprint("new", i))) }},
	{"suppressed", func(l *ledger, i int) { l.resendEarly(l.ids[i]) }},
	{"confirm", func(l *ledger, i int) { l.confirm(l.tokens[i]) }},
	{"search, exact", func(l *ledger, _ int) { l.open("/search?q="+url.QueryEscape(l.anyAddress()), "Timeline") }},
	{"search, near", func(l *ledger, _ int) { l.open("/search?q=z"+url.QueryEscape(l.anyAddress()), "No exact match") }},
	{"receipts, first page", func(l *ledger, _ int) { l.open("/receipts", "Older") }},
	{"receipts, any page", func(l *ledger, _ int) { l.open("/receipts?"+anyPage(), "Older") }},
	{"receipts, suppressed", func(l *ledger, _ int) { l.open("/receipts?state=suppressed&"+anyPage(), "Older") }},
	{"receipts, rare reason", func(l *ledger, _ int) { l.open("/receipts?reason=blocked", "Nothing here") }},
	{"receipts, one address", func(l *ledger, _ int) { l.open("/receipts?address="+l.anyAddress(), "issued") }},
	{"commands, any page", func(l *ledger, _ int) { l.open("/commands?"+anyPage(), "Older") }},
	{"commands, failed", func(l *ledger, _ int) { l.open("/commands?state=failed", "Nothing here") }},
	{"commands, started", func(l *ledger, _ int) { l.open("/commands?state=started", "Nothing here") }},
	{"commands, rare reason", func(l *ledger, _ int) { l.open("/commands?reason=blocked", "Nothing here") }},
	{"tokens, any page", func(l *ledger, _ int) { l.open("/tokens?"+anyPage(), "Older") }},
	{"tokens, live", func(l *ledger, _ int) { l.open("/tokens?state=live", "Older") }},
	{"tokens, expired", func(l *ledger, _ int) { l.open("/tokens?state=expired", "Older") }},
	{"tokens, revoked", func(l *ledger, _ int) { l.open("/tokens?state=revoked", "Nothing here") }},
	{"mails, any page", func(l *ledger, _ int) { l.open("/mails?"+anyPage(), "Older") }},
	{"mails, queued", func(l *ledger, _ int) { l.open("/mails?state=queued", "Nothing here") }},
	{"mails, rare cause", func(l *ledger, _ int) { l.open("/mails?cause=mailbox_full", "Nothing here") }},
	{"list, first page", func(l *ledger, _ int) { l.list("limit=200") }},
	{"list, any page", func(l *ledger, _ int) { l.list("limit=200&" + anyTime()) }},
	{"list, rare status", func(l *ledger, _ int) { l.list("status=cancelled&" + anyTime()) }},
	{"list, one address", func(l *ledger, _ int) { l.list("email=" + l.anyAddress()) }},
	{"export of a person", func(l *ledger, _ int) {
		l.get(fmt.Sprintf("/v1/users/old-%d/export", 1+rand.IntN(l.people)), "250 2.0.0 OK")
	}},
	{"receipts of a new app", func(l *ledger, _ int) { l.open("/receipts?app=new", "Nothing here") }},
	{"commands of a new app", func(l *ledger, _ int) { l.open("/commands?app=new", "Nothing here") }},
	{"tokens of a new app", func(l *ledger, _ int) { l.open("/tokens?app=new", "Nothing here") }},
	{"mails of a new app", func(l *ledger, _ int) { l.open("/mails?app=new", "Nothing here") }},
	{"overview", func(l *ledger, _ int) { l.open("?days=90", "campaign-") }},
	{"counts as CSV", func(l *ledger, _ int) { l.open("/counts.csv?days=90", "campaign-") }},
	{"experiments", func(l *ledger, _ int) { l.open("/settings/experiments", "Experiment 1") }},
	{"diagnosis", func(l *ledger, _ int) { l.get("/v1/diagnosis?q="+url.QueryEscape(l.anyAddress()), "next_step") }},
	{"blocks", func(l *ledger, _ int) { l.open("/blocks", "Blocked") }},
	{"audit log", func(l *ledger, _ int) { l.open("/audit", "Older") }},
}

// BenchmarkSize alternates between the two sizes, so that the machine's moods fall on both.
func BenchmarkSize(b *testing.B) {
	var ledgers []*ledger
	for _, people := range []int{100_000, 1_000_000} {
		db := OwnServer(b, "max_wal_size=4GB").Migrated(b)
		fill(b, db, people)
		site := Plan(b, db)
		site.Command("experiments", "start", "cooldown=2m")
		runSQL(b, db, "-f", "fill_counts.sql")
		r := newRig(b, site, 0)
		r.AddApp("new")
		ledgers = append(ledgers, &ledger{rig: r, people: people, agent: r.Operator("owner")})
	}
	fmt.Printf("\n%-24s %10s %10s %6s\n", "median ms", "100,000", "1,000,000", "ratio")
	for _, operation := range operations {
		var took [2][]float64
		for i := range samples {
			for size, l := range ledgers {
				took[size] = append(took[size], timed(func() { operation.run(l, i) }))
			}
		}
		for _, l := range ledgers {
			l.tokens = l.rig.tokens(l.ids)
		}
		small, large := quantile(took[0], 0.5), quantile(took[1], 0.5)
		fmt.Printf("%-24s %10.2f %10.2f %6.2f\n", operation.name, small, large, large/small)
	}
	for _, l := range ledgers {
		l.agent.Patience = 10 * time.Minute
		before, began := l.PeakRSS(), time.Now()
		rows := strings.Count(l.agent.Open("/admin/receipts.csv").Body, "\n") - 1
		fmt.Printf("export of %d receipts: %.0f s, peak RSS %.1f MiB before and %.1f MiB after\n", rows, time.Since(began).Seconds(), before, l.PeakRSS())
		fmt.Printf("on disk: %s bytes a verification\n", l.DB.Rows("SELECT pg_database_size(current_database()) / count(*) FROM verifications"))
	}
}
