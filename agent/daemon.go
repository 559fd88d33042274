package agent

import (
	"context"
	"errors"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// How soon a tick is tried again whose run could not start.
const (
	retryLocked      = time.Second
	retryUnreachable = 5 * time.Minute
)

// CheckSchedule refuses a schedule under which the agent's models would turn stale between runs.
func (a *Agent) CheckSchedule() error {
	cron := a.settings.Schedule.Cron
	if cron == nil {
		return Usagef("the daemon needs [schedule] cron, such as `cron = 0 6 * * *` for a run after the nightly load; for one run, use --run-now")
	}
	a.runGap = cron.LongestGap(a.Clock.Now())
	for _, name := range a.settings.Connection.Projects {
		if staleAfter := a.settings.For(name).Models.StaleAfter; a.runGap > staleAfter {
			return Usagef("[schedule] cron leaves up to %s between runs, and [models] stale_after of %s is %s: run more often, or raise stale_after",
				human.Duration(a.runGap), name, human.Duration(staleAfter))
		}
	}
	return nil
}

// Daemon runs an agent on its schedule, and guards the models between runs.
type Daemon struct {
	Agent *Agent // has passed [Agent.CheckSchedule]
	// Reload brings an agent with new settings, which takes over once no run is under way.
	Reload <-chan *Agent
	// Ran is told of each run, and of each check between runs that changed something or began to fail.
	Ran func(*Agent, summary.Run)

	served    time.Time // the ticks up to here have had their run
	notBefore time.Time
	nextCheck time.Time
	stuck     bool // the run for this tick has failed to start, and that has been told
	failing   bool // likewise for the checks
}

// Serve returns when ctx ends. A tick that was missed, however many there were, leads to one run as soon as possible.
func (d *Daemon) Serve(ctx context.Context) {
	d.served = d.Agent.lastServed(ctx)
	for announced := (time.Time{}); ctx.Err() == nil; {
		a := d.Agent
		a.daemon = true
		now, tick := a.Clock.Now(), a.settings.Schedule.Cron.Next(d.served)
		if tick.After(now) && !tick.Equal(announced) {
			announced = tick
			a.Log.Info("next run", "at", tick.In(a.settings.Schedule.Location).Format(time.RFC3339))
			a.Progress("next run at " + human.Time(tick))
		}
		if tick.Before(d.notBefore) {
			tick = d.notBefore
		}
		switch {
		case !now.Before(tick):
			d.run(ctx)
		case !now.Before(d.nextCheck):
			d.check(ctx)
		default:
			select {
			case <-ctx.Done():
			case <-time.After(state.Earliest(tick, d.nextCheck).Sub(now)):
			case d.Agent = <-d.Reload:
				d.reloaded()
			}
		}
		// With runs back to back, there is no wait in which to see it.
		select {
		case d.Agent = <-d.Reload:
			d.reloaded()
		default:
		}
	}
}

func (d *Daemon) reloaded() { d.notBefore, d.nextCheck = time.Time{}, time.Time{} }

func (d *Daemon) run(ctx context.Context) {
	a := d.Agent
	started := a.Clock.Now()
	run, err := a.Run(ctx, "")
	_, unstarted := errors.AsType[notStarted](err)
	switch {
	case errors.Is(err, statedir.ErrLocked):
		d.notBefore = a.Clock.Now().Add(retryLocked)
		return
	case unstarted:
		d.notBefore = state.Earliest(a.Clock.Now().Add(retryUnreachable), a.settings.Schedule.Cron.Next(started))
		if d.stuck {
			return
		}
		d.stuck, run.Error = true, err.Error()
	default:
		d.served, d.stuck, d.nextCheck = started, false, time.Time{}
	}
	d.Ran(a, run)
}

func (d *Daemon) check(ctx context.Context) {
	a := d.Agent
	if a.DryRun {
		d.nextCheck = a.Clock.Now().Add(guard.Every)
		return
	}
	run, wait, err := a.Guard(ctx)
	d.nextCheck = a.Clock.Now().Add(wait)
	if errors.Is(err, statedir.ErrLocked) || ctx.Err() != nil {
		return
	}
	if err != nil {
		run.Error = err.Error()
	}
	changed := false
	for _, p := range run.Projects {
		changed = changed || len(p.Actions) > 0
	}
	if changed || run.Failed() && !d.failing {
		d.Ran(a, run)
	}
	d.failing = run.Failed()
}

// lastServed is when the last whole run began. A daemon that has never run starts from now, and
// notes that, so that being down over its first tick is noticed too.
func (a *Agent) lastServed(ctx context.Context) time.Time {
	now := a.Clock.Now()
	l, err := ledger.Read(string(a.dir))
	if err != nil {
		return now // the first check tells why
	}
	times, _ := ledger.Times.All(l.Project(""))
	l.Close()
	if served, ok := times[ledger.Served]; ok {
		return state.Earliest(served, now)
	}
	if s, err := a.open(ctx, checking); err == nil {
		defer s.close()
		if err := noteServed(s.ledger, now); err != nil {
			a.Log.Warn("cannot note the daemon's start", "error", err)
		}
	}
	return now
}

// noteServed records that the schedule's ticks up to a time have had their run.
func noteServed(l *ledger.Ledger, until time.Time) error {
	return l.Project("").Save(ledger.Times.Put(ledger.Served, until))
}
