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

func TestCallersOfOneNameTakeTurnsInOrderAndOthersDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines Mutex
		var callers sync.WaitGroup
		start, began := time.Now(), make([]time.Duration, 4)
		for i, name := range []string{"ana", "ana", "bo", "ana"} {
			callers.Go(func() {
				done, err := lines.Wait(t.Context(), name)
				if err != nil {
					t.Error(err)
					return
				}
				defer done()
				began[i] = time.Since(start)
				time.Sleep(time.Second)
			})
			synctest.Wait()
		}
		callers.Wait()
		if want := []time.Duration{0, time.Second, 0, 2 * time.Second}; !slices.Equal(began, want) {
			t.Errorf("the turns began at %v; want %v", began, want)
		}
		if len(lines.byName) > 0 {
			t.Errorf("lines are left: %v", lines.byName)
		}
	})
}

func TestACallerWhoGivesUpKeepsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines Mutex
		done, _ := lines.Wait(t.Context(), "mailbox")
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		if _, err := lines.Wait(impatient, "user", "mailbox"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the wait ended with %v", err)
		}

		done()
		if len(lines.byName) > 0 {
			t.Errorf("lines are left: %v", lines.byName)
		}
	})
}
