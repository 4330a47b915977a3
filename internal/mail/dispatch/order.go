package dispatch

// The order in which waiting mails get their send slots: first the class is chosen, and then the mail within the class.

import (
	"cmp"
	"slices"

	"counterfoil/internal/mail/priority"
)

// While both new mail and backlog mail of a class are waiting, one of its slots in every backlogShare goes to the oldest backlog mail.
const backlogShare = 4

// line holds the waiting mails of one class.
type line struct {
	class priority.Class
	// fresh is sorted newest first, and backlog is sorted oldest first.
	fresh, backlog []*waiter
	// granted counts all the slots that the class has had, and streak counts those since a lower class last had one.
	granted, streak int
}

// lines has a line for each class, in the order of priority.Classes.
type lines []*line

func newLines() (all lines) {
	for _, class := range priority.Classes {
		all = append(all, &line{class: class})
	}
	return all
}

func (all lines) of(w *waiter) *line {
	name := priority.Named(w.Class).Name
	return all[slices.IndexFunc(all, func(l *line) bool { return l.class.Name == name })]
}

// next returns the waiter whose turn it is, among those that can send now, or nil if there is none. That is a waiter of
// the first class that has a turn left. If all the waiting classes have used their turns, the lowest of them goes next.
func (all lines) next(canSend func(*waiter) bool) (chosen *waiter) {
	for _, l := range all {
		w := l.next(canSend)
		switch {
		case w == nil:
		case l.streak < l.class.Turns:
			return w
		case chosen == nil || l.class.Turns > 0:
			chosen = w
		}
	}
	return chosen
}

// countSlot notes that a waiter has had its turn, which gives the classes above its own their turns back.
func (all lines) countSlot(w *waiter) {
	own := all.of(w)
	own.granted++
	own.streak++
	for _, above := range all[:slices.Index(all, own)] {
		above.streak = 0
	}
}

func (l *line) next(canSend func(*waiter) bool) *waiter {
	queues := [2][]*waiter{l.fresh, l.backlog}
	if l.granted%backlogShare == 0 {
		slices.Reverse(queues[:])
	}
	for _, queue := range queues {
		if i := slices.IndexFunc(queue, canSend); i >= 0 {
			return queue[i]
		}
	}
	return nil
}

func (l *line) add(w *waiter) {
	queue, order := &l.fresh, func(a, b *waiter) int { return cmp.Compare(b.Number, a.Number) }
	if w.InBacklog {
		queue, order = &l.backlog, func(a, b *waiter) int { return cmp.Compare(a.Number, b.Number) }
	}
	place, _ := slices.BinarySearchFunc(*queue, w, order)
	*queue = slices.Insert(*queue, place, w)
}

func (l *line) remove(w *waiter) {
	isSame := func(other *waiter) bool { return other == w }
	l.fresh = slices.DeleteFunc(l.fresh, isSame)
	l.backlog = slices.DeleteFunc(l.backlog, isSame)
}
