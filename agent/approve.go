package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/approval"
	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Plan says what a run would create, add and drop. It may run probes, and changes nothing in Kylin.
// The summary has what failed, and what is left alone.
func (a *Agent) Plan(ctx context.Context, projectName string) (approval.Plan, summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return approval.Plan{}, summary.Run{}, err
	}
	// A plan holds no SQL, so the ledger has to keep the shapes for `apply`. The slow part then needs no lock.
	read, err := a.act(ctx, noting, names, func(p *project, ctx context.Context) error {
		if err := p.kylin.Models(ctx, ""); err != nil {
			return cmp.Or(p.preflight(ctx), err)
		} else if err := p.preflight(ctx); err != nil {
			return err
		}
		return p.harvest(ctx)
	})
	if err != nil || read.Stopped {
		return approval.Plan{}, read, cmp.Or(err, context.Cause(ctx))
	}
	var projects collected[approval.Project]
	run, err := a.act(ctx, reading, names, ready(func(p *project, ctx context.Context) error {
		p.store.Paused, p.base.Probing = func() bool { return false }, !a.DryRun // a plan is of use during a pause too
		p.store.SeePause(false)
		if err := p.harvest(ctx); err != nil {
			return err
		}
		planner := &execute.DryRun{Project: execute.Project{Store: p.store, Kylin: p.kylin, Clock: a.Clock, Report: p.report}}
		err := p.steps(ctx, p.model(planner, step.Scope{}).Run, step.Recommend{Base: p.base, Executor: planner}.Run,
			step.Slower{Base: p.base, Executor: planner}.Run, step.Prune{Base: p.base, Executor: planner}.Run)
		projects.add(approval.For(p.store.Name, planner.Planned))
		return err
	}))
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return approval.Plan{}, run, err
	}
	slices.SortFunc(projects.items, func(a, b approval.Project) int { return cmp.Compare(a.Name, b.Name) })
	id, err := a.ledgerID()
	return approval.New(id, run.Started, projects.items), read.Then(run), err
}

func (a *Agent) ledgerID() (string, error) {
	l, err := ledger.Read(string(a.dir))
	if err != nil {
		return "", err
	}
	defer l.Close()
	return l.ID()
}

// Apply does the plan's actions with these ids, or all of them, with their builds and checks. It plans each
// again from today's facts, and skips one that would now do more than was approved.
func (a *Agent) Apply(ctx context.Context, projectName string, plan approval.Plan, ids []string) (summary.Run, error) {
	wanted, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	chosen, err := plan.Choose(ids)
	if err != nil {
		return summary.Run{}, UsageError{err}
	}
	if id, err := a.ledgerID(); err != nil {
		return summary.Run{}, err
	} else if id != plan.Installation {
		return summary.Run{}, Usagef("the plan was made with another state folder than %s; make a new one with `plan --output FILE`", a.dir)
	}
	var names []string
	approved := map[string]approval.Approved{}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		configured, err := a.projects(name)
		if err != nil {
			return summary.Run{}, Usagef("the plan has actions for the project %q, which is not in [connection] project", name)
		} else if slices.Contains(wanted, configured[0]) {
			names, approved[strings.ToLower(name)] = append(names, configured[0]), chosen[name]
		}
	}
	run, err := a.recorded(ctx, names, commanded(func(p *project, ctx context.Context) error {
		return p.apply(ctx, approved[strings.ToLower(p.store.Name)])
	}))
	if len(names) == 0 {
		run.Notices = append(run.Notices, "The plan has no action to apply.")
	}
	return run, err
}

func (p *project) apply(ctx context.Context, approved approval.Approved) error {
	admitted := map[string]bool{}
	gate := p.gate(func(a state.Action) (state.Action, state.Cause) {
		a, ids := approved.Admit(p.store.Facts(), a)
		for _, id := range ids {
			admitted[id] = true
		}
		if len(ids) == 0 {
			return a, state.Cause{Reason: reason.NotInPlan}
		}
		return a, state.Cause{}
	})
	shapes, models := step.Scope{Shapes: map[sqlshape.ID]bool{}}, step.Scope{Models: map[string]bool{}}
	for _, a := range approved {
		for _, id := range a.Shapes {
			shapes.Shapes[id] = true
		}
		if a.Kind == state.Approve {
			models.Models[a.Model.ID] = true
		}
	}
	if err := p.harvest(ctx); err != nil { // a read since the plan was made keeps an index
		return err
	} else if err := p.accelerate(ctx, gate, shapes); err != nil {
		return err
	}
	var rest []func(context.Context) error
	if approved.Has(state.Approve) {
		rest = append(rest, step.Recommend{Base: p.base, Executor: gate}.Run, (&step.Build{Jobs: p.jobs, Only: models}).Run)
	}
	if approved.Has(state.Drop, state.Retire) {
		rest = append(rest, step.Slower{Base: p.base, Executor: gate}.Run, step.Prune{Base: p.base, Executor: gate}.Run)
	}
	if err := p.steps(ctx, rest...); err != nil || p.store.Halt().Exists() {
		return err
	}
	for _, a := range approved {
		if !admitted[a.ID] {
			p.report.Hold(a.Model.Name, "action "+a.ID, p.skipped(a))
		}
	}
	return p.noteWaiting(max(p.dir.Waiting(p.store.Name).Actions-len(admitted), 0))
}

// skipped says why an approved action was not done.
func (p *project) skipped(a approval.Action) state.Cause {
	if len(a.Shapes) == 0 {
		return a.Skipped(p.store.Facts())
	}
	shape, found, _ := p.store.Ledger.Shape(a.Shapes[0]) // without it, the reason is only less exact
	switch {
	case !found || shape.Reason == "":
		return state.Cause{Reason: reason.NoLongerNeeded}
	case shape.Reason.Served():
		return state.Because(reason.NoLongerNeeded, shape.Model+" has an index for it already")
	}
	return state.Because(shape.Reason, shape.Detail)
}

// gate returns an executor that asks admit about each action that has to be approved.
func (p *project) gate(admit func(state.Action) (state.Action, state.Cause)) execute.Executor {
	return execute.Gate{Executor: p.executor, Admit: func(a state.Action) (state.Action, state.Cause) {
		if !approval.Needed(a.Kind) {
			return a, state.Cause{}
		}
		return admit(a)
	}}
}

// noteWaiting tells, also to `status`, how many actions wait for approval.
func (p *project) noteWaiting(actions int) error {
	if p.store.Halt().Exists() { // they were not counted
		return nil
	}
	if actions > 0 {
		p.report.Notice(fmt.Sprintf("A plan with %s is waiting in %s. %s", human.Count(actions, "action"), p.store.Name, reason.AwaitsApproval.Next()))
	}
	if p.base.DryRun {
		return nil
	}
	return p.dir.NoteWaiting(p.store.Name, actions, p.jobs.Clock.Now())
}
