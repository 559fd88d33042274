package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/load"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Guard is the daemon's round between runs. It takes offline what has turned stale, looks at the sources when that is due,
// and starts the rebuilds that can start. It waits for no job, and returns how soon it should be called again.
func (a *Agent) Guard(ctx context.Context) (summary.Run, time.Duration, error) {
	var waits collected[time.Duration]
	run, err := a.actAs(ctx, state.Round, checking, a.settings.Connection.Projects, func(p *project, ctx context.Context) error {
		p.jobs.Brief = true
		err := p.round(ctx, false)
		if len(p.store.Facts().OwnJobs) > 0 {
			waits.add(guard.DuringBuild)
		}
		waits.add(min(p.guard.Wait(), max(p.guard.WatchWait(), time.Second)))
		return err
	})
	a.noteHealth(cmp.Or(err, run.Err()))
	if err != nil {
		return run, min(guard.RetryWait(a.settings.Models.StaleAfter), a.settings.Source.WatchEvery), err
	}
	return run, slices.Min(append(waits.items, guard.Every)), nil
}

// round keeps the agent's models right and fresh, and does nothing new.
func (p *project) round(ctx context.Context, watchNow bool) error {
	err := p.guard.Check(ctx)
	if !p.guard.Listed() || p.store.StandIn {
		return err
	}
	p.report.Fail(err)
	if (watchNow || p.guard.WatchWait() <= 0) && !p.base.DryRun { // the wait depends on the models that have just been listed
		p.store.NoteWatch()
		p.report.Fail(p.kylin.Settings(ctx))
		if err := p.steps(ctx, p.guard.Watch, step.Hits{Base: p.base}.Run, step.Override{Base: p.base, Executor: p.executor}.Run, p.compareSome); err != nil {
			return err
		}
		p.base.ReportLooks()
	}
	return p.rebuild(ctx, step.Scope{})
}

func (p *project) rebuild(ctx context.Context, only step.Scope) error {
	if err := cmp.Or(p.executor.Settle(ctx, execute.Any), p.jobs.Run(ctx)); err != nil {
		return err
	}
	if p.store.Server().Role == "" { // the settings have never been read
		return nil
	}
	if err := plan.Preflight(p.store.Facts()); err != nil {
		return err
	}
	return p.steps(ctx, p.jobs.LookAfterBuilds, (&step.Build{Jobs: p.jobs, Only: only}).Run)
}

// Sync does one round of the watch, and waits for its rebuilds.
func (a *Agent) Sync(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	run, err := a.actAs(ctx, state.Round, checking, names, func(p *project, ctx context.Context) error { return p.round(ctx, true) })
	a.noteHealth(cmp.Or(err, run.Err()))
	return run, err
}

// SyncTables is for the end of a load. It looks at all the files of these tables, or at the content of some of their
// days, and withdraws what has changed. Then it rebuilds that, unless a run holds the lock and so does the jobs.
func (a *Agent) SyncTables(ctx context.Context, projectName string, tables []string, days *source.Span) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	var read collected[string]
	var unconfirmed collected[error]
	looked, err := a.actAs(ctx, state.Sync, beside, names, func(p *project, ctx context.Context) error {
		err := p.guard.Check(ctx)
		if !p.guard.Listed() || p.store.StandIn {
			return err
		}
		p.store.NoteWatch()
		qualified := p.qualified(tables)
		for i, table := range qualified {
			if len(p.readers([]string{table}).Models) > 0 {
				read.add(tables[i])
			}
		}
		if !p.base.DryRun {
			err = errors.Join(err, p.guard.Look(ctx, look.Tables(qualified, days)))
		}
		unconfirmed.add(load.From(p.store.Facts()).Confirmed(p.readers(qualified).Models))
		return err
	})
	for _, table := range tables {
		if err == nil && !slices.Contains(read.items, table) {
			looked.Notices = append(looked.Notices, "No model of the agent's reads "+table+".")
		}
	}
	if err != nil || looked.Stopped || len(read.items) == 0 {
		return looked, err
	}
	built, err := a.actAs(ctx, state.Sync, writing, names, checked(false, func(p *project, ctx context.Context) error {
		only := p.readers(p.qualified(tables))
		for id := range only.Models {
			p.store.ClearHold(id)
		}
		p.report.Fail(p.kylin.Segments(ctx, slices.DeleteFunc(p.store.Facts().Readable(), func(m *state.Model) bool { return !only.Models[m.ID] })...))
		if err := p.rebuild(ctx, only); err != nil {
			return err
		}
		return load.From(p.store.Facts()).Fresh(only.Models)
	}))
	if errors.Is(err, statedir.ErrLocked) {
		looked.Notices = append(looked.Notices, "A run is under way, so the rebuilds are left to it.")
		return looked, errors.Join(unconfirmed.items...)
	}
	return looked.Then(built), err
}

// qualified writes tables as DATABASE.TABLE.
func (p *project) qualified(tables []string) (names []string) {
	for _, table := range tables {
		if !strings.Contains(table, ".") {
			table = p.store.Server().DefaultDatabase + "." + table
		}
		names = append(names, strings.ToUpper(table))
	}
	return names
}

// readers returns the agent's models that read any of these tables.
func (p *project) readers(tables []string) step.Scope {
	only := step.Scope{Models: map[string]bool{}}
	for _, m := range p.store.Facts().Models {
		if m.Own() && slices.ContainsFunc(state.TablesOf(m.Model), func(table string) bool { return slices.Contains(tables, table) }) {
			only.Models[m.ID] = true
		}
	}
	return only
}

// noteHealth keeps for `status` whether the checks between runs work.
func (a *Agent) noteHealth(failure error) {
	if errors.Is(failure, statedir.ErrLocked) || errors.Is(failure, context.Canceled) || a.DryRun {
		return
	}
	if err := a.dir.NoteHealth(failure, a.Clock.Now()); err != nil {
		a.Log.Warn("cannot note how the check went", "error", err)
	}
}
