package web

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/audit"
	"counterfoil/internal/report"
)

// exportTime is ample for a person with a million records, and frees the node of a reader who has stopped reading.
const exportTime = 2 * time.Minute

// SendPerson answers with a person's export, once the audit log has it.
func SendPerson(c *fiber.Ctx, reports *report.Reader, log *audit.Log, actor string, export report.Export) error {
	done, err := reports.WaitForExport(c.UserContext())
	if err != nil {
		return err
	}
	if err := log.RecordAbout(c.UserContext(), actor, audit.PersonExport, export.User); err != nil {
		done()
		return err
	}

	reader, writer := io.Pipe()
	ctx, cancel := WithTimeout(c, exportTime)
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer done()
		defer cancel()
		err := export.Write(ctx, writer)
		if err != nil {
			slog.WarnContext(ctx, "a person's export was broken off", "error", err)
		}
		// An error breaks the response off, so that no cut file looks whole.
		writer.CloseWithError(err)
	}()
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.SendStream(reader)
}
