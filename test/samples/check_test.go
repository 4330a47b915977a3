//go:build samples

package samples

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestTheAddressCheckAgreesWithACreate(t *testing.T) {
	var addresses []string
	for line := range strings.Lines(read(t, "addresses.jsonl")) {
		var sample struct{ Address string }
		Check(t, json.Unmarshal([]byte(line), &sample))
		addresses = append(addresses, sample.Address)
	}
	// Every eighth disposable domain makes a list near the size limit. Some addresses are on that list, and some are only disposable.
	var blocked []string
	for i, domain := range strings.Fields(read(t, "disposable-domains.txt")) {
		if i%8 == 0 {
			blocked = append(blocked, domain)
		}
		if i%50 == 0 {
			addresses = append(addresses, "ana@"+domain)
		}
	}
	s := NewSite(t)
	s.Set("block_disposable=true", "blocked_domains="+strings.Join(blocked, "\n"))
	s.Command("blocks", "add", "test@iana.org")

	reasons := map[string]int{}
	var times []time.Duration
	for i, typed := range addresses {
		began := time.Now()
		check := s.Post("/v1/addresses/check", "", Fields{"email": typed}).Want(200)
		times = append(times, time.Since(began))
		reason := check.Get("reason")
		reasons[reason]++

		created := s.Create(fmt.Sprint(i), typed)
		Equal(t, "whether a create refuses "+typed, created.Status == 422, reason != "null" && reason != "blocked")
		Equal(t, "whether a create finds a block on "+typed, created.Get("reason") == "blocked", reason == "blocked")
		if suggested := check.Get("suggested_email"); created.Status != 422 || suggested != "null" {
			Equal(t, "the suggestion for "+typed, created.Get("suggested_email"), suggested)
		}
		if created.Status != 422 {
			s.Read(created.Path()).Want(200, "email="+check.Get("email"))
		}
	}
	slices.Sort(times)
	t.Logf("%d addresses and %d blocked domains gave %v. The median check took %v.", len(addresses), len(blocked), reasons, times[len(times)/2])
}
