// Package guard keeps answers right. Every command that holds the lock has a guard for every project, which
// checks on its own schedule, whenever the command waits.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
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
	log      *slog.Logger

	watching bool // a round of the watch is under way

	listed  bool // it has seen the lists of models and jobs
	retryAt time.Time
	checked time.Time
	changed chan struct{} // the time of the next check
}

// New returns a guard that has yet to check.
func New(s *store.Project, kylin *observe.Observer, executor execute.Executor, log *slog.Logger) *Guard {
	return &Guard{store: s, kylin: kylin, executor: executor, log: log, changed: make(chan struct{}, 1)}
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
	if expiry := protect.From(f).Next(); expiry.After(g.checked) {
		next = state.Earliest(next, expiry)
	}
	return next.Sub(f.Now)
}

// Keep checks, and looks at the sources, whenever that is due, until stop is closed. That ends a look, but a check that has begun ends only with ctx.
func (g *Guard) Keep(ctx context.Context, stop <-chan struct{}, failed func(error)) {
	looks, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-looks.Done():
		}
	}()
	for {
		var wait time.Duration
		failed(g.store.Locked(ctx, func() (err error) {
			if g.Wait() <= 0 {
				err = g.Check(ctx)
			}
			if g.watchDuringWork() <= 0 && looks.Err() == nil {
				err = cmp.Or(err, g.Watch(looks))
			}
			wait = min(g.Wait(), g.watchDuringWork())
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
	errs := []error{jobsErr}
	if err := g.kylin.Models(ctx, ""); err != nil {
		errs = []error{fmt.Errorf("cannot list the models: %w", err)}
		if fault.Fatal(err) {
			return errs[0]
		}
		g.store.RecallModels() // going offline needs only a model's id
	} else {
		g.listed = g.listed || jobsErr == nil
		errs = append(errs, g.awaitEnded(ctx), g.readDetails(ctx, thorough))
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

// awaitEnded reads again an offline model whose job has read a source that has changed, and has just ended. That
// switched the model online, which a node that lags does not show yet.
func (g *Guard) awaitEnded(ctx context.Context) error {
	f := g.store.Facts()
	spoiled := func(s state.SegmentRecord) bool { return s.Loading.Spoiled() != "" }
	for _, id := range slices.Sorted(maps.Keys(f.OwnJobs)) {
		m := f.Model(f.OwnJobs[id].Model.ID)
		if m == nil || m.Online() || len(m.Jobs) > 0 || !slices.ContainsFunc(m.Record.Segments, spoiled) {
			continue
		}
		job, _, err := g.kylin.Job(ctx, id)
		if err == nil && job.Status == kylinapi.JobFinished {
			_, err = g.kylin.ModelAfter(ctx, job, f.OwnJobs[id])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) readDetails(ctx context.Context, thorough bool) error {
	err := g.kylin.Segments(ctx, slices.DeleteFunc(g.store.Facts().Models, func(m *state.Model) bool {
		changed := m.LastBuild != m.Record.LastBuild || len(m.Holes) > 0 || len(m.Record.Segments) == 0 && m.Online()
		return !m.Own() || m.Broken() || !thorough && !changed
	})...)
	if needed, urgent := protect.From(g.store.Facts()).NeedsSnapshots(); urgent || needed && thorough {
		return errors.Join(err, g.kylin.Snapshots(ctx))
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

// enforce plans again after it has discarded a job, which may have just finished, built a segment and switched its model online.
func (g *Guard) enforce(ctx context.Context, rule Rule, id string) error {
	actions := g.plan(rule, id)
	discards := slices.DeleteFunc(slices.Clone(actions), func(a state.Action) bool { return !isDiscard(a) })
	err := execute.All(ctx, g.executor, discards...)
	if m := g.store.Model(id); m != nil && m.Online() {
		defer g.markOffline(ctx, id)
	}
	if len(discards) > 0 && g.reread(ctx, id) == nil {
		actions = g.plan(rule, id)
	}
	for _, a := range slices.DeleteFunc(actions, isDiscard) {
		failure := err // a merge that goes on must not lose a part
		if a.Kind != state.Withdraw || failure == nil {
			_, failure = g.executor.Do(ctx, a)
			err = errors.Join(err, failure)
		}
		if m := g.store.Model(id); a.Kind == state.Withdraw && failure != nil && m != nil {
			err = errors.Join(err, execute.All(ctx, g.executor, protect.From(g.store.Facts()).Offline(m, a.Cause)...))
		}
	}
	return err
}

// markOffline is for a ledger that will not remember that the agent took a model offline.
func (g *Guard) markOffline(ctx context.Context, id string) {
	m := g.store.Model(id)
	if m == nil || !m.Record.Offline.Exists() || !g.store.StandIn && g.store.Save() == nil {
		return
	}
	if g.kylin.Configs(ctx, m.Name) == nil && g.store.Model(id).Config != nil {
		_, _ = g.executor.Do(ctx, plan.MarkOffline(m)) // the ledger's failure is reported already
	}
}

func (g *Guard) reread(ctx context.Context, id string) error {
	if err := cmp.Or(g.kylin.Jobs(ctx), g.kylin.Models(ctx, id)); err != nil {
		return err
	}
	if m := g.store.Model(id); m != nil && m.LastBuild != m.Record.LastBuild && m.Own() {
		return g.kylin.Segments(ctx, m)
	}
	return nil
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
