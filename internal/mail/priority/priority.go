// Package priority has the table that gives each mail its class, and each class its River queues and its share of the send
// slots. The classes matter only while more mail is waiting than the relay takes.
package priority

import (
	"math"
	"slices"
	"time"

	"counterfoil/internal/ledger"
)

// LongestBulkWait is how long a bulk mail can wait for its turn before its link's lifetime begins to run out.
const LongestBulkWait = 30 * 24 * time.Hour

// Request is what a request for a mail tells about who is waiting for that mail.
type Request struct {
	// IsBulk is true if the mail is one of many that nobody has asked for just now.
	IsBulk bool
	// IsAwaited is true if a person has just asked for the mail. IsBulk overrides it.
	IsAwaited bool
	// IsAnonymous is true if anyone can make such a request for any address, as on the hosted signup form.
	IsAnonymous bool
}

// Class is one row of the table.
type Class struct {
	Name    ledger.MailClass
	matches func(Request) bool
	// Queue is the River queue for new mail, and Backlog is the queue for retries and for mail that could not be sent at once.
	// River runs a queue's oldest job first, so a new mail would otherwise wait behind all the old mail. If the two are
	// the same, the class is sent oldest first. Jobs are stored under these names, so a name must never change.
	Queue, Backlog string
	// Turns is how many send slots in a row the class may take before it must leave one to the classes below it.
	// A class with no turns gets a slot only if no other class wants it.
	Turns int
}

// Classes is the table. A mail belongs to the first class that matches its request, and a send slot is offered to the
// classes in the same order.
var Classes = []Class{
	{
		// A flood of hosted signups gets at most half of the slots while other mail waits.
		Name:    ledger.MailClassHosted,
		matches: func(r Request) bool { return r.IsAnonymous && !r.IsBulk },
		Queue:   "mail_hosted",
		Backlog: "mail_hosted_backlog",
		Turns:   1,
	},
	{
		// One slot in four is left over, so that normal mail is slowed but never stopped.
		Name:    ledger.MailClassAwaited,
		matches: func(r Request) bool { return r.IsAwaited && !r.IsBulk },
		Queue:   "mail_awaited",
		Backlog: "mail_awaited_backlog",
		Turns:   3,
	},
	{
		Name:    ledger.MailClassNormal,
		matches: func(r Request) bool { return !r.IsBulk },
		Queue:   "mail",
		Backlog: "mail_backlog",
		Turns:   math.MaxInt,
	},
	{
		// The queue is named after reminders, which were the only bulk mail in earlier releases.
		Name:    ledger.MailClassBulk,
		matches: func(r Request) bool { return r.IsBulk },
		Queue:   "mail_reminders",
		Backlog: "mail_reminders",
		Turns:   0,
	},
}

// Of returns the class of a request's mail. replaced is the class of the verification's mail that is still queued, or "".
// The new mail takes the place of the queued mail, so a request that nobody waits for must not send it further back.
func Of(r Request, replaced ledger.MailClass) Class {
	inherits := r.IsBulk || !r.IsAwaited
	return first(func(c Class) bool { return c.matches(r) || inherits && c.Name == replaced })
}

// Named returns the class with this name.
func Named(name ledger.MailClass) Class {
	return first(func(c Class) bool { return c.Name == name })
}

// OfQueue returns the class whose jobs are in a River queue.
func OfQueue(queue string) Class {
	return first(func(c Class) bool { return c.Queue == queue || c.Backlog == queue })
}

// first returns the first class that fits, or the normal class if none does.
func first(fits func(Class) bool) Class {
	if i := slices.IndexFunc(Classes, fits); i >= 0 {
		return Classes[i]
	}
	return Named(ledger.MailClassNormal)
}
