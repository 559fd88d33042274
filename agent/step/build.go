package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/load"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// maxSubmitTries bounds the tries to submit one model's job that end with no job and no refusal.
const maxSubmitTries = 3

// Build runs the builds and refreshes that are due. What it has tried holds over all its runs.
type Build struct {
	Jobs
	Only Scope

	tried   map[string]*tries        // by model id
	waiting map[string]time.Duration // pushdown time, by the model that it waits for
}

// tries is what a run has tried on one model.
type tries struct {
	loaded     bool     // a run loads a model at most once
	configured bool     // it has been given its overrides
	lost       int      // submissions
	built      []string // the first segment and index of each of its index builds
}

// Run is the step.
func (s *Build) Run(ctx context.Context) error {
	err := s.readDemand()
	if err != nil {
		return err
	}
	if s.DryRun {
		for _, m := range s.due() {
			err = errors.Join(err, execute.All(ctx, s.Executor, s.work(s.Store.Facts(), m).Action))
		}
	} else {
		err = s.sequence(ctx, s)
	}
	f := s.Store.Facts()
	for _, m := range f.Models {
		switch work := s.work(f, m); {
		case work.Hold.Exists():
			s.hold(m, "build", work.Hold)
		case s.gaveUp(m):
			s.Store.NoteHold(m.ID, state.Because(reason.BuildFailed, m.Record.Failure))
		case work.Due() && errors.Is(err, jobs.ErrWindowClosed):
			s.hold(m, "build", state.Because(reason.OutsideWindow, "builds start only within "+f.Settings.Build.Window.String()))
		}
	}
	return err
}

func (s *Build) readDemand() error {
	planner := design.From(s.Store.Facts())
	s.waiting = map[string]time.Duration{}
	if s.tried == nil {
		s.tried = map[string]*tries{}
	}
	return s.Store.Ledger.EachModelled(func(shape workload.Shape) {
		if !s.Only.has(shape) || shape.Reason != reason.Building && s.Only.everything() {
			return
		}
		s.waiting[shape.ModelID] += shape.Time
		for _, m := range planner.Awaited(shape) {
			if m.ID != shape.ModelID {
				s.waiting[m.ID] += shape.Time
			}
		}
	})
}

// gaveUp reports whether a job that this run submitted has failed. The next run tries again.
func (s *Build) gaveUp(m *state.Model) bool { return s.failed[m.ID] && s.tried[m.ID] != nil }

func (s *Build) triesOf(id string) *tries {
	if s.tried[id] == nil {
		s.tried[id] = &tries{}
		delete(s.failed, id) // that was an earlier run's job
	}
	return s.tried[id]
}

func (s *Build) work(f state.Facts, m *state.Model) plan.Work {
	if m == nil || s.gaveUp(m) {
		return plan.Work{}
	}
	if _, wanted := s.waiting[m.ID]; !s.Only.everything() && !wanted && m.ID != s.Only.ModelID {
		return plan.Work{}
	}
	return load.From(f).Work(m, s.tried[m.ID] != nil && s.tried[m.ID].loaded)
}

func (s *Build) workOn(id string) plan.Work { return s.work(s.Store.Facts(), s.Store.Model(id)) }

// due lists the models that have work, the most urgent first.
func (s *Build) due() (models []*state.Model) {
	f, work := s.Store.Facts(), map[string]plan.Work{}
	for _, m := range f.Models {
		work[m.ID] = s.work(f, m)
		if work[m.ID].Action.Exists() {
			models = append(models, m)
		}
	}
	slices.SortStableFunc(models, func(x, y *state.Model) int { return load.Sooner(x, y, work[x.ID], work[y.ID], s.waiting) })
	return models
}

func (s *Build) queued() bool {
	f := s.Store.Facts()
	return slices.ContainsFunc(f.Models, func(m *state.Model) bool { return s.work(f, m).Action.Exists() })
}

func (s *Build) submit(ctx context.Context) (bool, error) {
	m := state.Find(s.due(), func(m *state.Model) bool { return len(m.Jobs) == 0 })
	if m == nil {
		return false, nil
	}
	err := s.submitFor(ctx, m.ID)
	if err == nil || fault.Fatal(err) {
		return true, err
	}
	tried := s.triesOf(m.ID)
	tried.lost++
	if fault.Refused(err) || tried.lost >= maxSubmitTries {
		s.fail(m.ID, s.workOn(m.ID).Action.Kind, err)
		return true, nil
	}
	return true, err
}

// submitFor reads the model again, and takes the next step towards its job.
func (s *Build) submitFor(ctx context.Context, id string) error {
	if m, err := s.Kylin.Model(ctx, id); err != nil || m == nil {
		return err
	}
	if err := s.Guard.CheckModel(ctx, id); err != nil {
		return err
	}
	asked, err := s.answer(ctx, s.workOn(id).Probes)
	m, action := s.Store.Model(id), s.workOn(id).Action
	switch {
	case err == nil && action.Exists() && !action.Kind.IsJob():
		return execute.All(ctx, s.Executor, action)
	case err != nil, !action.Exists(), asked: // probes are slow, so the cluster is read again after them
		return err
	}
	tried, start := s.triesOf(id), fmt.Sprint(action.Segments[:min(len(action.Segments), 1)], action.Indexes[:min(len(action.Indexes), 1)])
	if action.Kind == state.Build && slices.Contains(tried.built, start) {
		s.fail(id, state.Build, fmt.Errorf("build of %s: the job ended, and index %d is still not built", m.Name, action.Indexes[0]))
		return nil
	}
	if wrote, err := s.configure(ctx, s.Executor, m); err != nil {
		return err
	} else if wrote && !tried.configured { // a write can be slow too
		tried.configured = true
		return nil
	}
	first := !m.Record.HasData() && m.Own() && !load.From(s.Store.Facts()).RefreshDue(m)
	if _, err := s.Executor.Do(ctx, action); err != nil {
		return err
	}
	tried.loaded, tried.built = tried.loaded || first || action.Kind == state.Refresh, append(tried.built, start)
	return nil
}
