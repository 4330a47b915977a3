//go:build relays

package relays

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "counterfoil/test/bed"
)

const keyFile = "counterfoil-key"

var keyPathInManual = regexp.MustCompile(`/etc/\w+/` + keyFile)

// recipe returns the code block of docs/guides/providers.md that begins with these words, so that the tests
// run what a reader would copy. Only the key's path and the site's address are changed.
func (r *relay) recipe(beginning string) string {
	r.t.Helper()
	manual := Must(os.ReadFile(filepath.Join(Root(), "docs", "guides", "providers.md")))(r.t)
	_, rest, found := strings.Cut(string(manual), "```\n"+beginning)
	if !found {
		r.t.Fatalf("docs/guides/providers.md has no code block that begins with %q", beginning)
	}
	rest, _, _ = strings.Cut(rest, "```")
	block := keyPathInManual.ReplaceAllLiteralString(beginning+rest, r.path(keyFile))
	return strings.ReplaceAll(block, "http://127.0.0.1:8080", r.siteURL)
}

// saveBounceKey writes the key's file with the owner and the mode that the manual gives it.
func (r *relay) saveBounceKey(owner int) {
	r.t.Helper()
	r.write(keyFile, "Authorization: Bearer "+r.bounceKey+"\n")
	Check(r.t, os.Chown(r.path(keyFile), owner, owner))
	Check(r.t, os.Chmod(r.path(keyFile), 0o400))
}
