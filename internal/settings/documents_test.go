package settings

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
)

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestVersionsShareTheWordingThatTheyHaveInCommon(t *testing.T) {
	values := Values{}
	for _, code := range locale.Shipped {
		values[WordingName(code)] = "# " + code + strings.Repeat(".", 20_000) + "\nhelp = \"Own\"\n"
	}
	stored, _ := json.Marshal(values)

	const count = 100
	var versions []*Settings
	before := heapInUse()
	for version := range count {
		s, err := Decode(ledger.DefaultApp, version, stored)
		if err != nil {
			t.Fatal(err)
		}
		versions = append(versions, s)
	}
	if each := (heapInUse() - before) / count; each > len(stored)/10 {
		t.Errorf("a version takes %d bytes, and its wording has %d", each, len(stored))
	}
	if got := versions[count-1].Printer("it").T("help"); got != "Own" {
		t.Errorf("the app's own message reads %q", got)
	}
}

func TestExportedFileIsRefusedAsAnotherLanguageUnlessItIsEnglish(t *testing.T) {
	for _, c := range []struct {
		from, to  string
		isRefused bool
	}{{"de", "en", true}, {"de", "sw", true}, {"pt-PT", "es", true}, {"de", "de", false}, {"de", "de-CH", false}, {"en", "sw", false}} {
		heading, _, _ := strings.Cut(Defaults().Wording.Export(c.from), "\n")
		_, err := ParseWordingFile(c.to, heading+"\r\nmail_button = \"Los\"\r\n")
		if (err != nil) != c.isRefused || err != nil && !strings.Contains(err.Error(), locale.NameOf(c.from)) {
			t.Errorf("%s as %s gave %v", c.from, c.to, err)
		}
	}
}
