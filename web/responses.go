package web

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/report"
	"counterfoil/internal/verification"
)

// SendReceipt answers with the stored bytes, so that a replay can't differ from the first answer.
func SendReceipt(c *fiber.Ctx, status int, answer verification.Answer) error {
	MarkReplay(c, answer.Replayed)
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.Status(status).Send(answer.Body)
}

// MarkReplay tells the client when it gets an earlier answer.
func MarkReplay(c *fiber.Ctx, replayed bool) {
	if replayed {
		c.Set("Idempotent-Replayed", "true")
	}
}

const (
	// exportTime is ample for a person with a million records.
	exportTime = 2 * time.Minute
	// stallTime frees the node's one place for exports of a reader who has stopped reading.
	stallTime = 10 * time.Second
	// startTime is for the wait behind another export, and for the first records.
	startTime = 30 * time.Second
)

// SendPerson answers with a person's export. It waits for the first records, so that a fault gets an error and no
// audit row, and sends them only once the audit log has the export.
func SendPerson(c *fiber.Ctx, reports *report.Reader, log *auditlog.Log, actor string, export report.Export) error {
	starting, stopWatching := WhileConnected(c, startTime)
	defer stopWatching()
	done, err := reports.WaitForExport(starting)
	if err != nil {
		return err
	}
	ctx, cancel := WithTimeout(c, exportTime)
	defer context.AfterFunc(starting, cancel)()

	reader, writer := io.Pipe()
	go func() {
		defer done()
		defer cancel()
		err := export.Write(ctx, impatientWriter{writer})
		if err != nil {
			slog.WarnContext(ctx, "a person's export was broken off", "error", err)
		}
		// An error breaks the response off, so that no cut file looks whole.
		writer.CloseWithError(err)
	}()
	records := bufio.NewReader(reader)
	if _, err = records.Peek(1); err == nil {
		err = log.RecordAbout(starting, actor, auditlog.PersonExport, auditlog.InApp("a person", export.Slug), export.User)
	}
	if err != nil {
		reader.CloseWithError(err)
		return err
	}
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.SendStream(stream{Reader: records, Closer: reader})
}

// stream is closed by the server when its client leaves.
type stream struct {
	io.Reader
	io.Closer
}

// impatientWriter fails a write that nobody takes in time.
type impatientWriter struct{ pipe *io.PipeWriter }

func (w impatientWriter) Write(p []byte) (int, error) {
	stalled := time.AfterFunc(stallTime, func() { w.pipe.CloseWithError(context.DeadlineExceeded) })
	defer stalled.Stop()
	return w.pipe.Write(p)
}
