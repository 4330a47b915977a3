package api

import (
	"encoding/base64"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/report"
)

// storedCursor names its app, so that another app's is refused, and not taken for a place in this one's list.
type storedCursor struct {
	App    int32
	Micros int64
	ID     uuid.UUID
}

func formatCursor(app ledger.AppID, cursor report.Cursor) string {
	packed, _ := binary.Append(nil, binary.BigEndian, storedCursor{App: int32(app), Micros: cursor.At.UnixMicro(), ID: cursor.ID}) // its size is fixed
	return base64.RawURLEncoding.EncodeToString(packed)
}

func parseCursor(app ledger.AppID, typed string) (report.Cursor, error) {
	if typed == "" {
		return report.Newest, nil
	}
	errUnknown := problem.New(problem.InvalidField, "cursor is not a next_cursor of this app's list.")
	var stored storedCursor
	packed, err := base64.RawURLEncoding.DecodeString(typed)
	if err != nil {
		return report.Cursor{}, errUnknown
	}
	if used, err := binary.Decode(packed, binary.BigEndian, &stored); err != nil || used != len(packed) {
		return report.Cursor{}, errUnknown
	}
	if ledger.AppID(stored.App) != app || stored.Micros < 0 || stored.Micros > report.Newest.At.UnixMicro() {
		return report.Cursor{}, errUnknown
	}
	return report.Cursor{At: time.UnixMicro(stored.Micros), ID: stored.ID}, nil
}
