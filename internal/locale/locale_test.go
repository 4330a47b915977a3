package locale

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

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
			words := In(language.Code).Lifetime(n * time.Second)
			numberAndUnit := regexp.MustCompile(fmt.Sprintf(`^%d ?\pL+$`, n))
			if !numberAndUnit.MatchString(words) {
				t.Errorf("%s spells %d seconds %q", language.Code, n, words)
			}
		}
	}
}

// messageID finds an id in source code: either where a message is asked for, or by the ending of the id.
var messageID = regexp.MustCompile(
	`(?:\.T\(|\.Words\(|(?:Label|Hint|message): +|CodeLock = )"(\w*[a-z])"` +
		`|"([a-z]\w+_(?:title|body|button))"`)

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
			for _, match := range messageID.FindAllStringSubmatch(string(source), -1) {
				ids = append(ids, match[1]+match[2])
			}
		}
	}
	english := placeholders(t, "en")
	for _, id := range ids {
		if english[id] == "" {
			t.Errorf("the message %s is missing", id)
		}
	}
	if len(ids) < 80 {
		t.Errorf("only %d ids were found, so the search above no longer fits the source", len(ids))
	}
}

func TestMissingMessageIsShownByItsID(t *testing.T) {
	if got := In("de").T("no_such_message"); got != "no_such_message" {
		t.Errorf("a missing message reads %q", got)
	}
}

func TestMessageThatALanguageLacksIsShownInEnglish(t *testing.T) {
	bundle := i18n.NewBundle(language.English)
	bundle.MustAddMessages(language.English, &i18n.Message{ID: "new", Other: "Not translated yet"})
	bundle.MustAddMessages(language.German, &i18n.Message{ID: "old", Other: "Übersetzt"})
	german := Printer{Language: "de", localizer: i18n.NewLocalizer(bundle, "de")}
	if got := german.T("new"); got != "Not translated yet" {
		t.Errorf("a message that German lacks reads %q", got)
	}
}

func TestMatchTakesTagsAndHeaders(t *testing.T) {
	tests := []struct{ wanted, want string }{
		{"pt-BR", "pt"},
		{"pt_BR", "pt"},
		{"JA", "ja"},
		{"sv, fr;q=0.5, de;q=0.7", "de"},
		{"sv", ""},
		{"*", ""},
		{"", ""},
		{"\x00", ""},
	}
	for _, c := range tests {
		if got := Match(c.wanted); got != c.want {
			t.Errorf("Match(%q) = %q; want %q", c.wanted, got, c.want)
		}
	}
}

func TestOnlyTheStartOfALongListOfLanguagesIsRead(t *testing.T) {
	unknown := strings.Repeat("zu;q=0.9,", 100)
	for wanted, want := range map[string]string{"de," + unknown: "de", unknown + "de": "", strings.Repeat("a", 1000): ""} {
		if got := Match(wanted); got != want {
			t.Errorf("%.20s… matched %q; want %q", wanted, got, want)
		}
	}
}
