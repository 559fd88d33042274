package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/coreos/go-systemd/v22/journal"
)

// journalHandler writes lines as journald likes them: no time, and the priority in front.
type journalHandler struct {
	slog.Handler
	out io.Writer
	mu  *sync.Mutex
}

func newJournalHandler(out io.Writer, level slog.Level) slog.Handler {
	text := slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == slog.LevelKey {
			return slog.Attr{}
		}
		return a
	}})
	return journalHandler{text, out, new(sync.Mutex)}
}

var priorities = map[slog.Level]journal.Priority{
	slog.LevelDebug: journal.PriDebug, slog.LevelInfo: journal.PriInfo, slog.LevelWarn: journal.PriWarning, slog.LevelError: journal.PriErr,
}

func (h journalHandler) Handle(ctx context.Context, r slog.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	fmt.Fprintf(h.out, "<%d>", priorities[r.Level])
	return h.Handler.Handle(ctx, r)
}

func (h journalHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return journalHandler{h.Handler.WithAttrs(attrs), h.out, h.mu}
}

// errorPrefix starts each line of the error that ends the program. The journal adds the name itself.
func errorPrefix() string {
	if toJournal, _ := journal.StderrIsJournalStream(); toJournal {
		return fmt.Sprintf("<%d>", journal.PriErr)
	}
	return "kylin-autopilot: "
}
