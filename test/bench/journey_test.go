//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var (
	// namedStatement leaves out BEGIN, COMMIT and the benchmark's own statements.
	namedStatement = regexp.MustCompile(`^-- name: (\w+)`)
	// background is what a node runs whether or not anyone comes.
	background = regexp.MustCompile(`^(JobGet|JobSetState|JobSchedule|JobsNow|Leader|Queue)`)
)

// BenchmarkJourney measures a hosted signup from its form to its account page: the statements, the CPU and the disk.
func BenchmarkJourney(b *testing.B) {
	const journeys = 3000
	eachBinary(b, func(b *testing.B, binary string, _ bool) {
		server := OwnServer(b, "log_line_prefix=%a ")
		r := newRig(b, Install(b, binary, server.Empty(b), behindProxy), 0)
		r.journeys(0, 200) // opens the connections

		sizeBefore, cpu := r.databaseSize(), time.Duration(0)
		for first := 1000; first < 1000+journeys; first += 500 {
			cpu += r.journeys(first, 500)
		}
		size := (r.databaseSize() - sizeBefore) / journeys
		r.DB.Exec("DELETE FROM river_job WHERE finalized_at IS NOT NULL") // as River does after a minute
		r.DB.Exec("VACUUM FULL")
		packed := (r.databaseSize() - sizeBefore) / journeys

		r.DB.Exec("ALTER SYSTEM SET log_statement = 'all'")
		r.DB.Exec("SELECT pg_reload_conf()")
		r.DB.Await("all", "SHOW log_statement")
		var statements []string
		for _, statement := range server.Statements(b, func() { r.journeys(200, 1) }) {
			if name := namedStatement.FindStringSubmatch(statement); name != nil && !background.MatchString(name[1]) {
				statements = append(statements, name[1])
			}
		}
		fmt.Printf("\n%s: %.1f ms of CPU, %.1f kB as written, %.1f kB packed, %d statements: %v\n",
			b.Name(), cpu.Seconds()*1000/journeys, size/1000, packed/1000, len(statements), statements)
	})
}

// journeys takes n people through the pages, and returns the CPU time that the node and PostgreSQL used.
func (r rig) journeys(first, n int) time.Duration {
	browsers, ids := make([]*browser, n), make([]string, n)
	before := r.cpuTime()
	drive(n, func(i int) {
		br := r.browser(first + i)
		br.must(r.b, http.StatusOK, "GET", "/signup", "")
		page := br.must(r.b, http.StatusSeeOther, "POST", "/signup", signupForm(fmt.Sprint("journey", first+i)))
		br.must(r.b, http.StatusOK, "GET", page, "")
		br.close()
		browsers[i], ids[i] = br, path.Base(page)
	})
	r.sink.await(r.b, n)
	r.Settle()
	links := r.tokens(ids)
	drive(n, func(i int) {
		br := browsers[i]
		defer br.close()
		br.must(r.b, http.StatusOK, "GET", "/verify/"+links[i], "")
		account := br.must(r.b, http.StatusSeeOther, "POST", "/verify/"+links[i], "request_key=k")
		br.must(r.b, http.StatusOK, "GET", account, "")
	})
	return r.cpuTime() - before
}

// cpuTime is that of the node and of the server's processes. It needs Linux.
func (r rig) cpuTime() (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, pid := range append(strings.Split(r.DB.Rows("SELECT pid FROM pg_stat_activity"), ", "), strconv.Itoa(r.PID())) {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		if err != nil {
			continue // a vacuum that has just ended
		}
		fields := strings.Fields(string(stat))
		for _, ticks := range fields[13:15] { // in the program and in the kernel
			total += tick * time.Duration(Must(strconv.Atoi(ticks))(r.b))
		}
	}
	return total
}

func (r rig) databaseSize() float64 {
	return Must(strconv.ParseFloat(r.DB.Rows("SELECT pg_database_size(current_database())"), 64))(r.b)
}
