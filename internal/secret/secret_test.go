package secret

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"
)

const token = "abcdefghijklmnopqrstuvwxyz234567"

// codes and links have what each input reads as, or "" if it is refused.
var codes = map[string]string{
	"012345":                   "012345",
	"012 345":                  "012345",
	" 012-345.\n":              "012345",
	"０１２　３４５":                  "012345",
	"٠١٢٣٤٥":                   "012345",
	"\u202a012\u00a0345\u202c": "012345",
	"𝟘𝟙𝟚𝟛𝟜𝟝":                   "012345",

	"12345":   "",
	"0123456": "",
	"O12345":  "",
	"":        "",
}

var links = map[string]string{
	token:                             token,
	token + "%20":                     token,
	strings.ToUpper(token) + "?utm=x": token,

	"<https://v.example/verify/" + token + ">.":                             token,
	"https://v.example/verify/" + token[:9] + "\r\n " + token[9:]:           token,
	"https://safe.example/?url=https%3A%2F%2Fv.example%2Fverify%2F" + token: token,

	token[1:]:   "",
	token + "a": "",
	"":          "",
}

func TestCodesAndLinksAreReadAsPeoplePasteThem(t *testing.T) {
	for typed, want := range codes {
		got, ok := ParseCode(typed)
		wantOK := want != ""
		if ok != wantOK || (ok && got != want) {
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
	oldKey := NewServerKey()
	before, _ := ParseServerKeys(oldKey)
	rotated, _ := ParseServerKeys(NewServerKey() + ", " + oldKey)
	tokenID := uuid.New()

	first, _ := before.Derive(before.CurrentID(), tokenID, 6)
	if len(first.Link) != 32 {
		t.Errorf("the link's secret is %q; want 32 characters", first.Link)
	}
	if again, _ := rotated.Derive(before.CurrentID(), tokenID, 6); again != first {
		t.Errorf("after a rotation the old server key gives %v; want %v", again, first)
	}
	if other, _ := rotated.Derive(rotated.CurrentID(), tokenID, 6); other.Link == first.Link {
		t.Error("two server keys give the same link")
	}
	if _, ok := before.Derive(rotated.CurrentID(), tokenID, 6); ok {
		t.Error("a credential was derived without its server key")
	}
}

func FuzzParseCode(f *testing.F) { fuzzParser(f, codes, ParseCode, `^([0-9]{6}|[0-9]{8})$`) }
func FuzzParseLink(f *testing.F) { fuzzParser(f, links, ParseLink, `^[a-z2-7]{32}$`) }

func fuzzParser(f *testing.F, seeds map[string]string, parse func(string) (string, bool), shape string) {
	for seed := range seeds {
		f.Add(seed)
	}
	clean := regexp.MustCompile(shape)
	f.Fuzz(func(t *testing.T, typed string) {
		got, ok := parse(typed)
		if !ok {
			return
		}
		again, _ := parse(got)
		if !clean.MatchString(got) || again != got {
			t.Fatalf("%q gave %q, which reads as %q", typed, got, again)
		}
	})
}
