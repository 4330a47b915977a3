package address

import (
	"errors"
	"strings"
	"testing"
)

var accepted = map[string]string{
	"Ana@Example.COM":                        "Ana@example.com",
	"\u00a0\tana@example.com\u200b\r\n":      "ana@example.com",
	"\u202aana@example.com\u202c":            "ana@example.com",
	"MAILTO:ana%2Bx@example.com?subject=hi":  "ana+x@example.com",
	"Silva, Ana <ana@example.com>;":          "ana@example.com",
	`"Ana S." <mailto:ana@example.com>`:      "ana@example.com",
	"o’brien@example.com":                    "o'brien@example.com",
	"ａｎａ＠ｅｘａｍｐｌｅ．ｃｏｍ":                        "ana@example.com",
	"jose\u0301@Bücher.example":              "josé@xn--bcher-kva.example",
	strings.Repeat("a", 64) + "@example.com": strings.Repeat("a", 64) + "@example.com",
}

var refused = []struct {
	typed string
	want  Defect
}{
	{" ", Empty},
	{"ana.example.com", NoAt},
	{"a@example.com b@example.com", Several},
	{"A <a@example.com>, B <b@example.com>", Several},
	{"a\x00@example.com", Control},
	{"a@example.com\r\nBcc: x", Control},
	{"\xff@example.com", Control},
	{"a na@example.com", Space},
	{"a\u200bna@example.com", Space},
	{`"a b"@example.com`, Quoted},
	{".ana@example.com", BadLocal},
	{"@example.com", BadLocal},
	{"ana(x)@example.com", BadLocal},
	{"ana@example..com", BadDomain},
	{"ana@example,com", BadDomain},
	{"ana@-example.com", BadDomain},
	{"ana@[192.0.2.1]", IPLiteral},
	{"ana@192.0.2.1", NumericEnding},
	{"ana@example.com.", TrailingDot},
	{"ana@localhost", NoDot},
	{strings.Repeat("é", 33) + "@example.com", LocalTooLong},
	{"ana@" + strings.Repeat("a", 60) + "ü.com", LabelTooLong},
	{"ana@" + strings.Repeat("abcdefghi.", 25) + "com", TooLong},
	{"e\u0301@" + strings.Repeat("abcdefghi.", 24) + "example.com", TooLong},
}

func TestParseTakesWhatPeoplePaste(t *testing.T) {
	for typed, want := range accepted {
		got, err := Parse(typed)
		if err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestParseNamesTheCauseOfARefusal(t *testing.T) {
	for _, c := range refused {
		if _, err := Parse(c.typed); !errors.Is(err, c.want) {
			t.Errorf("Parse(%q) gave %v; want %s", c.typed, err, string(c.want))
		}
	}
}

func TestOnlyGmailFoldsDots(t *testing.T) {
	mailboxes := map[string]string{
		"A.na+x@googlemail.com": "ana@gmail.com",
		"A.na+x@example.com":    "a.na@example.com",
		"É@example.com":         "É@example.com",
	}
	for email, want := range mailboxes {
		if got := Stored(email).Mailbox(); got != want {
			t.Errorf("the mailbox of %s is %s; want %s", email, got, want)
		}
	}
}

func TestSuggestionMendsATypo(t *testing.T) {
	suggestions := map[string]string{
		"ana@gmil.com":     "ana@gmail.com",
		"ana@gmial.com":    "ana@gmail.com",
		"ana@hotmial.com":  "ana@hotmail.com",
		"ana@gmail.con":    "ana@gmail.com",
		"ana@gmail.co":     "ana@gmail.com",
		"ana@comcast.ne":   "ana@comcast.net",
		"ana@hotmial.fr":   "ana@hotmail.fr",
		"ana@yahoo.co.ul":  "ana@yahoo.co.uk",
		"ana@yahoo.cm.br":  "ana@yahoo.com.br",
		"ａｎａ１@example.com": "ana1@example.com",
		"ａna@gmial.com":    "ana@gmail.com",
	}
	for typed, want := range suggestions {
		if got, _ := Stored(typed).Suggestion(); got.String() != want {
			t.Errorf("%s suggests %s; want %s", typed, got, want)
		}
	}
}

func TestSuggestionSparesRealAddresses(t *testing.T) {
	emails := []string{"josé@example.com", "山田@example.jp", "ｱﾅ@example.jp", "ａ（ｂ@example.com"}
	for domain := range strings.FieldsSeq(`gmail.com ymail.com mail.com ge.com example.com
		hotmail.se hotmail.gr hotmail.fi hotmail.ee hotmail.co.za yahoo.se yahoo.gr yahoo.com.ar yahoo.com.tr yahoo.co.kr
		yandex.ua yandex.eu orange.ro t-online.hu uol.com.ar aol.com.br proton.de`) {
		emails = append(emails, "ana@"+domain)
	}
	for _, email := range emails {
		if got, suggested := Stored(email).Suggestion(); suggested {
			t.Errorf("%s suggests %s", email, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for typed := range accepted {
		f.Add(typed)
	}
	for _, c := range refused {
		f.Add(c.typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		parsed, err := Parse(typed)
		if err != nil {
			if cause, _ := errors.AsType[Defect](err); Causes[cause] == "" {
				t.Fatalf("%q was refused with no cause: %v", typed, err)
			}
			return
		}
		email := parsed.String()
		again, err := Parse(email)
		if err != nil || again != parsed {
			t.Fatalf("%q gave %q, which reads as %q, %v", typed, email, again, err)
		}
		if Stored(email) != parsed {
			t.Fatalf("%q gave %q, which Stored splits differently", typed, email)
		}
		if len(email) > maxAddress || strings.ContainsAny(email, "\x00\r\n <>,\"") {
			t.Fatalf("%q gave %q, which is not safe to mail", typed, email)
		}
	})
}
