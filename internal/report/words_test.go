package report

import (
	"testing"
	"time"
)

func TestAZoneHasANameThatACustomerCanRead(t *testing.T) {
	for name, want := range map[string]string{
		"":                               "UTC",
		"Etc/GMT+3":                      "UTC-3",
		"America/Sao_Paulo":              "Sao Paulo time (UTC-3)",
		"America/Argentina/Buenos_Aires": "Buenos Aires time (UTC-3)",
		"Asia/Kathmandu":                 "Kathmandu time (UTC+5:45)",
		"Europe/London":                  "London time (UTC)",
		"Australia/Brisbane":             "Brisbane time (UTC+10)",
	} {
		zone, err := ParseZone(name)
		if got := zoneName(time.Date(2030, 1, 1, 0, 0, 0, 0, zone)); err != nil || got != want {
			t.Errorf("%q is %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestALongCooldownKeepsItsMinutes(t *testing.T) {
	for d, want := range map[time.Duration]string{90 * time.Minute: "90 min", 210 * time.Minute: "3 h 30 min", 4 * time.Hour: "4 h"} {
		if got := spellDuration(d); got != want {
			t.Errorf("%v is %q; want %q", d, got, want)
		}
	}
}
