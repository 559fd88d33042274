package simulation

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func (h *history) stateDir() string { return filepath.Join(h.home, "state") }

// newAgent is a new process on the edge node.
func (h *history) newAgent(rules, user string, projects []string, o agent.Options) *agent.Agent {
	h.settings = rules
	file := filepath.Join(h.home, "autopilot.ini")
	h.must(os.WriteFile(file, fmt.Appendf(nil, "%s[connection]\nhost = http://kylin.invalid\nproject = %s\nusername = %s\npassword = %s\n[state]\ndir = %s",
		rules, strings.Join(projects, ", "), user, password, h.stateDir()), 0o600))
	settings, err := config.Load([]string{file}, func(string) string { return "" })
	if err != nil {
		h.t.Fatal(err)
	}
	o.Log = slog.New(slog.NewTextHandler(logTrace{h}, nil))
	o.MaxUnchecked = 100 // requests that queue would start in a random order
	a, err := agent.New(settings, o)
	if err != nil {
		h.t.Fatal(err)
	}
	return a
}

// logTrace puts the agent's log into the trace.
type logTrace struct{ *history }

func (h logTrace) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, text, _ := strings.Cut(strings.TrimSpace(string(line)), " msg=")
	h.note("    log: %s", strings.ReplaceAll(text, h.home, ""))
	h.checkPrivate("the log", line, literal)
	return len(line), nil
}

// stateFiles leaves out SQLite's shared memory, which does not outlive its last user.
func (h *history) stateFiles() map[string][]byte {
	files := map[string][]byte{}
	top, _ := filepath.Glob(filepath.Join(h.stateDir(), "*"))
	below, _ := filepath.Glob(filepath.Join(h.stateDir(), "*", "*"))
	for _, name := range slices.Concat(top, below) {
		if content, err := os.ReadFile(name); err == nil && !strings.HasSuffix(name, "-shm") {
			files[name] = content
		}
	}
	return files
}

// putBack undoes what a killed agent wrote while it unwound.
func (h *history) putBack(files map[string][]byte) {
	h.must(os.RemoveAll(h.stateDir()))
	for name, content := range files {
		h.must(os.MkdirAll(filepath.Dir(name), 0o700))
		h.must(os.WriteFile(name, content, 0o600))
	}
}

func (h *history) removeLedger() {
	h.event("ledger is lost")
	files, _ := filepath.Glob(filepath.Join(h.stateDir(), ledger.FileName+"*"))
	for _, file := range files {
		h.must(os.Remove(file))
	}
}

var secrets = []string{password, base64.StdEncoding.EncodeToString([]byte(account + ":" + password)), kylintest.Secret}

func (h *history) checkPrivate(where string, text []byte, more ...string) {
	for _, secret := range slices.Concat(secrets, more) {
		if bytes.Contains(text, []byte(secret)) {
			h.violate(noLockOut, "%s holds %q", where, secret)
		}
	}
}

// checkStateFolder allows SQL literals, since the folder is private.
func (h *history) checkStateFolder() {
	for name, content := range h.stateFiles() {
		h.checkPrivate(name, content)
		if info, err := os.Stat(name); err != nil || len(content) > 0 && info.Mode().Perm() != 0o600 {
			h.violate(noLockOut, "%s is not private", name)
		}
	}
}
