package admin

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	// An export reads exportBatch rows at a time, each batch within batchTime. It holds no database connection between batches.
	exportBatch = 1000
	batchTime   = time.Minute
)

// export describes how to download one of the console's lists as a CSV file.
type export[Row any] struct {
	name    string
	file    string
	action  auditlog.Action
	filters view.Filters
	columns []column[Row]
	read    func(context.Context, report.Filter) (report.Page[Row], error)
}

func (con *Console) receiptsExport(c *fiber.Ctx) error {
	return sendExport(con, c, export[report.ReceiptRow]{
		name:    auditlog.InApp("receipts", switchOf(c).App.Slug),
		file:    "receipts.csv",
		action:  auditlog.ReceiptsExport,
		filters: receiptFilters,
		columns: receiptColumns,
		read:    con.appReports(c).Receipts,
	})
}

func (con *Console) auditExport(c *fiber.Ctx) error {
	return sendExport(con, c, export[ledger.AuditEntry]{
		name:    "audit log",
		file:    "audit.csv",
		action:  auditlog.AuditExport,
		filters: auditFilters,
		columns: auditColumns,
		read:    con.reports.AuditLog,
	})
}

// sendExport streams a filtered list as CSV. It records the export in the audit log before it sends anything, and
// adds the number of rows to that entry at the end.
func sendExport[Row any](con *Console, c *fiber.Ctx, e export[Row]) error {
	typed := typedFilters(c, e.filters)
	filter, err := parseFilters(c, typed)
	if err != nil {
		return err
	}
	filter.Size = exportBatch
	entry, err := con.auditLog.Record(c.UserContext(), operatorOf(c).Email, e.action, e.name+describeFilters(typed))
	if err != nil {
		return err
	}

	reader, writer := io.Pipe()
	ctx := context.WithoutCancel(c.UserContext())
	go func() {
		rows, writeErr := e.write(ctx, csv.NewWriter(writer), filter)
		ctx, cancel := context.WithTimeout(ctx, web.Deadline)
		defer cancel()
		auditErr := con.auditLog.Complete(ctx, entry, describeSize(rows, writeErr))
		// An error aborts the response, so that a truncated file can't be mistaken for a complete file.
		writer.CloseWithError(errors.Join(writeErr, auditErr))
	}()
	c.Attachment(e.file)
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return c.SendStream(reader)
}

// describeFilters describes an export's filters for the audit log. It masks addresses, because erasing a
// person doesn't clean this text.
func describeFilters(typed view.Filters) string {
	var described []string
	for name, values := range queryOf(typed) {
		value := values[0]
		if parsed, err := address.Parse(value); err == nil {
			value = address.Mask(parsed)
		} else if name == "actor" {
			value = string([]rune(value)[:1]) + "…"
		}
		described = append(described, name+" "+value)
	}
	if len(described) == 0 {
		return " with no filter"
	}
	slices.Sort(described)
	return " with " + strings.Join(described, ", ")
}

func describeSize(rows int, err error) string {
	size := fmt.Sprintf("%d rows", rows)
	if rows == 1 {
		size = "1 row"
	}
	if err != nil {
		return "broken off, after at most " + size
	}
	return size
}

// write writes the header and all matching rows as CSV. It returns the number of rows, including those
// of a batch that failed partway.
func (e export[Row]) write(ctx context.Context, out *csv.Writer, filter report.Filter) (rows int, err error) {
	var header []string
	for _, column := range e.columns {
		header = append(header, column.name)
	}
	if err := out.Write(header); err != nil {
		return 0, fmt.Errorf("write the export's header: %w", err)
	}
	for {
		batchCtx, cancel := context.WithTimeout(ctx, batchTime)
		page, err := e.read(batchCtx, filter)
		cancel()
		if err != nil {
			return rows, err
		}
		rows += len(page.Rows)
		if err := out.WriteAll(e.records(page.Rows)); err != nil {
			return rows, fmt.Errorf("write the export: %w", err)
		}
		if page.Older == nil {
			return rows, nil
		}
		filter.Before = *page.Older
	}
}

func (e export[Row]) records(rows []Row) [][]string {
	records := make([][]string, len(rows))
	for i, row := range rows {
		for _, column := range e.columns {
			records[i] = append(records[i], column.cell(row))
		}
	}
	return records
}

// column is a column of a CSV export: its heading, and a function that formats its cell for a row.
type column[Row any] struct {
	name string
	cell func(Row) string
}

var receiptColumns = []column[report.ReceiptRow]{
	{"created_at", func(r report.ReceiptRow) string { return timeCell(&r.CreatedAt) }},
	{"email", func(r report.ReceiptRow) string { return textCell(r.Email) }},
	{"user_id", func(r report.ReceiptRow) string { return textCell(r.ExternalID) }},
	{"decision", func(r report.ReceiptRow) string { return string(r.Decision) }},
	{"reason", func(r report.ReceiptRow) string { return optionalCell(r.Reason) }},
	{"cooldown_overridden", func(r report.ReceiptRow) string { return strconv.FormatBool(r.CooldownOverridden) }},
	{"cooldown_bucket", func(r report.ReceiptRow) string { return timeCell(&r.CooldownBucket) }},
	{"retry_at", func(r report.ReceiptRow) string { return timeCell(r.RetryAt) }},
	{"token_version", func(r report.ReceiptRow) string { return optionalCell(r.TokenVersion) }},
	{"token_action", func(r report.ReceiptRow) string { return optionalCell(r.TokenAction) }},
	{"delivery", func(r report.ReceiptRow) string { return optionalCell(r.MailState) }},
	{"entry_point", func(r report.ReceiptRow) string { return string(r.EntryPoint) }},
	{"settings_version", func(r report.ReceiptRow) string { return strconv.Itoa(r.SettingsVersion) }},
	{"request_key", func(r report.ReceiptRow) string { return textCell(r.RequestKey) }},
	{"request_id", func(r report.ReceiptRow) string { return r.RequestID.String() }},
	{"command_id", func(r report.ReceiptRow) string { return r.CommandID.String() }},
	{"verification_id", func(r report.ReceiptRow) string { return r.VerificationID.String() }},
	{"outbox_event_id", func(r report.ReceiptRow) string { return optionalCell(r.OutboxEventID) }},
	{"purpose", func(r report.ReceiptRow) string { return string(r.Purpose) }},
	{"context", func(r report.ReceiptRow) string { return textCell(r.Context) }},
	{"description", func(r report.ReceiptRow) string { return textCell(r.Description) }},
	{"methods", func(r report.ReceiptRow) string { return strings.Trim(fmt.Sprint(r.Methods.List()), "[]") }},
}

var auditColumns = []column[ledger.AuditEntry]{
	{"created_at", func(e ledger.AuditEntry) string { return timeCell(&e.CreatedAt) }},
	{"actor", func(e ledger.AuditEntry) string { return textCell(e.Actor) }},
	{"action", func(e ledger.AuditEntry) string { return e.Action }},
	{"subject", func(e ledger.AuditEntry) string { return textCell(e.Subject) }},
	{"reason", func(e ledger.AuditEntry) string { return textCell(e.Reason) }},
	{"times", func(e ledger.AuditEntry) string { return strconv.Itoa(e.Times) }},
	{"person_id", func(e ledger.AuditEntry) string { return optionalCell(e.UserID) }},
}

func optionalCell[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func timeCell(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// formula matches the start of a spreadsheet formula. It also matches after a semicolon, because spreadsheets in many
// locales start a new cell there.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// textCell escapes text for a CSV cell. It puts an apostrophe before anything that a spreadsheet would run as a formula.
func textCell(value string) string { return formula.ReplaceAllString(value, "$1'$2") }
