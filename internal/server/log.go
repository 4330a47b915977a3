package server

import (
	"context"
	"log/slog"
)

// NewLogger logs through a handler, with times in UTC whatever the host's zone.
func NewLogger(handler slog.Handler) *slog.Logger { return slog.New(utcHandler{handler}) }

// utcHandler changes only a record's time. slog's own hook, ReplaceAttr, runs for every field of
// every line, and made a request's line half as costly again.
type utcHandler struct{ slog.Handler }

func (h utcHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Time = record.Time.UTC()
	return h.Handler.Handle(ctx, record)
}

func (h utcHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return utcHandler{h.Handler.WithAttrs(attrs)}
}

func (h utcHandler) WithGroup(name string) slog.Handler {
	return utcHandler{h.Handler.WithGroup(name)}
}
