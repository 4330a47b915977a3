package settings

import (
	"strings"
	"testing"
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
	{"cooldown", "60", "", "its unit"},
	{"cooldown", "1,5m", "", `"1" is not a duration`},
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
