package locale

import (
	"strings"
	"testing"
	"time"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestWhatAnAppLeavesOutFallsBack(t *testing.T) {
	app := NewWording("{code} & Co", map[string]string{
		"de":    `mail_button = "Los, {product}"`,
		"de-CH": `sign_out = "Tschau"`,
		"sw":    "sign_out = \"Toka\"\nhours.other = \"saa {count}\"",
		"fa":    `sign_out = "خروج"`,
	})
	expect(t, app.In("de").T("mail_button"), "Los, {code} & Co")
	expect(t, app.In("de").T("sign_out"), "Abmelden")
	expect(t, app.In("de-CH").T("sign_out"), "Tschau")
	expect(t, app.In("de-CH").T("mail_button"), "Los, {code} & Co")
	expect(t, app.In("sw").T("try_again"), "Try again")
	expect(t, app.In("sw").Lifetime(time.Hour), "saa 1")
	expect(t, app.In("sw").Lifetime(time.Minute), "1 minute")
	expect(t, app.In("fa").Direction(), "rtl")
	expect(t, app.In("fa").T("try_again"), "\u2066Try again\u2069")
	expect(t, app.In("zu").Language, "en")
}

func TestSubjectThatNeedsACodeIsPassedOverWithoutOne(t *testing.T) {
	p := NewWording("Shop", map[string]string{"en": `mail_subject = "{code} is your code"`}).In("en")
	expect(t, p.Subject("mail_subject", "123456"), "123456 is your code")
	expect(t, p.Subject("mail_subject", ""), "Verify your email address for Shop")
}

func TestBadFileIsRefusedByItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`mail_buton = "Go"`:                 "mail_buton: there is no message",
		`mail.button = "Go"`:                "mail.button: there is no message",
		`mail_button = "Go {name}"`:         "{name} is no placeholder",
		`mail_button = "Go {{.Product}}"`:   "{.Product} is no placeholder",
		`mail_button = "Go {{product}}"`:    "a brace is left over",
		`mail_button = "Go {product"`:       "a brace is left over",
		`mail_button = "In {time}"`:         "{time} is no placeholder",
		`mail_opening = "{code}"`:           "only in a subject",
		`mail_subject = "A\r\nBcc: b"`:      "give one line",
		`mail_button = 7`:                   "give words in double quotes",
		`mail_button = ["Go"]`:              "give words in double quotes",
		`mail_button = Go`:                  `A line reads: id = "Words"`,
		`mail_button = “Go”`:                `A line reads: id = "Words"`,
		`help = "Twice"`:                    "already been defined",
		`days = "{count} days"`:             "give each plural form",
		`days = { several = "{count}" }`:    "days.several: there is no message",
		`hours.other = "hours"`:             "it lacks {count}",
		`mail_help = "Write to us"`:         "it lacks {address}",
		`mail_link_note = "It works."`:      "it lacks {time}",
		`mail_button = "Go, *|FNAME|*"`:     "*|FNAME|* is another tool's",
		`hours.other = "%{count} hours"`:    "%{count} is another tool's",
		`mail_button = "Hallo %s"`:          "%s is another tool's",
		`mail_button = "Hallo %1$s"`:        "%1$s is another tool's",
		`days.one = "{n}"`:                  "{n} is no placeholder",
		"mail_button = \"Best\uFFFDtigen\"": "not UTF-8",
	} {
		_, err := ParseFile("en", "# Ours\nhelp = \"Help?\"\n"+line+"\n")
		if err == nil || !strings.Contains(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave: %v", line, err)
		}
	}
}

func TestOnlyAFormForOneNumberMayLeaveOutTheCount(t *testing.T) {
	for form, isAllowed := range map[string]bool{
		"en hours.one": true, "fr hours.one": true, "pl hours.one": true, "ar hours.two": true, "he days.two": true,
		"ru hours.one": false, "sl hours.two": false, "pl hours.few": false, "ja hours.other": false, "ru hours.other": false,
	} {
		code, id, _ := strings.Cut(form, " ")
		if err := CheckMessage(code, id, "words"); (err == nil) != isAllowed {
			t.Errorf("%s gave %v", form, err)
		}
	}
}

func TestExportImportsAsItWas(t *testing.T) {
	own := Messages{"mail_button": "Say \"go\" \\ 🙂\u200F", "days.other": "{count} d"}
	for _, code := range []string{"en", "ru", "ar", "he", "sw", "pt-PT"} {
		exported, err := ParseFile(code, ours.Export(code))
		if left := ours.Differences(code, exported); err != nil || len(left) > 0 {
			t.Errorf("%s: our own words would be stored: %v, %v", code, left, err)
		}

		app := NewWording("Shop", map[string]string{code: own.Encode()})
		exported, _ = ParseFile(code, app.Export(code))
		again := NewWording("Shop", map[string]string{code: app.Differences(code, exported).Encode()})
		expect(t, again.In(code).T("mail_button"), own["mail_button"])
		expect(t, again.Export(code), app.Export(code))
	}
}

func TestAnEditChangesOnlyItsOwnMessageOrUnit(t *testing.T) {
	stored := Messages{"help": "Need help?", "days.one": "{count} day", "days.other": "{count} d"}
	app := ours.With("en-GB", stored)
	const days, help = "days.one = \"{count} day\"\ndays.other = \"{count} d\"\n", "help = \"Need help?\"\n"
	for _, c := range []struct {
		edits Messages
		want  string
	}{
		{Messages{}, days + help},
		{Messages{"not_me": "No"}, days + help + "not_me = \"No\"\n"},
		{Messages{"help": ""}, days},
		{Messages{"days.other": ""}, help},
		{Messages{"days.other": "{count} days"}, help},
		{Messages{"hours.one": "an hour"}, days + help + "hours.one = \"an hour\"\nhours.other = \"{count} hours\"\n"},
	} {
		expect(t, app.Edited("en-GB", c.edits).Encode(), c.want)
	}
}
