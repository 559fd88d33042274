// Package notify sends a run's summary to a chat, mailbox or webhook when it holds news, and is silent otherwise.
package notify

import (
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Notifier tells of runs. It is safe for concurrent use.
type Notifier struct {
	send   func(message string) error // nil if there is nobody to tell
	server string
	log    *slog.Logger

	// What has been told is kept in a file, so that separate runs share it, and apart from the
	// ledger, whose failure must be told too. The copy in memory serves while the disk is full.
	file  string
	mu    sync.Mutex
	quiet map[string]time.Time // until when, by matter
}

// New returns a notifier for settings whose address has passed [Check].
func New(settings config.Settings, log *slog.Logger) *Notifier {
	n := &Notifier{server: settings.Connection.URL, log: log,
		file: filepath.Join(settings.State.Dir, "notified.json"), quiet: map[string]time.Time{}}
	if address := settings.Notify.URL; address != "" {
		n.send = func(message string) error { return send(address, message) }
	}
	return n
}

// Tell sends the summary if the run changed something, or has a failure or a need for a person that was not
// told lately. It returns within ten seconds, and only logs a failure.
func (n *Notifier) Tell(run summary.Run) {
	if n.send == nil || run.DryRun {
		return
	}
	untold := n.claim(matters(run))
	if len(untold) == 0 && !changed(run) {
		return
	}
	err := n.send(message(n.server, run))
	n.mu.Lock()
	defer n.mu.Unlock()
	if err != nil {
		n.log.Warn("cannot send the notification", "error", err)
		for _, key := range untold {
			delete(n.quiet, key) // so the next run tries again
		}
	}
	if len(untold) == 0 {
		return
	}
	saved, _ := json.Marshal(n.quiet)
	if err := os.WriteFile(n.file, saved, 0o600); err != nil {
		n.log.Warn("cannot note the notification, so it may be repeated", "error", err)
	}
}

// claim returns the matters that are due to be told, and marks them as told.
func (n *Notifier) claim(matters map[string]time.Duration) (untold []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	// A missing or damaged file costs one repeated message.
	var saved map[string]time.Time
	if text, err := os.ReadFile(n.file); err == nil && json.Unmarshal(text, &saved) == nil {
		for key, until := range saved {
			if until.After(n.quiet[key]) {
				n.quiet[key] = until
			}
		}
	}
	now := time.Now()
	maps.DeleteFunc(n.quiet, func(_ string, until time.Time) bool { return !until.After(now) })
	for key, pause := range matters {
		if _, told := n.quiet[key]; !told {
			n.quiet[key], untold = now.Add(pause), append(untold, key)
		}
	}
	return untold
}
