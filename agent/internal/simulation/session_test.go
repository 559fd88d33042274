package simulation

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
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

// edgeClock is the edge node's clock, which may be off. It can oversleep short waits, which saves most polls.
type edgeClock struct{ skew, shortest sharedDuration }

// sharedDuration may be set while the agent runs.
type sharedDuration struct{ nanos atomic.Int64 }

func (d *sharedDuration) get() time.Duration   { return time.Duration(d.nanos.Load()) }
func (d *sharedDuration) set(to time.Duration) { d.nanos.Store(int64(to)) }

func (c *edgeClock) Now() time.Time { return time.Now().Add(c.skew.get()) }

func (c *edgeClock) Sleep(ctx context.Context, d time.Duration) error {
	return jobs.WallClock{}.Sleep(ctx, max(d, c.shortest.get()))
}

// restart replaces the agent's process.
func (w *world) restart() {
	w.agent = w.newAgent(w.rules.String(), account, []string{projectName}, agent.Options{Clock: &w.clock, Transport: w})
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
		w.putBack(s.remains)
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
		if w.refusedAt.After(w.session.started) { // it had no time to note the refusal
			w.refusedAt = time.Time{}
		}
	}
	w.setBack()
	w.session.stopped = true
	w.session.cancel()
}
