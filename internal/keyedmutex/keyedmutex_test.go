package keyedmutex

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallersOfOneKeyLockItInOrderAndOthersDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex Mutex
		var callers sync.WaitGroup
		start, began := time.Now(), make([]time.Duration, 4)
		for i, key := range []string{"ana", "ana", "bo", "ana"} {
			callers.Go(func() {
				unlock, err := mutex.Lock(t.Context(), key)
				if err != nil {
					t.Error(err)
					return
				}
				defer unlock()
				began[i] = time.Since(start)
				time.Sleep(time.Second)
			})
			synctest.Wait()
		}
		callers.Wait()
		if want := []time.Duration{0, time.Second, 0, 2 * time.Second}; !slices.Equal(began, want) {
			t.Errorf("the callers got the lock at %v; want %v", began, want)
		}
		if len(mutex.byKey) > 0 {
			t.Errorf("keys are left: %v", mutex.byKey)
		}
	})
}

func TestACallerWhoGivesUpHoldsNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mutex Mutex
		unlock, _ := mutex.Lock(t.Context(), "mailbox")
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		if _, err := mutex.Lock(impatient, "user", "mailbox"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the wait ended with %v", err)
		}

		unlock()
		if len(mutex.byKey) > 0 {
			t.Errorf("keys are left: %v", mutex.byKey)
		}
	})
}
