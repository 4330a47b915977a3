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
	"counterfoil/queries"
)

const (
	// exportBatch rows are all that an export holds in memory, and it holds no connection between batches.
	exportBatch = 1000
	batchTime   = time.Minute
)

var exportHeader = []string{
	"created_at", "email", "user_id", "decision", "reason", "cooldown_overridden", "cooldown_bucket", "retry_at", "token_version", "token_action",
	"delivery", "entry_point", "settings_version", "request_key", "request_id", "command_id", "verification_id", "outbox_event_id",
}

func (con *Console) receiptsExport(c *fiber.Ctx) error {
	params, _, err := readReceiptsFilter(c)
	if err != nil {
		return err
	}
	if err := unkeyed(c).Note(c.UserContext(), con.Service.DB, audit.ReceiptsExport, "receipts"); err != nil {
		return err
	}
	// An error breaks the response off, so that no cut file looks whole.
	reader, writer := io.Pipe()
	ctx := context.WithoutCancel(c.UserContext())
	go func() { writer.CloseWithError(con.writeReceipts(ctx, csv.NewWriter(writer), params)) }()
	c.Attachment("receipts.csv")
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return c.SendStream(reader)
}

func (con *Console) writeReceipts(ctx context.Context, out *csv.Writer, params queries.ReceiptsPageParams) error {
	params.Most = exportBatch
	for records := [][]string{exportHeader}; ; records = records[:0] {
		batch, cancel := context.WithTimeout(ctx, batchTime)
		rows, err := con.Service.DB.Reports.ReceiptsPage(batch, params)
		cancel()
		if err != nil {
			return err
		}
		for _, row := range rows {
			records = append(records, exportRecord(row))
			params.BeforeTime, params.BeforeID = row.Receipt.CreatedAt, row.Receipt.CommandID
		}
		if err := out.WriteAll(records); err != nil || len(rows) < exportBatch {
			return err
		}
	}
}

func exportRecord(row queries.ReceiptsPageRow) []string {
	r := row.Receipt
	return []string{
		instant(&r.CreatedAt), inert(row.Email), inert(row.ExternalID), string(r.Decision), cell(r.Reason), strconv.FormatBool(r.CooldownOverridden),
		instant(&r.CooldownBucket), instant(r.RetryAt), cell(r.TokenVersion), cell(r.TokenAction), cell(row.Delivery), string(r.EntryPoint),
		strconv.Itoa(r.SettingsVersion), inert(r.RequestKey), row.CorrelationID.String(), r.CommandID.String(), r.VerificationID.String(), cell(r.OutboxEventID),
	}
}

func cell[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func instant(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// formula also looks after a semicolon, where a spreadsheet in many locales begins a new cell.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// inert puts an apostrophe before whatever a spreadsheet would run.
func inert(value string) string { return formula.ReplaceAllString(value, "$1'$2") }
