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
		"de_Sie": "de", "de-Sie": "de",
		"nl_NL_formal": "nl", "de_CH_informal": "de", "pt_PT_ao90": "pt", "es-ES_tradnl": "es", "de_DE_formal;q=0.9, fr;q=0.1": "de",
		"zh_HK_#Hans": "zh-Hans", "zh_CN_#Hant": "zh-Hant", "zh__#Hant": "zh-Hant", "zh_CN_#Hant_x-java": "zh-Hant", "zh-Hans_HK": "zh-Hans",
		"ja_JP_JP_#u-ca-japanese": "ja", "no_NO_NY": "nb", "en_US_POSIX": "en", "fr_FR@calendar=gregorian": "fr",
		"zh-rTW": "zh-Hant", "pt-rBR": "pt", "b+zh+Hant": "zh-Hant", "zh-CHS": "zh-Hans", "zh-CHT": "zh-Hant", "zh-cmn-Hant": "zh-Hant",
		"sw, fr;q=0.5, de;q=0.7": "de", "af, ca, be, uk;q=0.1": "uk", "it;q=0, nl;q=0.1": "nl", "*, pl;q=0.5": "pl",
		"de-DE,de;q=0.9,zz;q=0.1": "de", "xx, no such thing, fr": "fr",
		"sw": "", "hi-Latn": "", "*": "", "und-IT": "", "C.UTF-8": "", "": "", "\x00": "",
	} {
		if got := ours.Match(wanted); got != want {
			t.Errorf("Match(%q) = %q; want %q", wanted, got, want)
		}
	}
}

func TestAddedLanguagesAreMatchedBesideOurs(t *testing.T) {
	const words = `help = "?"`
	app := NewWording("Shop", map[string]string{"sw": words, "pt-PT": words, "nn": words, "sr-Latn": words, "de-CH": words, "it-IT": words})
	for wanted, want := range map[string]string{
		"sw-KE": "sw", "pt-PT": "pt-PT", "pt-AO": "pt-PT", "pt-BR": "pt", "pt": "pt", "nn-NO": "nn", "no": "nb",
		"sr_RS@latin": "sr-Latn", "sr_RS.UTF-8@latin": "sr-Latn", "sr_RS_#Latn": "sr-Latn", "pt_PT_ao90": "pt-PT", "no_NO_NY": "nn",
		"sr-Latn-RS": "sr-Latn", "sr": "", "de-CH": "de-CH", "de-AT": "de", "de-DE": "de", "it-IT,it;q=0.9": "it-IT", "it,en": "it",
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
		"IT": "it", "\u200Bsw": "sw", "pt_pt": "pt-PT", "no": "nb", "nn": "nn", "iw": "he", "zh": "zh-Hans", "zh-hant": "zh-Hant", "zh-HK": "zh-HK",
		"pt-br": "pt-BR", "de_DE": "de-DE", "ja_JP.UTF-8": "ja-JP", "sw-KE": "sw-KE", "fa": "fa", "fil": "fil",
		"sr@latin": "sr-Latn", "sr_RS.UTF-8@latin": "sr-Latn-RS", "uz@cyrillic": "uz-Cyrl", "sr@cyrillic": "sr", "de_DE@euro": "de-DE",
		"zh_HK_#Hans": "zh-Hans-HK", "zh_CN_#Hans": "zh-CN", "zh-Hans-CN": "zh-Hans-CN", "pt-rPT": "pt-PT",
		"sr@ije": "", "de_Sie": "", "ca@valencia": "", "ca-valencia": "", "de_DE_formal": "", "de-x-formal": "",
		"Italian": "", "xx": "", "und": "", "": "", "../en": "", "x-mine": "",
	} {
		if got, err := ParseCode(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseCode(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestNoTwoLanguagesShareAName(t *testing.T) {
	for code, want := range map[string]string{
		"zh-Hant": "繁體中文, Traditional Chinese",
		"zh-HK":   "繁體中文 (HK), Chinese (Hong Kong SAR China)",
		"pt-BR":   "português (BR), Portuguese (Brazil)",
		"sr-Latn": "српски (Latn), Serbian (Latin)",
		"tlh":     "Klingon, Klingon",
	} {
		expect(t, NativeName(code)+", "+NameOf(code), want)
	}
}
