// Package compat holds this version to what each release stored and described. A folder in
// testdata is one release, and is never edited.
package compat

import (
	"os"
	"path/filepath"
	"testing"

	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	releases := Must(os.ReadDir("testdata"))(t)
	Equal(t, "there is a release", len(releases) > 0, true)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { test(t, filepath.Join("testdata", release.Name())) })
	}
}

// eachEarlyRelease is for tests of the migrations that 0.3.0 brought, which no later release's database still needs.
func eachEarlyRelease(t *testing.T, test func(t *testing.T, dir string)) {
	for _, release := range []string{"0.1.0", "0.2.0"} {
		t.Run(release, func(t *testing.T) { test(t, filepath.Join("testdata", release)) })
	}
}
