package web

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFullCapacityDropsTheSlowestClientAndNeverOneThatIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &capacity{size: 3, grace: time.Second}
		var dropped []string
		acquire := func(name string) *share {
			s, err := c.acquire(t.Context(), 1, func() { dropped = append(dropped, name) })
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		acquire("served").markWorking()
		slowest := acquire("slowest")
		acquire("slow")
		began := time.Now()

		acquire("new")

		if waited := time.Since(began); waited != c.grace {
			t.Errorf("the new client waited %v; want %v", waited, c.grace)
		}
		if !slices.Equal(dropped, []string{"slowest"}) {
			t.Errorf("dropped: %q", dropped)
		}
		slowest.markWaiting()
		slowest.release()
		if c.used != 3 || c.waiting.Len() != 2 {
			t.Errorf("a dropped share was counted again: %d used, %d waited for", c.used, c.waiting.Len())
		}
	})
}

func TestANewClientGivesUpWhileAllOthersAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &capacity{size: 1}
		served, _ := c.acquire(t.Context(), 1, nil)
		served.markWorking()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()

		if _, err := c.acquire(ctx, 1, nil); err == nil {
			t.Error("more was acquired than there is")
		}

		served.release()
		if _, err := c.acquire(t.Context(), 1, nil); err != nil {
			t.Errorf("an unused capacity refused: %v", err)
		}
	})
}
