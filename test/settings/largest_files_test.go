//go:build !race

// Under the race detector, checking the largest files can outlast a request's deadline. make test runs this file without it.

package settings

import (
	"strings"
	"testing"

	"counterfoil/internal/mail/layout"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestTheConsoleTakesTheLargestThemeFilesOverUnsavedOnes(t *testing.T) {
	s := ParallelSite(t)
	largest := func(start, line string) string {
		return start + strings.Repeat(line, (settings.MaxFile-len(start))/len(line))
	}
	// The filler is letters, because Submit percent-encodes punctuation, which a browser's upload does not.
	filler := strings.Repeat("x", 70) + "\n"
	css, html := largest("a { color: red }", filler), largest(layout.Starter, filler)
	loaded := s.Operator("owner").Open(brandingPath).Submit(brandingPath, "do", "preview", "stylesheet_file", css, "mail_layout_file", html)
	loaded.Says(200, "Not saved yet", "Gmail hides")
	loaded.Submit(brandingPath, "stylesheet_file", css, "mail_layout_file", html, "note", "n").Says(200, "Saved", "Gmail hides")
	s.DB.Expect("2", versionCount)
	Contains(t, s.Try("", "theme", "import", WriteFile(t, "shop.css", css+css)).Stderr, "larger than 256 KiB")
}
