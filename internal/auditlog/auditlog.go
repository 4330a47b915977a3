// Package auditlog records what operators did. An entry is written in the transaction that makes the change, and is copied
// to the JSON log after the commit.
package auditlog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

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

// Act says who is performing an action, and why.
type Act struct {
	Actor  string
	Reason string
	// Key is an idempotency key that identifies one request and its target. If it is set, Once ignores repeats of the request.
	Key string
	// SeenUntil is how far the actor's page showed the person's history. If it is set, an act on a verification is
	// refused once another operator has acted on that verification later.
	SeenUntil time.Time
}

// CommandLine is the actor of commands run on the server.
var CommandLine = Act{Actor: "command line"}

// RequireReason returns an error unless the operator gave a reason for the action, as one line of at most maxReason characters.
func (a Act) RequireReason() error {
	if a.Reason == "" {
		return problem.New(problem.InvalidField, "Give a reason. It goes into the audit log.")
	}
	if !text.Plain(a.Reason, maxReason) {
		return problem.New(problem.InvalidField, "The reason must be one line of at most %d characters.", maxReason)
	}
	return nil
}

// Once runs work, unless the audit log shows that the actor has already performed this action with the same Key. work must
// call Record, which stores the key. A concurrent request with the same key waits for the first to finish.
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

// Record adds the act to the audit log in tx. If the act concerns a person, name them only in the parameter user and never in subject, so
// that the row can be found when their data is erased.
func (a Act) Record(ctx context.Context, tx *postgres.Tx, action Action, subject string, user *uuid.UUID) error {
	return a.record(ctx, tx, tx.Queries, newEntry(a.Actor, action, subject, user))
}

// RecordLater is Record in a pipeline. It queues the entry for the pipeline's next round trip.
func (a Act) RecordLater(ctx context.Context, tx *postgres.Pipeline, action Action, subject string, user *uuid.UUID) error {
	return a.record(ctx, tx.Tx, tx.Later, newEntry(a.Actor, action, subject, user))
}

func (a Act) record(ctx context.Context, tx *postgres.Tx, q *queries.Queries, entry Entry) error {
	row := entry.row()
	row.Reason = a.Reason
	if a.Key != "" {
		row.RequestKey = &a.Key
	}
	if err := q.AuditInsert(ctx, row); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	tx.AfterCommit(func() { entry.log(ctx) })
	return nil
}

// Target is the subject and the user of one entry, as Record takes them.
type Target struct {
	Subject string
	User    *uuid.UUID
}

// RecordEach adds one entry for each target, in a single statement. It stores no idempotency key.
func (a Act) RecordEach(ctx context.Context, tx *postgres.Tx, action Action, targets []Target) error {
	rows := queries.AuditInsertManyParams{Actor: a.Actor, Action: string(action), Reason: a.Reason}
	for _, target := range targets {
		entry := newEntry(a.Actor, action, target.Subject, target.User)
		rows.Ids = append(rows.Ids, entry.id)
		rows.Subjects = append(rows.Subjects, entry.subject)
		rows.UserIds = append(rows.UserIds, *cmp.Or(entry.user, &uuid.Nil))
		tx.AfterCommit(func() { entry.log(ctx) })
	}
	if err := tx.AuditInsertMany(ctx, rows); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

// RecordIn is like Record, but adds the app's slug to the subject and links the entry to no user. Use it for an act that
// concerns no person, or a person who has been erased.
func (a Act) RecordIn(ctx context.Context, tx *postgres.Tx, app ledger.AppID, action Action, subject string) error {
	slug, err := tx.AppSlug(ctx, app)
	if err != nil {
		return fmt.Errorf("name the app for the audit log: %w", err)
	}
	return a.Record(ctx, tx, action, InApp(subject, slug), nil)
}

// InApp appends an app's slug to an audit subject. It leaves the subject unchanged for the default app.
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

// log writes the entry to the JSON log. It omits the reason, which is free text and may name a person, because erasure
// cannot remove anything from that log.
func (e Entry) log(ctx context.Context) {
	if e.actor == CommandLine.Actor {
		return // commands write no JSON log, because their standard error is for the person who ran them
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

// Log records acts that have no transaction of their own, such as a sign-in or an export.
type Log struct {
	db    *postgres.DB
	mutex keyedmutex.Mutex
}

// NewLog returns a log on db.
func NewLog(db *postgres.DB) *Log { return &Log{db: db} }

// Record writes one action to the audit log, and returns the new entry.
func (l *Log) Record(ctx context.Context, actor string, action Action, subject string) (Entry, error) {
	return l.insert(ctx, newEntry(actor, action, subject, nil))
}

// RecordAbout is like Record, but links the entry to the user whom the action concerns.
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

// Complete appends to an entry's subject a detail that was not known when the entry was recorded, such as an export's size.
func (l *Log) Complete(ctx context.Context, entry Entry, more string) error {
	entry.subject += ": " + more
	if err := l.db.AuditSetSubject(ctx, entry.subject, entry.id); err != nil {
		return fmt.Errorf("complete an entry of the audit log: %w", err)
	}
	entry.log(ctx)
	return nil
}

// Repeatable is an act whose action is one of the CountedActions. Repeats within an hour share one row of the audit log.
type Repeatable struct {
	Actor  string
	Action Action
	// Acts share a row only if they have the same Subject and User. Subject must come from a short list, to bound the number of rows.
	Subject string
	User    *uuid.UUID
	// Client is the address that the act came from, or "". The row keeps only the first act's client, but the JSON log has every client.
	Client string
}

// Count records an action that may be repeated many times. Identical actions share one audit log row per hour: the first adds the row, and
// each later one increments its count.
func (l *Log) Count(ctx context.Context, act Repeatable) error {
	kind := fmt.Sprintf("%x", secret.Digest(fmt.Sprint(act.Action, " ", act.Subject, " ", act.User))[:16])
	// Identical acts all update the same row. Queue them in memory, so that a flood does not tie up every database connection.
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
