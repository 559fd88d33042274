// Package guard keeps answers right. Every command that holds the lock has a guard for every project, which
// checks on its own schedule, whenever the command waits.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
)

// How often models are checked, apart from the moment at which one turns stale. A job that finishes
// overrules a person who switched its model off, so that is checked for more often.
const (
	Every       = time.Minute
	DuringBuild = 15 * time.Second
)

// Rule plans what must stop answering on one model.
type Rule func(protect.Planner, *state.Model) []state.Action

// Guard guards one project. Except for [Guard.Keep], its caller holds the project's lock.
type Guard struct {
	store    *store.Project
	kylin    *observe.Observer
	executor execute.Executor

	listed  bool // it has seen the lists of models and jobs
	retryAt time.Time
	checked time.Time
	changed chan struct{} // the time of the next check
}

// New returns a guard that has yet to check.
func New(s *store.Project, kylin *observe.Observer, executor execute.Executor) *Guard {
	return &Guard{store: s, kylin: kylin, executor: executor, changed: make(chan struct{}, 1)}
}

// Listed reports whether a check has got as far as listing the models and jobs.
func (g *Guard) Listed() bool { return g.listed }

// RetryWait is the pause after a check that failed, and half that after one that worked.
func RetryWait(staleAfter time.Duration) time.Duration {
	return min(Every/2, max(staleAfter/8, time.Second/2))
}

// Wait is how long it is until the next check.
func (g *Guard) Wait() time.Duration {
	f := g.store.Facts()
	if g.checked.IsZero() {
		return g.retryAt.Sub(f.Now)
	}
	next := g.checked.Add(2 * RetryWait(f.Settings.Models.StaleAfter))
	if expiry := f.FirstExpiry(); expiry.After(g.checked) {
		next = state.Earliest(next, expiry)
	}
	return next.Sub(f.Now)
}

// Keep checks whenever a check is due, until stop is closed. A check that has begun ends only with ctx.
func (g *Guard) Keep(ctx context.Context, stop <-chan struct{}, failed func(error)) {
	for {
		var wait time.Duration
		failed(g.store.Locked(ctx, func() (err error) {
			if g.Wait() <= 0 {
				err = g.Check(ctx)
			}
			wait = g.Wait()
			return err
		}))
		select {
		case <-stop:
			return
		case <-ctx.Done():
			return
		case <-g.changed:
		case <-time.After(max(wait, time.Second/4)):
		}
	}
}

// Check takes offline what has turned stale, and discards the agent's jobs on models that a person has switched off.
func (g *Guard) Check(ctx context.Context) error {
	return g.CheckWith(ctx, protect.Planner.Protect, false)
}

// CheckWith goes as far as it can whatever fails, since each model that it misses may give wrong answers.
// Unless it is thorough, it reads the segments of only those models that have had a build.
func (g *Guard) CheckWith(ctx context.Context, rule Rule, thorough bool) error {
	defer g.Reschedule()
	began := g.store.Now()
	g.checked, g.retryAt = time.Time{}, began.Add(RetryWait(g.store.Facts().Settings.Models.StaleAfter))
	// Jobs come first: one that ends in between then shows in the model.
	jobsErr := g.kylin.Jobs(ctx)
	if err := g.kylin.Models(ctx, ""); err != nil {
		return fmt.Errorf("cannot list the models: %w", err)
	}
	g.listed = g.listed || jobsErr == nil
	errs := []error{jobsErr, g.kylin.Segments(ctx, slices.DeleteFunc(g.store.Facts().Models, func(m *state.Model) bool {
		return !m.Own() || m.Broken() || !thorough && m.LastBuild == m.Record.LastBuild
	})...)}
	if needed, urgent := protect.From(g.store.Facts()).NeedsSnapshots(); urgent || needed && thorough {
		errs = append(errs, g.kylin.Snapshots(ctx))
	}
	f := g.store.Facts()
	for _, m := range f.Models {
		if len(rule(protect.From(f), m)) > 0 {
			errs = append(errs, g.enforce(ctx, rule, m.ID))
		}
	}
	err := errors.Join(append(errs, g.executor.Settle(ctx, state.Action.Protective))...)
	if err == nil {
		g.checked = began
	}
	return err
}

// CheckBuilds checks the models that the agent is building, which a person may switch off, or all if that is nearly due.
func (g *Guard) CheckBuilds(ctx context.Context) error {
	if g.Wait() <= DuringBuild {
		return g.Check(ctx)
	}
	defer g.Reschedule()
	if err := g.kylin.Jobs(ctx); err != nil {
		return err
	}
	f := g.store.Facts()
	for _, j := range f.Jobs {
		if !f.OwnsJob(j) || f.Model(j.ModelID) == nil {
			continue
		}
		if err := g.kylin.Models(ctx, j.ModelID); err != nil {
			return err
		}
		if err := g.CheckModel(ctx, j.ModelID); err != nil {
			return err
		}
	}
	return nil
}

// CheckKnown checks if what is known already, with no new look at Kylin, calls for something to stop answering.
func (g *Guard) CheckKnown(ctx context.Context) error {
	planner := protect.From(g.store.Facts())
	if g.Wait() > 0 && !slices.ContainsFunc(planner.Models, func(m *state.Model) bool { return len(planner.Protect(m)) > 0 }) {
		return nil
	}
	return g.Check(ctx)
}

// CheckModel checks one model, whose entry in the list has just been read.
func (g *Guard) CheckModel(ctx context.Context, id string) error {
	m := g.store.Model(id)
	if m == nil || len(protect.From(g.store.Facts()).Protect(m)) == 0 {
		return nil
	}
	// A refresh may have finished since the segments were read.
	if m.Own() && !m.Broken() {
		if err := g.kylin.Segments(ctx, m); err != nil {
			return err
		}
	}
	return g.enforce(ctx, protect.Planner.Protect, id)
}

// enforce plans a second time after it has discarded a job, which may have just finished and switched its model online.
func (g *Guard) enforce(ctx context.Context, rule Rule, id string) error {
	actions := g.plan(rule, id)
	err := execute.All(ctx, g.executor, actions...)
	if !slices.ContainsFunc(actions, isDiscard) {
		return err
	}
	if readErr := cmp.Or(g.kylin.Jobs(ctx), g.kylin.Models(ctx, id)); readErr != nil || g.store.Model(id) == nil {
		return errors.Join(err, readErr)
	}
	if m := g.store.Model(id); m.LastBuild != m.Record.LastBuild && m.Own() {
		err = errors.Join(err, g.kylin.Segments(ctx, m), execute.All(ctx, g.executor, slices.DeleteFunc(g.plan(rule, id), isDiscard)...))
	}
	return err
}

func isDiscard(a state.Action) bool { return a.Kind == state.Discard }

func (g *Guard) plan(rule Rule, id string) []state.Action {
	f := g.store.Facts()
	if m := f.Model(id); m != nil {
		return rule(protect.From(f), m)
	}
	return nil
}

// Reschedule follows a change to when a model turns stale.
func (g *Guard) Reschedule() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}
