package web

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

type socket struct{ closed bool }

func (s *socket) Close() error {
	s.closed = true
	return nil
}

func TestAFullRoomDropsTheSlowestClientAndNeverOneThatIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &room{size: 3}
		var served, slowest, slow socket
		servedPlace, _ := r.enter(t.Context(), &served, 1)
		servedPlace.keep()
		lostPlace, _ := r.enter(t.Context(), &slowest, 1)
		_, _ = r.enter(t.Context(), &slow, 1)
		began := time.Now()

		if _, err := r.enter(t.Context(), &socket{}, 1); err != nil {
			t.Fatal(err)
		}

		if waited := time.Since(began); waited != patience {
			t.Errorf("the newcomer waited %v; want %v", waited, patience)
		}
		if served.closed || !slowest.closed || slow.closed {
			t.Errorf("closed: the served %t, the slowest %t, the slow %t", served.closed, slowest.closed, slow.closed)
		}
		lostPlace.awaitClient()
		lostPlace.leave()
		if r.used != 3 || r.waitedFor.Len() != 2 {
			t.Errorf("a lost place was counted again: %d used, %d waited for", r.used, r.waitedFor.Len())
		}
	})
}

func TestANewcomerGivesUpOnARoomWhereAllAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &room{size: 1}
		served, _ := r.enter(t.Context(), &socket{}, 1)
		served.keep()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()

		if _, err := r.enter(ctx, &socket{}, 1); err == nil {
			t.Error("the room took more than its size")
		}

		served.leave()
		if _, err := r.enter(t.Context(), &socket{}, 1); err != nil {
			t.Errorf("an empty room refused: %v", err)
		}
	})
}
