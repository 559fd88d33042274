package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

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
	// A project that has finished keeps its models under guard until the last one has.
	others, allDone := context.WithCancel(ctx)
	defer allDone()
	var finished atomic.Int32
	started := a.Clock.Now()
	return a.recorded(ctx, names, func(p *project, ctx context.Context) (err error) {
		p.fail(p.withinDeadline(ctx, (*project).run))
		if int(finished.Add(1)) == len(names) {
			allDone()
			if ctx.Err() == nil && len(names) == len(a.settings.Connection.Projects) {
				err = p.ledger.Book("").Save(ledger.Marks.Put(ledger.Served, started))
			}
		}
		for others.Err() == nil && !p.readOnly && p.Clock.Sleep(others, p.nextCheck.Sub(p.now())) == nil {
			if err := p.guard(ctx); err != nil {
				p.log.Warn("cannot check the models' age", "error", err)
			}
		}
		return err
	})
}

// recorded is [Agent.act] for work that judges shapes, and that the ledger keeps the summary of.
func (a *Agent) recorded(ctx context.Context, names []string, work func(*project, context.Context) error) (summary.Run, error) {
	s, err := a.open(ctx, writing)
	if err != nil {
		return summary.Run{}, err
	}
	defer s.close()
	s.runID, err = s.ledger.BeginRun(summary.Run{Started: a.Clock.Now().UTC()})
	if err := s.degrade(err); err != nil {
		return summary.Run{}, err
	}
	run, err := s.act(ctx, names, work)
	if saveErr := s.ledger.EndRun(s.runID, run); saveErr != nil && err == nil {
		err, run.Error = saveErr, saveErr.Error()
	}
	return run, err
}

// command is [Agent.act] for work that needs all that a run knows of the project.
func (a *Agent) command(ctx context.Context, how access, names []string, work func(*project, context.Context) error) (summary.Run, error) {
	return a.act(ctx, how, names, func(p *project, ctx context.Context) error { return p.withinDeadline(ctx, work) })
}

func (a *Agent) skipsRefreshes() bool {
	return slices.ContainsFunc(a.settings.Connection.Projects, func(name string) bool { return a.settings.For(name).Models.MinChange > 0 })
}

// withinDeadline readies the project, and then does work until the deadline at the latest.
func (p *project) withinDeadline(ctx context.Context, work func(*project, context.Context) error) error {
	// The guard comes before anything else can fail, and is not cut short.
	err := p.guard(ctx)
	if !p.listed || p.broken != nil {
		return p.explain(ctx, err)
	}
	// Trouble with one model must not keep the others from being refreshed.
	if p.fail(err); err != nil {
		if err := p.settlePending(ctx); err != nil {
			return err
		}
	}
	allowed := p.known.Settings.Build.Deadline
	late := fmt.Errorf("%w after %s; the next run carries on", jobs.ErrDeadline, human.Duration(allowed))
	limited, cancel := context.WithTimeoutCause(ctx, p.deadline.Sub(p.Clock.Now()), late)
	defer cancel()
	err = p.preflight(limited)
	if err == nil {
		err = p.survey(limited)
	}
	if err != nil {
		return err
	}
	if err = work(p, limited); errors.Is(err, jobs.ErrDeadline) {
		p.log.Debug("at the deadline", "error", err)
		err = late
	}
	return errors.Join(err, p.book.Save(p.rememberAll()...), p.sumUp())
}

// explain prefers preflight's account of a wrong project name or missing rights to the first refusal that they cause.
func (p *project) explain(ctx context.Context, err error) error {
	if p.refused(err) {
		return cmp.Or(p.preflight(ctx), err)
	}
	return err
}

type step func(context.Context) error

// steps goes on after a step that fails: a history that cannot be read is no reason to let models go stale.
func (p *project) steps(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		if err := cmp.Or(context.Cause(ctx), p.settlePending(ctx)); err != nil {
			return err
		}
		p.guardIfDue(ctx)
		err := step(ctx)
		if _, ledgerFailed := errors.AsType[*ledger.Error](err); ledgerFailed || errors.Is(err, jobs.ErrDeadline) || p.client.LoginRefused() {
			return err
		}
		p.fail(err)
	}
	return nil
}

func (p *project) run(ctx context.Context) error {
	if err := p.steps(ctx, p.harvest); err != nil {
		return err
	}
	// Usage that could not be read would look like none.
	harvested := p.result.Harvested
	if err := p.accelerate(ctx, scope{}, p.recommend); err != nil || !harvested {
		return err
	}
	return p.steps(ctx, p.prune, p.expire, p.noteAdvice)
}

// accelerate takes shapes from the ledger to a verified index.
func (p *project) accelerate(ctx context.Context, only scope, beforeBuilds ...step) error {
	model := func(ctx context.Context) error { return p.model(ctx, only) }
	build := func(ctx context.Context) error { return p.build(ctx, only) }
	verify := func(ctx context.Context) error { return p.verify(ctx, only) }
	offline := slices.DeleteFunc(slices.Clone(p.known.Models), (*plan.Model).Online)
	if err := p.steps(ctx, slices.Concat([]step{model}, beforeBuilds, []step{build, verify})...); err != nil {
		return err
	}
	// Kylin proposes nothing for an offline model, so the shapes of one that has come back have yet to be modelled.
	if slices.ContainsFunc(offline, (*plan.Model).Online) {
		return p.steps(ctx, model, build, verify)
	}
	return nil
}

// sumUp adds to the account where the run's shapes stand.
func (p *project) sumUp() error {
	if p.runID == 0 {
		return nil
	}
	groups, err := p.book.Groups(p.runID)
	for _, g := range groups {
		p.result.Groups = append(p.result.Groups, summary.Group{Cause: plan.Cause{Reason: g.Reason, Detail: g.Detail},
			Model: g.Model, Shapes: g.Shapes, Time: summary.SecondsOf(g.Time), Costliest: g.Costliest})
	}
	return err
}
