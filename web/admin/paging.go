package admin

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/problem"
	"counterfoil/internal/report"
	view "counterfoil/views/admin"
)

const pageSize = 50

var errDamagedCursor = problem.New(problem.InvalidField, "The link to this page is damaged. Start from the newest.")

// formatCursor spells a cursor for a URL: its microseconds, an underscore, and its id in hex.
func formatCursor(cursor report.Cursor) string {
	return fmt.Sprintf("%d_%x", cursor.At.UnixMicro(), cursor.ID[:])
}

func parseCursor(typed string) (report.Cursor, error) {
	if typed == "" {
		return report.Newest, nil
	}
	timePart, idPart, _ := strings.Cut(typed, "_")
	micros, err := strconv.ParseInt(timePart, 10, 64)
	if err != nil || micros < 0 || micros > report.Newest.At.UnixMicro() {
		return report.Cursor{}, errDamagedCursor
	}
	id, err := hex.DecodeString(idPart)
	if err != nil || len(id) != len(uuid.Nil) {
		return report.Cursor{}, errDamagedCursor
	}
	return report.Cursor{At: time.UnixMicro(micros), ID: uuid.UUID(id)}, nil
}

// linkWith is a path with a list's filters, and a cursor unless that is empty.
func linkWith(c *fiber.Ctx, path string, typed view.Filters, before string) string {
	query := queryOf(typed)
	if before != "" {
		query.Set("before", before)
	}
	return inApp(c, path, query)
}

func pagingOf(c *fiber.Ctx, typed view.Filters, older *report.Cursor) view.Paging {
	var paging view.Paging
	if c.Query("before") != "" {
		paging.Newest = linkWith(c, c.Path(), typed, "")
	}
	if older != nil {
		paging.Older = linkWith(c, c.Path(), typed, formatCursor(*older))
	}
	return paging
}
