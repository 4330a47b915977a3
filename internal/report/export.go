package report

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/queries/reports"
)

// exportSections names the JSON arrays of an export, in the order in which they are written. Their fields are
// in queries/reports/export.sql.
var exportSections = []string{
	"users", "verifications", "receipts", "retries", "tokens", "token_uses", "signup_guesses",
	"mails", "delivery_attempts", "delivery_reports", "blocks", "webhooks", "operator_actions", "bulk_actions",
}

// Export identifies a person whose stored data is to be exported. Write reads the data, which contains no secrets.
type Export struct {
	// User is the id of the user row under which the audit log records the export.
	User uuid.UUID
	// Slug is the slug of the person's app.
	Slug string

	reader     *Reader
	users      []uuid.UUID
	externalID string
}

// ExportOf prepares the export of the person whom the app knows by this user_id.
func (r *AppReader) ExportOf(ctx context.Context, userID string) (Export, error) {
	users, err := r.usersNamed(ctx, userID)
	if err != nil {
		return Export{}, err
	}
	if len(users) == 0 {
		return Export{}, problem.New(problem.NotFound, "There is no such user.")
	}
	app, err := r.db.AppGet(ctx, r.app)
	if err != nil {
		return Export{}, fmt.Errorf("read the app: %w", err)
	}
	return Export{User: users[0], Slug: app.Slug, reader: r.Reader, users: users, externalID: userID}, nil
}

// ExportOfRow prepares a person's export from the id of a row in users. A person may have two rows, and either id works.
func (r *Reader) ExportOfRow(ctx context.Context, user uuid.UUID) (Export, error) {
	rows, err := r.db.PersonUsers(ctx, user)
	if err != nil {
		return Export{}, fmt.Errorf("read the person's users: %w", err)
	}
	if len(rows) == 0 {
		return Export{}, errNobody
	}
	found := ledger.User(rows[0])
	return r.For(found.AppID).ExportOf(ctx, found.ExternalID)
}

// WaitForExport waits until no other export is running on this node. The caller must call done afterwards. Exports
// run one at a time, because each holds a database connection until its client has downloaded everything.
func (r *Reader) WaitForExport(ctx context.Context) (done func(), err error) {
	if done, err = r.locks.Lock(ctx, "export"); err != nil {
		return nil, problem.New(problem.Unavailable, "Other exports are under way on this node. Ask again shortly.")
	}
	return done, nil
}

// Write writes one JSON object, with a record on each line. It holds one record in memory at a time.
func (e Export) Write(ctx context.Context, w io.Writer) error {
	now, err := e.reader.Now(ctx)
	if err != nil {
		return err
	}
	userID, err := json.Marshal(e.externalID)
	if err != nil {
		return fmt.Errorf("encode the user_id: %w", err)
	}
	out := sectionWriter{Writer: bufio.NewWriter(w), ahead: exportSections}
	fmt.Fprintf(out, "{\n\"app\": %q,\n\"user_id\": %s,\n\"exported_at\": %q", e.Slug, userID, now.UTC().Format(time.RFC3339Nano))
	if err := e.reader.db.PersonExportEach(ctx, exportSections, e.users, out.add); err != nil {
		return fmt.Errorf("export the person's records: %w", err)
	}
	out.moveTo(exportSections[len(exportSections)-1])
	fmt.Fprint(out, "]\n}\n")
	return out.Flush()
}

// sectionWriter writes records into the JSON arrays of an export. A bufio.Writer remembers its first error, so only
// the last write of each record needs to be checked.
type sectionWriter struct {
	*bufio.Writer
	// open names the array that is being written. ahead names the arrays that have not been started.
	open  string
	ahead []string
}

func (w *sectionWriter) add(row reports.PersonExportRow) error {
	if row.Section == w.open {
		fmt.Fprint(w, ",")
	}
	w.moveTo(row.Section)
	_, err := fmt.Fprint(w, "\n  ", row.Record)
	return err
}

// moveTo closes the current JSON array and opens the named array, unless it is already open. Skipped
// sections become empty arrays.
func (w *sectionWriter) moveTo(section string) {
	for w.open != section {
		if w.open != "" {
			fmt.Fprint(w, "]")
		}
		w.open, w.ahead = w.ahead[0], w.ahead[1:]
		fmt.Fprintf(w, ",\n%q: [", w.open)
	}
}
