package operator

import (
	"context"
	"errors"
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
	hashMemory := uint64(cost.Memory) * 1024
	if stats.NextGC >= hashMemory {
		t.Errorf("after a hash the heap may grow to %d MiB", stats.NextGC>>20)
	}
}

func TestOnlyTheRightPasswordMatchesAStoredHash(t *testing.T) {
	// Both hashes are of this password, whose first two letters are one ligature.
	const password = "ﬁne long password"
	const ofEarlierRelease = "$argon2id$v=19$m=19456,t=2,p=1$UUtXWTJRWExQSEtKTUFKRzdFSk9GTkxPR0Q$Ca12/ca5O34CGgAb5tPObtn7JnwEQcdp8pXo8mMJqvM"
	fresh, err := hashPassword(t.Context(), password)
	if err != nil {
		t.Fatal(err)
	}
	for _, hash := range []string{ofEarlierRelease, fresh, ""} {
		for typed, isRight := range map[string]bool{password: true, "fine long password": true, "Fine long password": false, "": false} {
			want := isRight && hash != ""
			if got, err := checkPassword(t.Context(), typed, hash); got != want || err != nil {
				t.Errorf("%q against %q gave %v, %v; want %v", typed, hash, got, err, want)
			}
		}
	}
}

func TestNoPasswordIsHashedWhileAnotherHashRuns(t *testing.T) {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := hashPassword(ctx, "a long enough password"); !errors.Is(err, context.Canceled) {
		t.Errorf("hashing gave %v; want it to wait until its context ended", err)
	}
	if _, err := checkPassword(ctx, "a long enough password", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("checking gave %v; want it to wait until its context ended", err)
	}
}
