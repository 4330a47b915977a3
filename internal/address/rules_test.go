package address

import (
	"fmt"
	"strings"
	"testing"
)

func TestAListOfDomainsIsReadAsPeopleWriteIt(t *testing.T) {
	for typed, want := range map[string]string{
		"": "",
		"b.example, A.Example;c.example\r\n\td.example,,":                         "a.example b.example c.example d.example",
		"@a.example *@a.example %@a.example *.a.example .a.example *@*.a.example": "a.example",
		"a.example.":                           "a.example",
		"Bücher.example xn--bcher-kva.example": "xn--bcher-kva.example",
		"＠ａ．ｅｘａｍｐｌｅ，b.example、c。example": "a.example b.example c.example",
		"*.edu .gov": "*.edu *.gov",
	} {
		list, err := ParseDomains(typed)
		if got := strings.Join(list.Entries(), " "); err != nil || got != want {
			t.Errorf("%q: got %q and %v, want %q", typed, got, err, want)
		}
	}
	for typed, cause := range map[string]string{
		"example, com": "no dot", "ana@example.com": "nothing before the @", "https://example.com": "URL", "spam*.example": "only at the start",
		"*": "only at the start", "@": "not a valid", "a..example": "not a valid", "192.0.2.1": "not a valid", `"a.example"`: "not a valid",
		"a.example>": "not a valid", "a<@b.example>": "nothing before the @", "@a<b@c.example>": "not a valid",
	} {
		if _, err := ParseDomains(typed); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", typed, err, cause)
		}
	}
}

func TestTheMostSpecificEntryDecides(t *testing.T) {
	for _, c := range []struct {
		blocked, allowed, domain string
		defect                   Defect
		suggestion               string
	}{
		{"spam.example", "", "mx.spam.example", RefusedDomain, ""},
		{"spam.example", "", "nospam.example", "", ""},
		{"bücher.example", "", "xn--bcher-kva.example", RefusedDomain, ""},
		{"", "acme.example", "eu.acme.example", "", ""},
		{"", "acme.example", "other.example", RefusedDomain, ""},
		{"guests.acme.example", "acme.example", "guests.acme.example", RefusedDomain, ""},
		{"acme.example", "staff.acme.example", "staff.acme.example", "", ""},
		{"acme.example", "acme.example", "acme.example", RefusedDomain, ""},
		{"", "mailinator.com", "x.mailinator.com", "", ""},
		{"", "*.com", "mailinator.com", Disposable, ""},
		{"", "", "gmial.com", Disposable, "ana@gmail.com"},
		{"gmail.com", "", "gmial.com", Disposable, ""},
		{"", "acme.example", "gmial.com", RefusedDomain, ""},
		{"", "acme.example", "amce.example", RefusedDomain, "ana@acme.example"},
		{"", "gmail.com email.co", "email.co", "", ""},
	} {
		blocked, _ := ParseDomains(c.blocked)
		allowed, _ := ParseDomains(c.allowed)
		rules, typed := Rules{Blocked: blocked, Allowed: allowed, BlockDisposable: true}, Address{Local: "ana", Domain: c.domain}
		var got Refusal
		if refusal := rules.Screen(typed); refusal != nil {
			got = *refusal
		} else if meant, ok := rules.Suggest(typed); ok {
			got.Suggestion = meant.String()
		}
		if got.Defect != c.defect || got.Suggestion != c.suggestion {
			t.Errorf("%+v: got %#v", c, got)
		}
	}
}

func BenchmarkScreenWithLongLists(b *testing.B) {
	rules := Rules{BlockDisposable: true}
	for i := range 1000 {
		rules.Blocked = append(rules.Blocked, fmt.Sprintf("blocked%04d.example", i))
		rules.Allowed = append(rules.Allowed, fmt.Sprintf("allowed%04d.example", i))
	}
	for name, domain := range map[string]string{"accepted": "mx.allowed0500.example", "refused": "other.example"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = rules.Screen(Address{Local: "ana", Domain: domain})
			}
		})
	}
}
