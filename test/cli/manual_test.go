package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// relativeLink matches a Markdown link that has no scheme, and captures its path.
var relativeLink = regexp.MustCompile(`\]\(([^):#]+)[)#]`)

func TestEveryLinkOfThePackagedManualLeadsToAPackagedFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	Equal(t, "the errors", Run(t, Root()+"/tools/dist-manual", nil, "", dir).Stderr, "")
	manual := os.DirFS(dir)
	for _, name := range []string{"README.md", "alerts.yml", "deploy/alerts.yml", "deploy/kubernetes.yaml"} {
		Must(fs.Stat(manual, name))(t)
	}

	Check(t, fs.WalkDir(manual, ".", func(name string, _ fs.DirEntry, err error) error {
		Lacks(t, name, "node_modules")
		if err != nil || !strings.HasSuffix(name, ".md") {
			return err
		}
		for _, link := range relativeLink.FindAllSubmatch(Must(fs.ReadFile(manual, name))(t), -1) {
			if _, err := fs.Stat(manual, path.Join(path.Dir(name), string(link[1]))); err != nil {
				t.Errorf("%s has a broken link: %v", name, err)
			}
		}
		return nil
	}))
}
