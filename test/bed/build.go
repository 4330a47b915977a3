package bed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	buildsMu sync.Mutex
	builds   = map[string]func() (string, error){} // by package
)

// Build returns the path of a program. It is built once, with the race detector if the tests were.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	buildsMu.Lock()
	if builds[pkg] == nil {
		builds[pkg] = sync.OnceValues(func() (string, error) { return build(pkg) })
	}
	buildOnce := builds[pkg]
	buildsMu.Unlock()
	return Must(buildOnce())(t)
}

// coverageFolder is where built programs write their coverage counters. It is empty unless tools/coverage runs the tests.
// GOCOVERDIR won't do, because go test sets that to a temporary folder of its own.
func coverageFolder() string { return os.Getenv("BINARY_COVERAGE_DIR") }

func build(pkg string) (string, error) {
	if err := showSourcesToTestCache(pkg); err != nil {
		return "", err
	}
	var flags []string
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	if coverageFolder() != "" {
		flags = append(flags, "-cover")
	}
	// Every suite builds to the same path. go build leaves a program that is up to date alone, so only the first suite links.
	path := filepath.Join(Root(), ".cache", "test"+strings.Join(flags, ""), filepath.Base(pkg))
	lock, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return "", fmt.Errorf("lock the folder of %s: %w", path, err)
	}
	defer lock.Close()
	if _, err := runGo(slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{pkg})...); err != nil {
		return "", fmt.Errorf("build %s: %w", pkg, err)
	}
	return path, nil
}

// lockFolder creates a folder if need be, and waits until no other suite is building there. Closing the file unlocks the folder.
func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// buildAsReleased builds counterfoil as make dist does, with no race detector and no C library.
var buildAsReleased = sync.OnceValues(func() (string, error) {
	const pkg = "./cmd/counterfoil"
	if err := showSourcesToTestCache(pkg); err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "counterfoil-as-released")
	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", path, pkg)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
})

// sourcePaths is a template for go list. For each package of this module, it prints the package's folder
// with a slash at its end, and then each embedded file, one a line.
const sourcePaths = `{{if and .Module .Module.Main}}{{.Dir}}/
{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}`

// showSourcesToTestCache keeps go test from repeating a pass after a program's source has changed.
// Its cache knows what a test imports and opens, but not what a child process such as go build reads.
// Opening a folder makes it watch the name, size and time of every file there.
func showSourcesToTestCache(pkg string) error {
	listed, err := runGo("list", "-deps", "-f", sourcePaths, pkg)
	if err != nil {
		return fmt.Errorf("list the sources of %s: %w", pkg, err)
	}
	for line := range strings.Lines(listed) {
		if _, err := os.ReadDir(filepath.Dir(strings.TrimSpace(line))); err != nil {
			return fmt.Errorf("open the sources of %s: %w", pkg, err)
		}
	}
	// This names the version of every other module.
	if _, err := os.Stat(filepath.Join(Root(), "go.mod")); err != nil {
		return fmt.Errorf("look at go.mod: %w", err)
	}
	return nil
}

// runGo runs the go command at the top of the repository, and returns its standard output.
func runGo(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Dir = Root()
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, &stderr)
	}
	return string(output), nil
}
