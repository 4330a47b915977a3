package bed

import (
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Paths that several suites request.
const (
	CreatePath   = "/v1/email-verifications"
	RedeemPath   = "/v1/results/redeem"
	ResendPath   = "/verification-email/resend"
	LoginPath    = "/admin/login"
	SettingsPath = "/admin/settings"
)

// DoneURL is the return URL of an imaginary app. No test requests it.
const DoneURL = "https://app.example/done"

// Day is the unit of most calls to Advance.
const Day = 24 * time.Hour

// Keyed returns a form with a new idempotency key.
func Keyed() url.Values { return url.Values{"request_key": {rand.Text()}} }

// Decline opens a mail's "This was not me" link in a new browser, and submits the form there.
func Decline(s *Site, mail Mail) Page {
	return s.Visitor().Open("/decline/" + mail.Token()).Submit(mail.Token())
}

// Find uses the console's search.
func Find(operator *Visitor, query string) Page {
	return operator.Open("/admin/search?q=" + url.QueryEscape(query))
}

// CountsOf sums one metric of the exported counts over the days, as "label total, label total".
func CountsOf(t testing.TB, operator *Visitor, metric string) string {
	t.Helper()
	totals := map[string]int{}
	for _, row := range Must(csv.NewReader(strings.NewReader(operator.Open("/admin/counts.csv").Body)).ReadAll())(t) {
		if row[1] == metric {
			totals[row[2]] += Must(strconv.Atoi(row[3]))(t)
		}
	}
	var counts []string
	for _, label := range slices.Sorted(maps.Keys(totals)) {
		if totals[label] != 0 {
			counts = append(counts, fmt.Sprint(label, " ", totals[label]))
		}
	}
	return strings.Join(counts, ", ")
}
