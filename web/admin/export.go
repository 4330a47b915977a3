package admin

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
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
	// An export holds one batch of rows in memory, and no connection between batches.
	exportBatch = 1000
	batchTime   = time.Minute
)

// export is a list as a CSV file.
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

// sendExport writes its audit row before the first line, and adds the number of rows after the last.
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
		// An error breaks the response off, so that no cut file looks whole.
		writer.CloseWithError(errors.Join(writeErr, auditErr))
	}()
	c.Attachment(e.file)
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	return c.SendStream(reader)
}

// describeFilters masks addresses, since no erasure reaches this part of the audit log.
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

// write returns how many rows it has begun to write.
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
