package auditlog

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// Log records acts that change nothing else, such as a sign-in or an export.
type Log struct {
	db    *postgres.DB
	turns keyedmutex.Mutex
}

// NewLog returns a log on db.
func NewLog(db *postgres.DB) *Log { return &Log{db: db} }

// Record writes one act, and returns its entry.
func (l *Log) Record(ctx context.Context, actor string, action Action, subject string) (Entry, error) {
	return l.insert(ctx, newEntry(actor, action, subject, nil))
}

// RecordAbout writes one act that concerns a person.
func (l *Log) RecordAbout(ctx context.Context, actor string, action Action, subject string, user uuid.UUID) error {
	_, err := l.insert(ctx, newEntry(actor, action, subject, &user))
	return err
}

func (l *Log) insert(ctx context.Context, entry Entry) (Entry, error) {
	if err := l.db.AuditInsert(ctx, entry.row()); err != nil {
		return Entry{}, fmt.Errorf("write the audit log: %w", err)
	}
	entry.log(ctx)
	return entry, nil
}

// Complete adds to an entry's subject what was not known when it was recorded, such as an export's size.
func (l *Log) Complete(ctx context.Context, entry Entry, more string) error {
	entry.subject += ": " + more
	if err := l.db.AuditSetSubject(ctx, entry.subject, entry.id); err != nil {
		return fmt.Errorf("complete an entry of the audit log: %w", err)
	}
	entry.log(ctx)
	return nil
}

// Repeatable is an act of one of the CountedActions.
type Repeatable struct {
	Actor  string
	Action Action
	// Subject and User tell one kind of act from another. Subject must come from a short list, or the rows would have no bound.
	Subject string
	User    *uuid.UUID
	// Client is where the act came from, if that matters. The row has the first act's, and the JSON log each one's.
	Client string
}

// Count records an act in the one row that its kind has for this hour.
func (l *Log) Count(ctx context.Context, act Repeatable) error {
	kind := fmt.Sprintf("%x", secret.Digest(fmt.Sprint(act.Action, " ", act.Subject, " ", act.User))[:16])
	// Acts of one kind all change one row. A flood of them waits here, and not on every connection.
	unlock, err := l.turns.Lock(ctx, kind)
	if err != nil {
		return err
	}
	defer unlock()

	entry := newEntry(act.Actor, act.Action, act.Subject, act.User)
	if act.Client != "" {
		entry.subject += ", from " + act.Client
	}
	err = l.db.AuditCount(ctx, queries.AuditCountParams{
		ID:      entry.id,
		Actor:   entry.actor,
		Action:  string(entry.action),
		Subject: entry.subject,
		UserID:  entry.user,
		Kind:    kind,
	})
	if err != nil {
		return fmt.Errorf("count an act in the audit log: %w", err)
	}
	entry.log(ctx)
	return nil
}
