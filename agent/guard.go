package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// How often models are looked at, apart from the moment at which one turns stale. A job that finishes
// overrules a person who switched its model off, so that is looked for more often.
const (
	checkEvery       = time.Minute
	checkDuringBuild = 15 * time.Second
)

// Guard is the check between runs: it takes offline what has turned stale, and discards the agent's
// jobs on models that a person has switched off. It also returns how soon it should be called again.
func (a *Agent) Guard(ctx context.Context) (summary.Run, time.Duration, error) {
	waits := make(chan time.Duration, len(a.settings.Connection.Projects))
	run, err := a.act(ctx, checking, a.settings.Connection.Projects, func(p *project, ctx context.Context) error {
		err := p.guard(ctx)
		if err == nil {
			err = p.followJobs(ctx)
		}
		if len(p.jobs) > 0 {
			p.nextCheck = earliest(p.nextCheck, p.now().Add(checkDuringBuild))
		}
		waits <- p.nextCheck.Sub(p.now())
		return err
	})
	close(waits)
	wait := checkEvery
	for w := range waits {
		wait = min(wait, w)
	}
	if err != nil {
		wait = retryWait(a.settings.Models.StaleAfter)
	}
	return run, wait, err
}

// StandDown takes all the agent's models offline. A later run refreshes them and brings them back.
func (a *Agent) StandDown(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	return a.act(ctx, writing, names, func(p *project, ctx context.Context) error {
		err := p.guardWith(ctx, plan.Facts.StandDown)
		for _, m := range p.known.Models {
			if m.Own() && m.Broken() {
				p.hold(m, "stand-down", plan.Cause{Reason: reason.ModelBroken, Detail: "it is broken, and may answer with old data once it is mended"})
			}
		}
		return err
	})
}

func (p *project) guard(ctx context.Context) error { return p.guardWith(ctx, plan.Facts.Protect) }

// guardIfDue keeps models from turning stale unnoticed during a long run.
func (p *project) guardIfDue(ctx context.Context) {
	if p.checkDue() {
		p.fail(p.guard(ctx))
	}
}

// guarded keeps up the guard while Kylin works on something slow. That call runs
// beside the guard, so it must not touch what is known of the project.
func (p *project) guarded(ctx context.Context, slow func() error) error {
	if p.readOnly {
		return slow()
	}
	done := make(chan error, 1)
	go func() { done <- slow() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(max(p.nextCheck.Sub(p.now()), time.Second)):
			p.guardIfDue(ctx)
		}
	}
}

func (p *project) checkDue() bool { return !p.readOnly && !p.now().Before(p.nextCheck) }

// guardWith goes as far as it can whatever fails, since each model that it misses may give wrong answers.
func (p *project) guardWith(ctx context.Context, decide func(plan.Facts, *plan.Model) []plan.Action) error {
	staleAfter := p.known.Settings.Models.StaleAfter
	p.nextCheck = p.now().Add(retryWait(staleAfter))
	// Jobs come first: one that ends in between then shows in the model.
	jobsErr := p.listJobs(ctx)
	if err := p.listModels(ctx, ""); err != nil {
		return fmt.Errorf("cannot list the models: %w", err)
	}
	// Only a build changes the age of a model's data. A run reads all segments once, as it needs them anyway.
	all := !p.listed && p.access != checking
	own := slices.DeleteFunc(slices.Clone(p.known.Models), func(m *plan.Model) bool {
		return !m.Own() || m.Broken() || !all && m.LastBuild == m.Record.LastBuild
	})
	p.listed = p.listed || jobsErr == nil
	errs := make([]error, len(own))
	_ = inParallel(ctx, own, func(ctx context.Context, i int, m *plan.Model) error {
		errs[i] = p.listSegments(ctx, m)
		return nil
	})
	if needed, urgent := p.facts().NeedsSnapshots(); urgent || needed && all {
		errs = append(errs, p.listSnapshots(ctx))
	}
	for _, m := range p.known.Models {
		errs = append(errs, p.doAll(ctx, decide(p.facts(), m)))
	}
	errs = append(errs, jobsErr, p.book.Save(p.rememberAll()...), p.settlePending(ctx))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if !p.nextCheck.IsZero() { // a discard that came too late asks for another look at once
		p.nextCheck = earliest(p.now().Add(2*retryWait(staleAfter)), p.firstExpiry())
	}
	return nil
}

// retryWait is the pause after a check that failed, and half that after one that worked.
func retryWait(staleAfter time.Duration) time.Duration {
	return min(checkEvery/2, max(staleAfter/8, time.Second/2))
}

// protect is the guard for one model whose entry in the list is fresh.
func (p *project) protect(ctx context.Context, m *plan.Model) error {
	if len(p.facts().Protect(m)) == 0 {
		return nil
	}
	// A refresh may have finished since the segments were read.
	if m.Own() && !m.Broken() {
		if err := p.listSegments(ctx, m); err != nil {
			return err
		}
	}
	return p.doAll(ctx, p.facts().Protect(m))
}

func (p *project) firstExpiry() (first time.Time) {
	for _, m := range p.known.Models {
		first = earliest(first, p.known.Expires(m))
	}
	return first
}
