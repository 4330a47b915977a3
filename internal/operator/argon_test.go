package operator

import (
	"runtime"
	"testing"
)

// The collector lets the heap grow to a multiple of what it last found in use.
func TestHashDoesNotRaiseTheHeapsLimit(t *testing.T) {
	if _, err := hashPassword(t.Context(), "a long enough password"); err != nil {
		t.Fatal(err)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	hashMemory := uint64(cost.memoryKiB) * 1024
	if stats.NextGC >= hashMemory {
		t.Errorf("after a hash the heap may grow to %d MiB", stats.NextGC>>20)
	}
}
