package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// writeWait is how long `pause` waits for a write that is on its way.
const writeWait = 3 * time.Second

// Paused is where a project stands after `pause` or `resume`.
type Paused struct {
	Project string    `json:"project"`
	Paused  bool      `json:"paused"`
	Until   time.Time `json:"until,omitzero"`
}

// Pause keeps all commands from starting a job, and from creating or dropping anything, for some time or, with 0,
// until [Agent.Resume]. It needs neither Kylin nor the ledger.
func (a *Agent) Pause(ctx context.Context, projectName string, length time.Duration) (projects []Paused, err error) {
	names, err := a.projects(projectName)
	if err != nil {
		return nil, err
	}
	pause := statedir.Pause{Since: a.Clock.Now().UTC()}
	if length > 0 {
		pause.Until = pause.Since.Add(length)
	}
	for _, name := range names {
		projects = append(projects, Paused{name, true, pause.Until})
	}
	if a.DryRun {
		return projects, nil
	}
	for _, name := range names {
		if err := a.dir.NotePause(name, pause); err != nil {
			return nil, err
		}
	}
	// A job is submitted with the project's lock held, so once that has been free, none is on its way.
	ctx, cancel := context.WithTimeout(ctx, writeWait)
	defer cancel()
	for _, name := range names {
		if unlock, err := a.dir.LockProject(ctx, name); err == nil {
			unlock()
		}
	}
	return projects, nil
}

// Resume ends a pause. The work goes on with the next round or run.
func (a *Agent) Resume(projectName string) (projects []Paused, err error) {
	names, err := a.projects(projectName)
	for _, name := range names {
		if err == nil && !a.DryRun {
			err = a.dir.ClearPause(name)
		}
		projects = append(projects, Paused{Project: name})
	}
	return projects, err
}

// DiscardJobs discards the agent's unfinished jobs, on anybody's model. It works beside a run, which should be paused first.
func (a *Agent) DiscardJobs(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	return a.act(ctx, beside, names, func(p *project, ctx context.Context) error {
		err := p.guard.Check(ctx)
		if !p.guard.Listed() {
			return err
		}
		p.report.Fail(err)
		f := p.store.Facts()
		var discards []state.Action
		for _, j := range f.Jobs {
			if f.OwnsJob(j) {
				discards = append(discards, state.Action{Kind: state.Discard, Cause: state.Cause{Reason: reason.Paused}, Model: f.OwnJobs[j.ID].Model, Job: j.ID})
			}
		}
		return execute.All(ctx, p.executor, discards...)
	})
}

// commanded is [ready] for work that an administrator waits for. Unlike a run, it fails if it is halted.
func commanded(do work) work {
	return ready(func(p *project, ctx context.Context) error {
		if err := execute.Withhold(p.store.Halt()); err != nil && !p.base.DryRun {
			return err
		} else if err := do(p, ctx); err != nil || p.base.DryRun {
			return err
		}
		return execute.Withhold(p.store.Halt())
	})
}

// unlessHalted skips a step that could only lead to something new.
func (p *project) unlessHalted(run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if p.store.Halt().Exists() {
			return nil
		}
		return run(ctx)
	}
}

func (p *project) reportHalt() {
	if pause, paused := p.dir.Paused(p.store.Name, p.jobs.Clock.Now()); paused {
		p.report.Notice(pauseText(p.store.Name, pause.Until))
	} else if p.store.Halt().Reason == reason.StoodDown {
		p.report.Notice("`stand-down` was run meanwhile, so nothing more was started.")
	}
}

func pauseText(project string, until time.Time) string {
	end := "`resume`"
	if !until.IsZero() {
		end = human.Time(until)
	}
	return fmt.Sprintf("%s is paused until %s. No job starts, and nothing is created or dropped.", project, end)
}

// Text says where the project stands.
func (p Paused) Text() string {
	if p.Paused {
		return pauseText(p.Project, p.Until)
	}
	return p.Project + " is not paused. The work goes on with the next round or run."
}
