package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongListOfDomainsIsSavedUpToItsLimitAndDescribedBriefly(t *testing.T) {
	var typed strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&typed, "spam%04d.example\r\n", i)
	}
	long, err := Defaults().With(Values{"blocked_domains": typed.String()})
	if err != nil {
		t.Fatal(err)
	}
	longer, err := long.With(Values{"blocked_domains": long.Values["blocked_domains"] + " *@New.example"})
	if err != nil {
		t.Fatal(err)
	}
	want := Detail{"blocked_domains", "1000 domains", "1001 domains, with new.example"}
	if got := longer.ChangesFrom(long)[0].Details()[0]; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := long.With(Values{"blocked_domains": strings.Repeat(typed.String(), 2)}); err == nil || !strings.Contains(err.Error(), "20000 bytes") {
		t.Errorf("got %v, want the limit", err)
	}
}
