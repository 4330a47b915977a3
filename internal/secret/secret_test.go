package secret

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"
)

const token = "abcdefghijklmnopqrstuvwxyz234567"

var codes = map[string]string{
	"012345": "012345", "012 345": "012345", " 012-345.\n": "012345", "０１２　３４５": "012345", "٠١٢٣٤٥": "012345", "\u202a012\u00a0345\u202c": "012345", "𝟘𝟙𝟚𝟛𝟜𝟝": "012345",
	"12345": "", "0123456": "", "O12345": "", "": "",
}

var links = map[string]string{
	token: token, "<https://v.example/verify/" + token + ">.": token, strings.ToUpper(token) + "?utm=x": token, token + "%20": token,
	"https://v.example/verify/" + token[:9] + "\r\n " + token[9:]:           token,
	"https://safe.example/?url=https%3A%2F%2Fv.example%2Fverify%2F" + token: token,
	token[1:]: "", token + "a": "", "": "",
}

func TestCodesAndLinksAreReadAsPeoplePasteThem(t *testing.T) {
	for typed, want := range codes {
		if got, ok := ParseCode(typed); ok != (want != "") || ok && got != want {
			t.Errorf("ParseCode(%q) = %q, %t; want %q", typed, got, ok, want)
		}
	}
	for pasted, want := range links {
		if got, _ := ParseLink(pasted); got != want {
			t.Errorf("ParseLink(%q) = %q; want %q", pasted, got, want)
		}
	}
}

func TestCredentialNeedsItsKey(t *testing.T) {
	one, two, id := NewServerKey(), NewServerKey(), uuid.New()
	old, _ := ParseServerKeys(one)
	both, _ := ParseServerKeys(two + ", " + one)
	first, _ := old.Derive(old.CurrentID(), id)
	again, _ := both.Derive(old.CurrentID(), id)
	other, _ := both.Derive(both.CurrentID(), id)
	if _, derivable := old.Derive(both.CurrentID(), id); derivable || first != again || first.Link == other.Link || len(first.Link) != 32 {
		t.Errorf("derived %v, %v and %v; without the key: %t", first, again, other, derivable)
	}
}

func FuzzParseCode(f *testing.F) { fuzzParser(f, codes, ParseCode, `^[0-9]{6}$`) }
func FuzzParseLink(f *testing.F) { fuzzParser(f, links, ParseLink, `^[a-z2-7]{32}$`) }

func fuzzParser(f *testing.F, seeds map[string]string, parse func(string) (string, bool), shape string) {
	for seed := range seeds {
		f.Add(seed)
	}
	clean := regexp.MustCompile(shape)
	f.Fuzz(func(t *testing.T, typed string) {
		got, ok := parse(typed)
		if again, _ := parse(got); ok && (!clean.MatchString(got) || again != got) {
			t.Fatalf("%q gave %q, which reads as %q", typed, got, again)
		}
	})
}
