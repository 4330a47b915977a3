package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

func TestIntegrationGuideRunsAsWritten(t *testing.T) {
	runGuide(t, "getting-started/integration.md", "verified")
}

func TestBulkGuideRunsAsWritten(t *testing.T) { runGuide(t, "guides/bulk.md", "cancelled") }

// runGuide runs a guide's commands. In a guide, comments straight after a command are what it prints, which must include mustPrint.
func runGuide(t *testing.T, name, mustPrint string) {
	t.Parallel()
	dir := Folder(t)
	startDev(t, dir, FreeAddress(t))
	Check(t, os.Symlink(Binary(t), dir+"/counterfoil"))

	guide, script := string(Must(os.ReadFile(Root()+"/docs/"+name))(t)), `cd "$0"; . ./env`+"\n"
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		script += block[1]
	}
	var promised string
	for _, comments := range regexp.MustCompile(`[^\n]\n((?:# .*\n)+)`).FindAllStringSubmatch(script, -1) {
		promised += strings.ReplaceAll(comments[1], "# ", "")
	}
	Contains(t, promised, mustPrint)
	Equal(t, "the guide", Run(t, "sh", nil, "", "-euc", script, dir), Ran{Stdout: promised})
}
