// Package bed is what the tests stand on: a real PostgreSQL, a real SMTP server, and the built
// binary, seen from outside. Whatever is missing fails the run.
package bed

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long a test waits for a condition. It is no measure of speed.
const patience = 60 * time.Second

// scratch is the folder of this run.
var scratch string

// Main runs a package's tests, and then stops what they shared.
func Main(m *testing.M) {
	var err error
	// Under /tmp and open to all, since PostgreSQL may run as another user.
	if scratch, err = os.MkdirTemp("/tmp", "counterfoil-test-"); err == nil {
		err = os.Chmod(scratch, 0o755)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer stopSharedServer()
	m.Run()
}

// Root is the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Folder returns a new folder that PostgreSQL's user can reach, unlike one from t.TempDir.
func Folder(t testing.TB) string {
	t.Helper()
	dir := Must(os.MkdirTemp(scratch, ""))(t) //nolint:usetesting // see above
	Check(t, os.Chmod(dir, 0o755))
	return dir
}

// FreeAddress returns a loopback address for a program to listen on. It lies below the ports that
// the system hands out, and a UDP socket on it keeps other test processes from choosing it.
func FreeAddress(t testing.TB) string {
	t.Helper()
	var config net.ListenConfig
	for port := 21000; port < 32000; port++ {
		address := fmt.Sprint("127.0.0.1:", port)
		claim, err := config.ListenPacket(t.Context(), "udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if probe, err := config.Listen(t.Context(), "tcp", address); err == nil {
			Check(t, probe.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Within(t, patience, what, holds)
}

// Within waits for a condition that a promise gives a time to.
func Within(t testing.TB, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for: %s", limit, what)
		}
	}
}

// AtOnce runs n calls that all start together, and returns their results.
func AtOnce[T any](n int, call func(i int) T) []T {
	results, start := make([]T, n), make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	calls.Wait()
	return results
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must takes a call's two results, and ends the test on its error: Must(call())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return value
	}
}

// Equal ends the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got: %v\nwant: %v", what, got, want)
	}
}

// Contains ends the test unless text has every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// Lacks ends the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("%q must not be in: …%.400s", part, text[max(0, at-150):])
		}
	}
}

// WriteFile returns the path of a new file, which lasts as long as the test.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
