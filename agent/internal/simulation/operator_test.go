package simulation

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// operator is the edge node: the daemon's loop, and what an administrator types there.
type operator struct {
	agent    *agent.Agent
	clock    edgeClock
	session  *session
	exchange exchange
	errands  []func() // for when the agent is idle
	wake     chan struct{}
	stirred  bool // since the last session began, something has happened that a check could see

	outages       int
	proxyUntil    time.Time
	wrongPassword bool
	refusedAt     time.Time
	corrupt       bool
}

func (w *world) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *world) stir() {
	w.stirred = true
	w.rouse()
}

func (w *world) send(errand func()) {
	w.errands = append(w.errands, errand)
	w.rouse()
}

// nextRun waits for the schedule's next tick, and runs. Like the daemon, it runs again after a kill or a failed login.
func (w *world) nextRun() {
	w.idleUntil(w.agent.Settings().Schedule.Cron.Next(w.clock.Now()).Add(-w.clock.skew.get()))
	for tries := 0; tries < 3 && w.violation == ""; tries++ {
		if w.chance(w.odds.meddling) {
			w.after(w.between(0, 40*time.Second), oneOf(w, w.mishap, func() { w.meddle(w.anyModel()) }, func() { w.outage(time.Minute) }))
		}
		s, run := w.call("run", func(ctx context.Context) (summary.Run, error) { return w.agent.Run(ctx, "") })
		if !w.rules.daemon || !s.stopped && (len(run.Projects) > 0 || w.hindrances > 0) {
			return
		}
	}
}

// idleUntil is the time between runs. The daemon checks as often as Guard asks; to save time, the checks that
// would find what the last one found are left out. Those that remain come no sooner than they would have.
func (w *world) idleUntil(tick time.Time) {
	last, every := time.Now(), checkEvery
	if w.stirred = w.stirred || w.hindrances > 0 || slices.ContainsFunc(w.jobs, unfinished); w.stirred {
		every = time.Nanosecond // the daemon checks straight after a run
	}
	for w.violation == "" && (time.Now().Before(tick) || len(w.errands) > 0) {
		if len(w.errands) > 0 {
			errand := w.errands[0]
			w.errands = w.errands[1:]
			errand()
			every = time.Nanosecond // the daemon may have been restarted
			continue
		}
		if !w.rules.daemon {
			release := w.hinder()
			w.doze(tick)
			release()
			continue
		}
		quietUntil := w.quietUntil(tick)
		if !w.stirred && time.Now().Before(quietUntil) {
			w.doze(quietUntil)
			w.catchUp()
			continue
		}
		next := last.Add(max((time.Since(last)+every-1)/every, 1) * every)
		if !next.Before(tick) {
			w.sleep(time.Until(tick))
			continue
		}
		w.sleep(time.Until(next))
		w.call("guard", func(ctx context.Context) (run summary.Run, err error) {
			run, every, err = w.agent.Guard(ctx)
			return run, err
		})
		last, every = time.Now(), max(every, time.Millisecond)
	}
}

// quietUntil is the first moment at which a check could find something new, unless somebody acts.
func (w *world) quietUntil(tick time.Time) time.Time {
	until := tick
	if w.outages == 0 && slices.ContainsFunc(w.jobs, active) && time.Until(tick) > 5*time.Second {
		until = time.Now().Add(5 * time.Second)
	}
	expires := func(from time.Time) {
		if soon := from.Add(w.rules.staleAfter - checkEvery); soon.Before(until) && w.hindrances == 0 {
			until = soon
		}
	}
	for _, m := range w.models {
		if s, loaded := newestData(m); loaded && m.Online && w.lives[m.ID].own {
			expires(w.confirmed(m, s).Add(-reaction))
		}
	}
	for _, j := range w.ownLoads() {
		expires(j.Created.Add(checkEvery))
	}
	return until
}

// doze ends early if the operator is roused from now on.
func (w *world) doze(until time.Time) {
	w.wake = make(chan struct{}, 1)
	wake := w.wake
	w.meanwhile(func() {
		select {
		case <-wake:
			time.Sleep(time.Nanosecond) // lets the event finish
		case <-time.After(time.Until(until)):
		}
	})
}

func (w *world) skewClock() {
	w.clock.skew.set(oneOf(w, 40*time.Second, 7*time.Minute, 5*time.Hour, 30*time.Hour) * oneOf[time.Duration](w, 1, -1))
	w.event("clock skews", w.clock.skew.get())
}

func (w *world) loseLedger() {
	w.removeLedger()
	w.corrupt = false
	w.forget()
}

func (w *world) corruptLedger() {
	w.loseLedger()
	w.event("ledger is corrupt")
	w.must(os.MkdirAll(w.stateDir(), 0o700))
	w.must(os.WriteFile(filepath.Join(w.stateDir(), ledger.FileName), []byte(strings.Repeat("garbage ", 1000)), 0o600))
	w.corrupt = true
	w.after(w.between(time.Hour, w.rules.staleAfter), func() { w.send(w.loseLedger) })
}

func (w *world) standDown() {
	w.call("stand-down", func(ctx context.Context) (summary.Run, error) { return w.agent.StandDown(ctx, "") })
	w.stayAway(w.between(time.Hour, w.rules.period))
}

func (w *world) submit() {
	r := oneOf(w, w.candidates()...)
	w.note("administrator submits %s", r.sql)
	w.submitted = append(w.submitted, r.table)
	w.call("submit", func(ctx context.Context) (summary.Run, error) { return w.agent.Submit(ctx, "", []string{r.sql}) })
}

func (w *world) dryRun() {
	defer w.hinder()() // the daemon would check meanwhile, but here there is one call at a time
	w.agent.DryRun = true
	w.call("dry run", func(ctx context.Context) (summary.Run, error) { return w.agent.Run(ctx, "") })
	w.agent.DryRun = false
}

func (w *world) retry() { w.retryReport(oneOf(w, w.candidates()...)) }

func (w *world) retryReport(r report) {
	found, err := w.agent.Retry(context.Background(), "", shapeOf(r.sql))
	w.event("agent: retry", r.sql, found)
	if w.retriedAt = time.Now(); err == nil {
		for graph := range w.deleted {
			if strings.HasPrefix(graph, r.table) {
				delete(w.deleted, graph)
			}
		}
	}
}

func shapeOf(sql string) sqlshape.ID {
	id, _ := new(sqlshape.Shaper).Shape(sql) // no report is oversized
	return id
}

// check reports whether the login worked.
func (w *world) check() (loggedIn bool) {
	w.restart()
	w.call("check", func(ctx context.Context) (summary.Run, error) {
		items, err := w.agent.Check(ctx, "")
		loggedIn = slices.ContainsFunc(items, func(c agent.Checked) bool { return c.What == "login" && c.Grade == agent.OK })
		return summary.Run{}, err
	})
	return loggedIn
}
