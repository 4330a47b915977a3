package settings

import (
	"encoding/json"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
)

var spellings = []struct{ name, typed, want, cause string }{
	{"cooldown", " 30 s, 2 Minutes,5m, ", "30s,2m,5m", ""},
	{"cooldown", "１０ｓ", "10s", ""},
	{"cooldown", "1m30s", "1m30s", ""},
	{"cooldown", "1 hour 30 min, 2h", "1h30m,2h", ""},
	{"cooldown", "30s 2m 5m", "", "put commas between them"},
	{"cooldown", "10s, 2m 5m", "", `"2m 5m" is several waits`},
	{"cooldown", "30s2m", "", "commas"},
	{"cooldown", "30s; 2m", "", "commas"},
	{"cooldown", "1 2 5m", "", "commas"},
	{"link_lifetime", "1h 2h", "", "give one"},
	{"link_lifetime", "1 000s", "", "give one"},
	{"link_lifetime", "1d 12h", "1d12h", ""},
	{"link_lifetime", "1 day, 12 hours and 30 minutes", "1d12h30m", ""},
	{"link_lifetime", "1.5 days", "1.5d", ""},
	{"link_lifetime", "2 weeks 1 day", "2w1d", ""},
	{"link_lifetime", "24\u00a0h 30\u202fmin", "24h30m", ""},
	{"link_lifetime", "P1DT12H", "1d12h", ""},
	{"link_lifetime", "PT30M", "30m", ""},
	{"link_lifetime", "٣٠m", "30m", ""},
	{"link_lifetime", "P1M", "", "not a duration"},
	{"link_lifetime", "1 month", "", "not a duration"},
	{"link_lifetime", "1d 12", "", "not a duration"},
	{"link_lifetime", "1d -12h", "", "not a duration"},
	{"link_lifetime", "1,5d", "", "1.5h"},
	{"remind_after", "1,5h", "", "1.5h"},
	{"remind_after", "1 day, 12 hours", "", "one time or two"},
	{"remind_after", "12 hours, 1 day", "12h,1d", ""},
	{"remind_after", "48h,2h", "48h,2h", ""},
	{"remind_after", "1h,90m", "1h,90m", ""},
	{"link_lifetime", "12h 1d", "", "give one"},
	{"link_lifetime", "30d 12h", "", "30 d 12 h is not between"},
	{"remind_after", "1d 12h، ۳d", "1d12h,3d", ""},
	{"cooldown", "1470m", "", "24 h 30 min is not between"},
	{"mails_per_day", "१२", "12", ""},
	{"cooldown", "60", "", "its unit"},
	{"cooldown", "1,5m", "", "a point for decimals, as in 1.5h, and give each number its unit"},
	{"cooldown", "500ms", "", "not between 1s and 24h"},
	{"cooldown", "", "", "not a duration"},
	{"retention", "90 days", "90d", ""},
	{"retention", "6d", "", "7d"},
	{"retention", "99999999999d", "", "not a duration"},
	{"mails_per_day", "+12\n", "12", ""},
	{"mails_per_day", "1,000", "", "digits only"},
	{"mails_per_day", "0", "", "from 1"},
	{"token_policy", "Rotate", "rotate", ""},
	{"public_signup", "maybe", "", "true or false"},
	{"accent_color", "F0a", "#ff00aa", ""},
	{"accent_color", "red;}", "", "hex"},
	{"return_urls", "https://a.example/x,\r\n https://b.example", "https://a.example/x,https://b.example", ""},
	{"return_urls", "a.example", "", "https://"},
	{"link_url", "https://a.example/v", "", "{token}"},
	{"logo_url", "javascript:x", "", "https://"},
	{"product_name", "a\r\nBcc: b", "", "one line"},
}

func TestValuesAreReadAsTypedOrRefusedWithTheCause(t *testing.T) {
	for _, c := range spellings {
		s, err := Defaults().With(Values{c.name: c.typed})
		switch {
		case c.cause != "" && (err == nil || !strings.Contains(err.Error(), c.cause)):
			t.Errorf("%s=%q gave %v; want %q", c.name, c.typed, err, c.cause)
		case c.cause == "" && (err != nil || s.Values[c.name] != c.want):
			t.Errorf("%s=%q gave %v, %v; want %q", c.name, c.typed, s, err, c.want)
		}
	}
}

func TestWaitsThatWereStoredRunTogetherKeepTheirMeaning(t *testing.T) {
	stored, err := fromStored(Values{"cooldown": "30s2m5m"})
	if err != nil {
		t.Fatal(err)
	}
	if stored.CooldownAfter(1).Seconds() != 450 {
		t.Errorf("the cooldown is %v", stored.Cooldowns)
	}
}

func TestDurationIsShownReadablyAndCanBeTypedBack(t *testing.T) {
	for typed, want := range map[string]string{
		"1m": "60s", "90s": "90s", "150s": "2 min 30 s", "1h 30m": "90m", "1d": "24h", "1d 12h": "36h", "1470m": "24 h 30 min",
		"100h": "4 d 4 h", "0.1d": "2 h 24 min", "1.1d": "26 h 24 min", "2w": "14d", "3650d": "3650d", "7d 1s": "7 d 1 s", "1500ms": "1.5s",
	} {
		d, _ := ParseDuration(typed)
		again, err := ParseDuration(FormatDuration(d))
		if got := FormatDuration(d); got != want || again != d {
			t.Errorf("%s is shown as %q, which gives %v, %v; want %q", typed, got, again, err, want)
		}
	}
}

func TestPrintedDurationsAreReadableAndChangeNothingWhenApplied(t *testing.T) {
	current, _ := Defaults().With(Values{"link_lifetime": "1470m", "cooldown": "1m,150s"})
	var printed strings.Builder
	_ = current.Print(&printed)
	for _, want := range []string{"\nlink_lifetime=24 h 30 min\n", "\ncooldown=1m,2 min 30 s\n", "\nremind_after=\n"} {
		if !strings.Contains(printed.String(), want) {
			t.Errorf("%q is not printed", want)
		}
	}
	file, err := ReadFile(strings.NewReader(printed.String()), current)
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range file.Values {
		if value != current.Values[name] {
			t.Errorf("%s changes from %q to %q", name, current.Values[name], value)
		}
	}
}

func TestMailKeepsTheWordsOfTheReleaseThatSavedItsLifetime(t *testing.T) {
	earlier, err := Decode(ledger.DefaultApp, 1, []byte(`{"link_lifetime": "1470m"}`))
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := json.Marshal(earlier.Values)
	later, _ := Decode(ledger.DefaultApp, 2, saved)
	for want, s := range map[string]*Settings{"1470 minutes": earlier, "24 hours 30 minutes": later} {
		if got := s.SpellLifetime(s.Printer("en"), s.LinkLife(ledger.PurposeVerify)); got != want {
			t.Errorf("version %d says %q; want %q", s.Version, got, want)
		}
	}
}

// What is saved is read again on every node, so it must read as itself.
func FuzzValue(f *testing.F) {
	for _, c := range spellings {
		f.Add(c.name, c.typed)
	}
	f.Fuzz(func(t *testing.T, name, typed string) {
		s, err := Defaults().With(Values{name: typed})
		if err != nil {
			return
		}
		field, _ := fieldNamed(name)
		if again, err := field.check(s.Values[name]); err != nil || again != s.Values[name] || strings.Contains(s.Values[name], "\x00") {
			t.Fatalf("%s=%q is saved as %q, which gives %v", name, typed, s.Values[name], err)
		}
	})
}
