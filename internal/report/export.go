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

// exportSections are an export's lists, in their order. queries/reports/export.sql has the fields of each.
var exportSections = []string{
	"users", "verifications", "receipts", "retries", "tokens", "token_uses", "signup_guesses",
	"mails", "delivery_attempts", "delivery_reports", "blocks", "webhooks", "operator_actions",
}

// Export is all that is held about one person, yet to be read. It has no secret in it.
type Export struct {
	// User is the row that an audit entry names.
	User uuid.UUID
	// Slug is the app's.
	Slug string

	reader     *Reader
	users      []uuid.UUID
	externalID string
}

// ExportOf finds the person with a user_id.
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

// ExportOfRow finds a person by the id of either of their users.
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

// WaitForExport lets one export at a time run on a node, since it holds a connection for as long as its reader takes.
func (r *Reader) WaitForExport(ctx context.Context) (done func(), err error) {
	if done, err = r.turns.Lock(ctx, "export"); err != nil {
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

// sectionWriter puts records into their lists. Its writer keeps the first error, so one check for each record will do.
type sectionWriter struct {
	*bufio.Writer
	// open is the list that is being written, and ahead are those that are yet to begin.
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

// moveTo begins a list, and writes those before it as empty ones.
func (w *sectionWriter) moveTo(section string) {
	for w.open != section {
		if w.open != "" {
			fmt.Fprint(w, "]")
		}
		w.open, w.ahead = w.ahead[0], w.ahead[1:]
		fmt.Fprintf(w, ",\n%q: [", w.open)
	}
}
