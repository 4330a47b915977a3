// Package auditlog records what operators did, in the transaction that did it, and then in the JSON log.
package auditlog

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/google/uuid"

	"counterfoil/internal/keyedmutex"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/secret"
	"counterfoil/internal/text"
	"counterfoil/queries"
)

const maxReason = 500

// Act is who is doing something, and why.
type Act struct {
	Actor  string
	Reason string
	// Key names one request, with its target. With one, the act is done once however often it is asked for.
	Key string
}

// CommandLine is the actor of commands run on the server.
var CommandLine = Act{Actor: "command line"}

// RequireReason refuses an act that doesn't say why.
func (a Act) RequireReason() error {
	if a.Reason == "" {
		return problem.New(problem.InvalidField, "Give a reason. It goes into the audit log.")
	}
	if !text.Plain(a.Reason, maxReason) {
		return problem.New(problem.InvalidField, "The reason must be one line of at most %d characters.", maxReason)
	}
	return nil
}

// Once runs work, unless the act's key was used for this action before. Work must Record the act.
// A second request with the same key waits for the first.
func (a Act) Once(ctx context.Context, tx *postgres.Tx, action Action, work func() error) error {
	if a.Key == "" {
		return work()
	}
	if err := tx.LockNamed(ctx, "act "+a.Key); err != nil {
		return fmt.Errorf("lock the act's key: %w", err)
	}
	earlier, err := tx.AuditByKey(ctx, a.Key, a.Actor)
	switch {
	case postgres.NoRows(err):
		return work()
	case err != nil:
		return fmt.Errorf("look for an earlier act: %w", err)
	case earlier.Action != string(action):
		return problem.New(problem.KeyConflict, "This form was already used for something else. Reload the page.")
	}
	return nil
}

// Record writes the audit row. A person is named by user only, so that erasure can find the row.
func (a Act) Record(ctx context.Context, tx *postgres.Tx, action Action, subject string, user *uuid.UUID) error {
	entry := newEntry(a.Actor, action, subject, user)
	row := entry.row()
	row.Reason = a.Reason
	if a.Key != "" {
		row.RequestKey = &a.Key
	}
	if err := tx.AuditInsert(ctx, row); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	tx.AfterCommit(func() { entry.log(ctx) })
	return nil
}

// RecordIn is Record for what belongs to one app, and concerns no person who is still there.
func (a Act) RecordIn(ctx context.Context, tx *postgres.Tx, app ledger.AppID, action Action, subject string) error {
	slug, err := tx.AppSlug(ctx, app)
	if err != nil {
		return fmt.Errorf("name the app for the audit log: %w", err)
	}
	return a.Record(ctx, tx, action, InApp(subject, slug), nil)
}

// InApp adds the app to a subject. The default one goes without saying.
func InApp(subject, slug string) string {
	if slug == ledger.DefaultSlug {
		return subject
	}
	return subject + ", in the app " + slug
}

// Entry is an act that is in the audit log.
type Entry struct {
	id      uuid.UUID
	actor   string
	action  Action
	subject string
	user    *uuid.UUID
}

func newEntry(actor string, action Action, subject string, user *uuid.UUID) Entry {
	return Entry{id: uuid.Must(uuid.NewV7()), actor: actor, action: action, subject: subject, user: user}
}

func (e Entry) row() queries.AuditInsertParams {
	return queries.AuditInsertParams{ID: e.id, Actor: e.actor, Action: string(e.action), Subject: e.subject, UserID: e.user}
}

// log leaves the reason out. That is free text, which may name a person, and no erasure reaches a log.
func (e Entry) log(ctx context.Context) {
	if e.actor == CommandLine.Actor {
		return // a command has no log: its standard error is for whoever ran it
	}
	fields := []slog.Attr{
		slog.String("audit_id", e.id.String()),
		slog.String("actor", e.actor),
		slog.String("action", string(e.action)),
		slog.String("subject", e.subject),
	}
	if e.user != nil {
		fields = append(fields, slog.String("person_id", e.user.String()))
	}
	slog.LogAttrs(ctx, slog.LevelInfo, "audit", fields...)
}

// Log records acts that change nothing else, such as a sign-in or an export.
type Log struct {
	db    *postgres.DB
	mutex keyedmutex.Mutex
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
	unlock, err := l.mutex.Lock(ctx, kind)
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
