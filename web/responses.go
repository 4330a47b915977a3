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

// SendReceipt answers with the JSON that was stored when the request was first carried out, byte for byte, so that a retry gets
// exactly the first answer.
func SendReceipt(c *fiber.Ctx, status int, answer verification.Answer) error {
	MarkReplay(c, answer.Replayed)
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.Status(status).Send(answer.Body)
}

// MarkReplay sets the Idempotent-Replayed header if the response repeats the answer to an earlier request.
func MarkReplay(c *fiber.Ctx, replayed bool) {
	if replayed {
		c.Set("Idempotent-Replayed", "true")
	}
}

const (
	// exportTime is ample for a person with a million records.
	exportTime = 2 * time.Minute
	// stallTime ends an export whose client has stopped reading. A node runs one export at a time, so others may be waiting.
	stallTime = 10 * time.Second
	// startTime limits the wait for an earlier export to finish, plus the time to read this export's first records.
	startTime = 30 * time.Second
)

// SendPerson streams the export of a person's records as JSON. It first waits for the first records, so that an early
// failure gives an error response and no audit entry. It then writes the audit entry before it sends anything.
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
		err := export.Write(ctx, timeoutWriter{writer})
		if err != nil {
			slog.WarnContext(ctx, "a person's export was broken off", "error", err)
		}
		// An error aborts the response, so that the client can't mistake a truncated file for a complete export.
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

// stream is a response body that fasthttp closes when the client disconnects, which stops the export.
type stream struct {
	io.Reader
	io.Closer
}

// timeoutWriter writes to a pipe, and fails if the other end has not read the bytes within stallTime.
type timeoutWriter struct{ pipe *io.PipeWriter }

func (w timeoutWriter) Write(p []byte) (int, error) {
	stalled := time.AfterFunc(stallTime, func() { w.pipe.CloseWithError(context.DeadlineExceeded) })
	defer stalled.Stop()
	return w.pipe.Write(p)
}
