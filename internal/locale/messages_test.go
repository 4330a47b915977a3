package locale

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

var ours = NewWording("Shop", nil)

func TestNoLanguageLacksAMessage(t *testing.T) {
	for _, code := range Shipped {
		messages, err := ParseFile(code, shippedFile(code))
		if err != nil {
			t.Errorf("%s: %v", code, err)
		}
		for _, section := range SectionsOf(code) {
			for _, id := range section.IDs {
				checkTranslation(t, code, id, messages[id])
			}
		}
	}
	if entries, _ := files.ReadDir("messages"); len(entries) != len(Shipped) || len(Shipped) < 24 {
		t.Errorf("there are %d files for %d languages", len(entries), len(Shipped))
	}
}

func checkTranslation(t *testing.T, code, id, words string) {
	t.Helper()
	used := slices.Sorted(slices.Values(placeholder.FindAllString(words, -1)))
	wanted := slices.Sorted(slices.Values(placeholder.FindAllString(English(id), -1)))
	// Arabic and Hebrew say "two hours" in one word. Hebrew has no form for tens any more, though x/text still asks for one.
	isWordAlone := slices.Contains([]string{"ar", "he"}, code) && (strings.HasSuffix(id, ".one") || strings.HasSuffix(id, ".two"))
	switch {
	case code == "he" && strings.HasSuffix(id, ".many"):
	case words == "":
		t.Errorf("%s lacks %s", code, id)
	case !isWordAlone && !slices.Equal(used, wanted):
		t.Errorf("%s: %s has the placeholders %v, and English %v", code, id, used, wanted)
	}
}

func TestSectionsListEveryMessage(t *testing.T) {
	var listed []string
	for _, section := range SectionsOf(Default) {
		listed = append(listed, section.IDs...)
	}
	if all := slices.Sorted(maps.Keys(shipped[Default]())); !slices.Equal(slices.Sorted(slices.Values(listed)), all) {
		t.Errorf("the sections have %d ids, and English %d", len(listed), len(all))
	}
}

// messageID finds an id in source code: either where a message is asked for, or by the ending of the id.
var messageID = regexp.MustCompile(
	`(?:\.T\(|(?:Label|Hint|message): +|CodeLock = )"(\w*[a-z])"` +
		`|"([a-z]\w+_(?:title|body|button))"`)

func TestEveryMessageThatTheCodeNamesExists(t *testing.T) {
	var ids []string
	for cause := range address.Causes {
		ids = append(ids, "address_"+string(cause))
	}
	for _, reason := range ledger.Reasons {
		ids = append(ids, "press_"+string(reason))
	}
	for _, pattern := range []string{"../../web/pages/*.go", "../../views/pages/*.templ", "../mail/delivery/*.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			source, _ := os.ReadFile(path)
			for _, match := range messageID.FindAllStringSubmatch(string(source), -1) {
				ids = append(ids, match[1]+match[2])
			}
		}
	}
	for _, id := range ids {
		if English(id) == "" {
			t.Errorf("the message %s is missing", id)
		}
	}
	if len(ids) < 80 {
		t.Errorf("only %d ids were found, so the search above no longer fits the source", len(ids))
	}
}

func TestMissingMessageIsShownByItsID(t *testing.T) {
	if got := ours.In("de").T("no_such_message"); got != "no_such_message" {
		t.Errorf("a missing message reads %q", got)
	}
}

func TestPluralsFollowEachLanguage(t *testing.T) {
	for code, want := range map[string]string{
		"en": "1 minute, 2 minutes, 5 minutes, 12 minutes, 21 minutes",
		"pl": "1 minutę, 2 minuty, 5 minut, 12 minut, 21 minut",
		"ru": "1 минуту, 2 минуты, 5 минут, 12 минут, 21 минуту",
		"cs": "1 minutu, 2 minuty, 5 minut, 12 minut, 21 minut",
		"ar": "دقيقة واحدة, دقيقتين, 5 دقائق, 12 دقيقة, 21 دقيقة",
	} {
		var got []string
		for _, n := range []time.Duration{1, 2, 5, 12, 21} {
			got = append(got, ours.In(code).Lifetime(n*time.Minute))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s counts %q", code, got)
		}
	}
}
