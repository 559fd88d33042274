package simulation

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// session is one call of the agent.
type session struct {
	name      string
	started   time.Time
	cancel    func()
	disturbed bool // by a fault, an outage or a kill
	stopped   bool
	remains   map[string][]byte // the state folder at the moment of a kill

	blockedRoute string // a proxy answers it with a login page throughout
	metBlock     bool

	requests, created, drops, approvals int
	tookAway                            bool // a model or an index stopped answering
}

// acts reports whether the session may change anything.
func (s *session) acts() bool { return s.name != "check" && s.name != "dry run" }

// edgeClock is the edge node's clock, which may be off. It oversleeps short waits, which saves most polls.
type edgeClock struct{ skew time.Duration }

func (c *edgeClock) Now() time.Time { return time.Now().Add(c.skew) }

func (c *edgeClock) Sleep(ctx context.Context, d time.Duration) error {
	return jobs.WallClock{}.Sleep(ctx, max(d, 10*time.Second))
}

func (w *world) stateDir() string { return filepath.Join(w.home, "state") }

// restart replaces the agent's process.
func (w *world) restart() {
	file := filepath.Join(w.home, "autopilot.ini")
	w.must(os.WriteFile(file, []byte(w.rules.String()+"[connection]\nhost = http://kylin.invalid\nproject = "+projectName+
		"\nusername = "+account+"\npassword = "+password+"\n[state]\ndir = "+w.stateDir()), 0o600))
	settings, err := config.Load([]string{file}, func(string) string { return "" })
	if err == nil {
		log := slog.New(slog.NewTextHandler(logTrace{w}, nil))
		w.agent, err = agent.New(settings, agent.Options{MaxUnchecked: 100 /* requests that queue would start in a random order */, Clock: &w.clock, Transport: w, Log: log})
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// logTrace puts the agent's log into the trace.
type logTrace struct{ *world }

func (w logTrace) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, text, _ := strings.Cut(strings.TrimSpace(string(line)), " msg=")
	w.note("    log: %s", strings.ReplaceAll(text, w.home, ""))
	w.checkPrivate("the log", line, literal)
	return len(line), nil
}

// call lets the agent work, and checks what it says afterwards.
func (w *world) call(name string, work func(context.Context) (summary.Run, error)) (*session, summary.Run) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w.catchUp()
	w.event("agent: " + name)
	s := &session{name: name, started: time.Now(), cancel: cancel, disturbed: w.hindrances > 0}
	if w.chance(w.odds.blockedRoute) {
		s.blockedRoute = oneOf(w, "GET /jobs", "GET /models", "GET /models/{}/segments", "GET /query/history_queries", "GET /models/{}/indexes")
	}
	w.session, w.stirred = s, w.stirred && !s.acts()
	silenced := w.outages
	var run summary.Run
	var err error
	w.meanwhile(func() { run, err = work(ctx) })
	if err != nil {
		w.note("    error: %s", strings.ReplaceAll(err.Error(), w.home, ""))
		run.Error = err.Error()
	}
	w.catchUp()
	w.checkSession(s, run, silenced > 0 && w.outages > 0)
	w.session = nil
	if s.remains != nil {
		w.must(os.RemoveAll(w.stateDir()))
		for name, content := range s.remains {
			w.must(os.MkdirAll(filepath.Dir(name), 0o700))
			w.must(os.WriteFile(name, content, 0o600))
		}
	}
	if s.stopped && name == "run" && w.chance(0.15) {
		w.stayAway(time.Second)
		w.standDown() // while its job may still be running
	} else if s.stopped {
		w.stayAway(oneOf(w, w.between(time.Second, time.Minute), w.between(time.Second, time.Minute), w.between(time.Hour, w.rules.staleAfter)))
	}
	return s, run
}

func (w *world) stayAway(length time.Duration) {
	release := w.hinder()
	w.sleep(length)
	w.restart()
	release()
}

// kill is kill -9, or now and then SIGTERM. What a killed agent writes while it unwinds is undone afterwards.
func (w *world) kill(leg string, r kylintest.Request) {
	if w.chance(0.2) {
		w.event("fault: SIGTERM", leg, " ", r.Route)
	} else {
		w.event("fault: kill -9", leg, " ", r.Route)
		w.session.remains = w.stateFiles()
		w.checkIntent(r)
	}
	w.setBack()
	w.session.stopped = true
	w.session.cancel()
}

// stateFiles leaves out SQLite's shared memory, which does not outlive its last user.
func (w *world) stateFiles() map[string][]byte {
	files := map[string][]byte{}
	top, _ := filepath.Glob(filepath.Join(w.stateDir(), "*"))
	below, _ := filepath.Glob(filepath.Join(w.stateDir(), "*", "*"))
	for _, name := range slices.Concat(top, below) {
		if content, err := os.ReadFile(name); err == nil && !strings.HasSuffix(name, "-shm") {
			files[name] = content
		}
	}
	return files
}
