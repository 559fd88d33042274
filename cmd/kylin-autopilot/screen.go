package main

import (
	"log/slog"
	"os"
	"sync"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/lmittmann/tint"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
)

// screen is standard error: logs, and on a terminal a line of progress below them.
type screen struct {
	file     *os.File
	terminal bool

	mu      sync.Mutex
	spinner *progressbar.ProgressBar
}

func newScreen(file *os.File) *screen {
	return &screen{file: file, terminal: term.IsTerminal(int(file.Fd()))}
}

func (s *screen) logger(settings config.Log) *slog.Logger {
	if settings.Format == "json" {
		return slog.New(slog.NewJSONHandler(s, &slog.HandlerOptions{Level: settings.Level}))
	}
	if toJournal, _ := journal.StderrIsJournalStream(); toJournal && settings.Format == "auto" {
		return slog.New(newJournalHandler(s, settings.Level))
	}
	options := &tint.Options{Level: settings.Level, TimeFormat: "2006-01-02 15:04:05",
		NoColor: !s.terminal || settings.Format == "text" || os.Getenv("NO_COLOR") != "",
		// In colour, tint lets escape sequences through.
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if _, isError := a.Value.Any().(error); isError || a.Value.Kind() == slog.KindString {
				a.Value = slog.StringValue(human.Line(a.Value.String()))
			}
			return a
		}}
	return slog.New(tint.NewTextHandler(s, options))
}

// Write takes the place of the progress line, which the next progress draws again.
func (s *screen) Write(line []byte) (int, error) {
	s.clear()
	return s.file.Write(line)
}

func (s *screen) progress(text string) {
	if !s.terminal {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spinner == nil {
		s.spinner = progressbar.NewOptions(-1, progressbar.OptionSetWriter(s.file), progressbar.OptionSpinnerType(14),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	width, _, _ := term.GetSize(int(s.file.Fd()))
	line := []rune(human.Line(text))
	s.spinner.Describe(string(line[:min(len(line), max(width-6, 40))]))
	_ = s.spinner.Add(1) // fails only if the terminal has gone
}

func (s *screen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spinner != nil {
		_ = s.spinner.Clear()
	}
}
