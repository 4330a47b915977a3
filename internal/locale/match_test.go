package locale

import (
	"strings"
	"testing"
)

func TestMatchGoesByScriptAndRegion(t *testing.T) {
	for wanted, want := range map[string]string{
		"pt-BR": "pt", "pt_BR": "pt", "JA": "ja", " it ": "it", "en-GB": "en", "es-419": "es", "de-CH-1996": "de",
		"zh": "zh-Hans", "zh-CN": "zh-Hans", "zh-SG": "zh-Hans", "zh-Hans-HK": "zh-Hans", "cmn": "zh-Hans", "zh_CN_#Hans": "zh-Hans",
		"zh-HK": "zh-Hant", "zh-TW": "zh-Hant", "zh-MO": "zh-Hant", "zh-hant": "zh-Hant", "zh_TW.Big5": "zh-Hant",
		"no": "nb", "no-NO": "nb", "nb_NO": "nb", "nn": "nb", "nn-NO": "nb", "iw": "he", "iw_IL": "he", "in-ID": "id",
		"ja_JP.UTF-8": "ja", "de_DE@euro": "de", "ru_RU.KOI8-R": "ru", "ar-EG-u-nu-arab": "ar",
		"sw, fr;q=0.5, de;q=0.7": "de", "af, ca, be, uk;q=0.1": "uk", "it;q=0, nl;q=0.1": "nl", "*, pl;q=0.5": "pl",
		"sw": "", "hi-Latn": "", "*": "", "und-IT": "", "C.UTF-8": "", "": "", "\x00": "",
	} {
		if got := ours.Match(wanted); got != want {
			t.Errorf("Match(%q) = %q; want %q", wanted, got, want)
		}
	}
}

func TestAddedLanguagesAreMatchedBesideOurs(t *testing.T) {
	const words = `help = "?"`
	app := NewWording("Shop", map[string]string{"sw": words, "pt-PT": words, "nn": words, "sr-Latn": words, "de-CH": words})
	for wanted, want := range map[string]string{
		"sw-KE": "sw", "pt-PT": "pt-PT", "pt-AO": "pt-PT", "pt-BR": "pt", "pt": "pt", "nn-NO": "nn", "no": "nb",
		"sr-Latn-RS": "sr-Latn", "sr": "", "de-CH": "de-CH", "de-AT": "de", "de-DE": "de",
	} {
		if got := app.Match(wanted); got != want {
			t.Errorf("Match(%q) = %q; want %q", wanted, got, want)
		}
	}
}

func TestOnlyTheStartOfALongListOfLanguagesIsRead(t *testing.T) {
	unknown := strings.Repeat("zu;q=0.9,", 100)
	for wanted, want := range map[string]string{"de," + unknown: "de", unknown + "de": "", strings.Repeat("a", 1000): ""} {
		if got := ours.Match(wanted); got != want {
			t.Errorf("%.20s… matched %q; want %q", wanted, got, want)
		}
	}
}

func TestALanguageHasOneCode(t *testing.T) {
	for typed, want := range map[string]string{
		"IT": "it", " sw ": "sw", "pt_pt": "pt-PT", "no": "nb", "nn": "nn", "iw": "he", "zh": "zh-Hans", "zh-hant": "zh-Hant", "zh-HK": "zh-HK",
		"zh-TW": "zh-Hant", "de-DE": "de", "ja_JP.UTF-8": "ja", "sw-KE": "sw-KE", "fa": "fa", "fil": "fil",
		"Italian": "", "xx": "", "und": "", "": "", "../en": "", "x-mine": "",
	} {
		if got, err := ParseCode(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseCode(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}
