//go:build bench

package bench

import (
	"crypto/md5"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var (
	samples   = flag.Int("samples", 40, "how often the size benchmark times each operation, at each size and distance")
	largeSize = flag.Int("large", 1_000_000, "verifications in the large database, at least 300,000; the small one has a tenth")
)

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
	database    *DistantDatabase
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

type operation struct {
	name string
	// run does the operation once. The number is different each time.
	run func(l *ledger, i int)
}

func page(path, want string) operation {
	return operation{"page " + path, func(l *ledger, _ int) { l.open(path, want) }}
}

func command(args ...string) operation {
	return operation{"counterfoil " + strings.Join(args, " "), func(l *ledger, _ int) { l.Command(args...) }}
}

var operations = []operation{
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
	{"show a verification", func(l *ledger, i int) { l.get(createPath+"/"+l.ids[i], "verified") }},
	{"show a user", func(l *ledger, i int) { l.get(fmt.Sprint("/v1/users/new", i), "verified_email") }},
	{"check an address", func(l *ledger, _ int) { l.post("/v1/addresses/check", "", `{"email":"`+l.anyAddress()+`"}`, "valid") }},
	{"create and cancel", func(l *ledger, i int) {
		l.post(createPath+"/"+l.create(fmt.Sprint("cancelled", i))+"/cancel", "", "", "cancelled")
	}},
	{"erase a user", func(l *ledger, i int) { l.Call("DELETE", fmt.Sprint("/v1/users/new", i), "").Want(204) }},
	{"block an address", func(l *ledger, i int) {
		form := l.agent.Open("/admin/blocks")
		form.Submit("/admin/blocks", "email", fmt.Sprintf("blocked%d@example.com", i), "reason", "a benchmark").Want(200)
	}},
	page("/mails/resend?state=failed", "Resend"),
	page("/tasks", "Bulk"),
	page("/settings", "cooldown"),
	page("/settings/branding", "product_name"),
	page("/settings/wording", "mail_subject"),
	page("/settings/history", "History"),
	page("/apps", "Add an app"),
	page("/operators", "owner"),
	page("/api-keys", "tests"),
	page("/webhooks", "Webhooks"),
	page("/password", "assword"),
	command("migrate"),
	command("settings", "show"),
	command("wording", "export", "de"),
	command("experiments", "show"),
	command("blocks", "list"),
	command("operators", "list"),
	command("api-keys", "list"),
	command("webhooks", "list"),
	command("apps", "list"),
}

// measure does an operation at each size and distance in turn, so that the machine's moods fall on all. It prints the median times,
// and the median number of round trips, which includes any that the workers made meanwhile.
func measure(ledgers []*ledger, o operation) {
	took := make([][]float64, len(ledgers)*len(distances))
	var roundTrips []float64
	for i := range *samples * len(distances) {
		distance := i % len(distances)
		for size, l := range ledgers {
			l.database.SetRoundTrip(distances[distance])
			column := distance*len(ledgers) + size
			count := l.database.RoundTrips(func() { took[column] = append(took[column], timed(func() { o.run(l, i) })) })
			roundTrips = append(roundTrips, float64(count))
		}
	}
	fmt.Printf("%-34s %6.0f", o.name, median(roundTrips))
	for _, column := range took {
		fmt.Printf(" %12.1f", median(column))
	}
	fmt.Println()
}

// BenchmarkSize times every page, route and command, on a small and a large database, near and distant.
func BenchmarkSize(b *testing.B) {
	var ledgers []*ledger
	for _, people := range []int{*largeSize / 10, *largeSize} {
		db := OwnServer(b, "max_wal_size=4GB").Migrated(b)
		fill(b, db, people)
		database := db.Distant(b, 0)
		site := Plan(b, db, database.Variable())
		site.Command("experiments", "start", "cooldown=2m")
		runSQL(b, db, "-f", "fill_counts.sql")
		r := newRig(b, site, 0)
		r.AddApp("new")
		ledgers = append(ledgers, &ledger{rig: r, people: people, agent: r.Operator("owner"), database: database})
	}
	fmt.Printf("\n%-34s %6s", "median ms", "trips")
	for _, distance := range distances {
		fmt.Printf(" %12s %12s", fmt.Sprint("small, ", distance), fmt.Sprint("large, ", distance))
	}
	fmt.Println()
	for _, o := range operations {
		measure(ledgers, o)
		for _, l := range ledgers {
			if l.tokens == nil { // the first operation is the send
				l.tokens = l.rig.tokens(l.ids)
			}
		}
	}
	for _, l := range ledgers {
		l.database.SetRoundTrip(0)
		l.agent.Patience = 10 * time.Minute
		before, began := l.PeakRSS(), time.Now()
		rows := strings.Count(l.agent.Open("/admin/receipts.csv").Body, "\n") - 1
		fmt.Printf("export of %d receipts: %.0f s, peak RSS %.1f MiB before and %.1f MiB after\n", rows, time.Since(began).Seconds(), before, l.PeakRSS())
		fmt.Printf("on disk: %s bytes a verification\n", l.DB.Rows("SELECT pg_database_size(current_database()) / count(*) FROM verifications"))
	}
}
