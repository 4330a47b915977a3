package admin

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/report"
)

const (
	// An export holds one batch of rows in memory, and no connection between batches.
	exportBatch = 1000
	batchTime   = time.Minute
)

var exportColumns = []struct {
	name string
	cell func(report.ReceiptRow) string
}{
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
}

func (con *Console) receiptsExport(c *fiber.Ctx) error {
	filter, err := parseFilters(c, typedFilters(c, receiptChoices))
	if err != nil {
		return err
	}
	filter.Size = exportBatch
	if err := con.auditLog.Record(c.UserContext(), repeatableAct(c), audit.ReceiptsExport, "receipts"); err != nil {
		return err
	}
	// An error breaks the response off, so that no cut file looks whole.
	reader, writer := io.Pipe()
	ctx := context.WithoutCancel(c.UserContext())
	go func() { writer.CloseWithError(con.writeReceipts(ctx, csv.NewWriter(writer), filter)) }()
	c.Attachment("receipts.csv")
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return c.SendStream(reader)
}

func (con *Console) writeReceipts(ctx context.Context, out *csv.Writer, filter report.Filter) error {
	var header []string
	for _, column := range exportColumns {
		header = append(header, column.name)
	}
	if err := out.Write(header); err != nil {
		return fmt.Errorf("write the export's header: %w", err)
	}
	for {
		batchCtx, cancel := context.WithTimeout(ctx, batchTime)
		page, err := con.reports.Receipts(batchCtx, filter)
		cancel()
		if err != nil {
			return err
		}
		if err := out.WriteAll(exportRecords(page.Rows)); err != nil {
			return fmt.Errorf("write the export: %w", err)
		}
		if page.Older == nil {
			return nil
		}
		filter.Before = *page.Older
	}
}

func exportRecords(rows []report.ReceiptRow) [][]string {
	records := make([][]string, len(rows))
	for i, row := range rows {
		for _, column := range exportColumns {
			records[i] = append(records[i], column.cell(row))
		}
	}
	return records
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

// formula also looks after a semicolon, where a spreadsheet in many locales begins a new cell.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// textCell puts an apostrophe before whatever a spreadsheet would run.
func textCell(value string) string { return formula.ReplaceAllString(value, "$1'$2") }
