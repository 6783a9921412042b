package saltcall

import (
	"context"
	"log/slog"

	"example.com/drover/internal/module"
)

// saltLog writes what templates log as Salt's programs do, from the level of --log-level up.
type saltLog struct{ *Program }

func (saltLog) Enabled(context.Context, slog.Level) bool { return true }
func (l saltLog) WithAttrs([]slog.Attr) slog.Handler     { return l }
func (l saltLog) WithGroup(string) slog.Handler          { return l }

func (l saltLog) Handle(_ context.Context, record slog.Record) error {
	names := map[slog.Level]string{
		slog.LevelDebug: "debug", slog.LevelInfo: "info", slog.LevelWarn: "warning", slog.LevelError: "error", module.LevelCritical: "critical",
	}
	l.Log(names[record.Level], record.Message)
	return nil
}

// errorLog is saltLog for the agent's own messages, of which only errors matter to one call.
type errorLog struct{ saltLog }

func (errorLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
