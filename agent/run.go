package agent

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/kylin-autopilot/kylin-autopilot/agent/approval"
	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// run is one run in one project.
func (p *project) run(ctx context.Context) error {
	harvested := false
	harvest := func(ctx context.Context) error {
		err := p.harvest(ctx)
		harvested = err == nil
		return err
	}
	waiting := map[string]bool{}
	approved := p.executor
	if p.store.Facts().Settings.Control.Manual {
		approved = p.gate(func(a state.Action) (state.Action, state.Cause) {
			waiting[approval.ID(p.store.Name, a)] = true
			return a, state.Cause{Reason: reason.AwaitsApproval}
		})
	}
	sources := step.Look{Base: p.base, Executor: p.executor, Guard: p.guard, Daemon: p.daemon}
	recommend := step.Recommend{Base: p.base, Executor: approved}
	slower := step.Slower{Base: p.base, Executor: approved}
	prune := step.Prune{Base: p.base, Executor: approved}
	expire := step.Expire{Store: p.store, Keep: p.settings.State.Keep}
	advise := step.Advise{Base: p.base, AnyFinished: p.jobs.AnyFinished}

	if err := p.steps(ctx, sources.Run, harvest, p.compareSome); err != nil {
		return err
	}
	if err := p.accelerate(ctx, approved, step.Scope{}, recommend.Run); err != nil || !harvested { // usage that could not be read would look like none
		return err
	}
	if err := p.steps(ctx, p.unlessHalted(slower.Run), p.unlessHalted(prune.Run), expire.Run, advise.Run); err != nil {
		return err
	}
	return p.noteWaiting(len(waiting))
}

func (p *project) harvest(ctx context.Context) error {
	return step.Harvest{Base: p.base, Lookback: p.settings.API.Lookback}.Run(ctx)
}

func (p *project) model(approved execute.Executor, only step.Scope) *step.Model {
	return &step.Model{Base: p.base, Executor: approved, Only: only, Timeout: p.settings.Connection.ModellingTimeout}
}

// accelerate takes shapes from the ledger to an index that gives them the same rows. New definitions go through approved.
func (p *project) accelerate(ctx context.Context, approved execute.Executor, only step.Scope, beforeBuilds ...func(context.Context) error) error {
	model := p.unlessHalted(p.model(approved, only).Run)
	compare := p.compare()
	build := &step.Build{Jobs: p.jobs, Only: only, Compare: compare}
	verify := step.Verify{Base: p.base, Only: only}

	offline := p.store.Facts().Offline()
	if err := p.steps(ctx, append(slices.Insert(beforeBuilds, 0, model), build.Run, verify.Run, compare.Run)...); err != nil {
		return err
	}
	// Kylin proposes nothing for an offline model, so the shapes of one that has come back have yet to be modelled.
	if p.store.Facts().AnyOnline(offline) {
		return p.steps(ctx, model, build.Run, verify.Run, compare.Run)
	}
	return nil
}

// Run is one whole run, over one project or, if projectName is empty, all. Failures in a project are in
// the summary; the error is for one that kept the run from starting.
func (a *Agent) Run(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	if cron := a.settings.Schedule.Cron; cron != nil && a.runGap == 0 && a.skipsRefreshes() {
		a.runGap = cron.LongestGap(a.Clock.Now())
	}
	var finished atomic.Int32
	started := a.Clock.Now()
	run, err := a.recorded(ctx, names, func(p *project, ctx context.Context) error {
		err := ready((*project).run)(p, ctx)
		if int(finished.Add(1)) == len(a.settings.Connection.Projects) && ctx.Err() == nil {
			err = errors.Join(err, noteServed(p.store.Ledger.Ledger, started))
		}
		return err
	})
	if err == nil && projectName == "" && !run.Failed() {
		a.noteHealth(nil)
	}
	return run, err
}

func (a *Agent) skipsRefreshes() bool {
	return slices.ContainsFunc(a.settings.Connection.Projects, func(name string) bool { return a.settings.For(name).Models.MinChange > 0 })
}
