package locale

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

// placeholders returns each message's id with the placeholders that it uses.
func placeholders(t *testing.T, code string) map[string]string {
	t.Helper()
	var messages map[string]any
	if _, err := toml.DecodeFS(files, code+".toml", &messages); err != nil {
		t.Fatal(err)
	}
	used := map[string]string{}
	for id, message := range messages {
		if text := fmt.Sprint(message); text != "" {
			used[id] = fmt.Sprint(slices.Compact(regexp.MustCompile(`{{.*?}}`).FindAllString(text, -1)))
		}
	}
	return used
}

func TestNoLanguageLacksAMessage(t *testing.T) {
	english := placeholders(t, "en")
	for _, language := range Languages {
		translated := placeholders(t, language.Code)
		for _, id := range slices.Concat(slices.Collect(maps.Keys(english)), slices.Collect(maps.Keys(translated))) {
			if translated[id] != english[id] {
				t.Errorf("%s: %s has the placeholders %q, and English %q", language.Code, id, translated[id], english[id])
			}
		}
		for _, n := range []time.Duration{1, 2, 59} {
			if words := In(language.Code).Lifetime(n * time.Second); !regexp.MustCompile(fmt.Sprintf(`^%d ?\pL+$`, n)).MatchString(words) {
				t.Errorf("%s spells %d seconds %q", language.Code, n, words)
			}
		}
	}
}

func TestEveryMessageThatTheCodeNamesExists(t *testing.T) {
	var ids []string
	for cause := range address.Causes {
		ids = append(ids, "address_"+string(cause))
	}
	for _, reason := range ledger.Reasons {
		ids = append(ids, "press_"+string(reason))
	}
	for _, pattern := range []string{"../../web/pages/*.go", "../../views/pages/*.templ", "../delivery/*.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			source, _ := os.ReadFile(path)
			for _, match := range regexp.MustCompile(`(?:\.T\(|\.Words\(|(?:Label|Hint|message): +|CodeLock = )"(\w*[a-z])"|"([a-z]\w+_(?:title|body|button))"`).FindAllStringSubmatch(string(source), -1) {
				ids = append(ids, match[1]+match[2])
			}
		}
	}
	english := placeholders(t, "en")
	if missing := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return english[id] != "" }); len(missing) > 0 || len(ids) < 80 {
		t.Errorf("of %d messages named, these are missing: %v", len(ids), missing)
	}
}

func TestMissingMessageIsShownByItsID(t *testing.T) {
	if got := In("de").T("no_such_message"); got != "no_such_message" {
		t.Errorf("a missing message reads %q", got)
	}
}

func TestMatchTakesTagsAndHeaders(t *testing.T) {
	for wanted, want := range map[string]string{"pt-BR": "pt", "pt_BR": "pt", "JA": "ja", "sv, fr;q=0.5, de;q=0.7": "de", "sv": "", "*": "", "": "", "\x00": ""} {
		if got := Match(wanted); got != want {
			t.Errorf("Match(%q) = %q; want %q", wanted, got, want)
		}
	}
}
