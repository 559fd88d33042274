package step

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/load"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// maxCancellations ends a run's tries on a model whose jobs never get to their end.
const maxCancellations = 5

// Build runs the builds and refreshes that are due. What it has tried holds over all its runs.
type Build struct {
	Jobs
	Only    Scope
	Compare *Compare // may be nil

	checked   int // how many of the finished jobs have had their shapes verified
	comparing bool
	tried     map[string]*tries        // by model id
	waiting   map[string]time.Duration // pushdown time, by the model that it waits for
	served    map[string]time.Duration // likewise, of the shapes that a model answers in part or in full
	requested map[string]bool          // the models that an administrator has submitted a shape to
}

// tries is what a run has tried on one model.
type tries struct {
	lost     int    // submissions
	steps    int    // that were no job, since the last job
	lookedAt string // the job that the last look was for
	ready    string // the job whose steps took so long that the cluster was looked at again
}

// Run is the step.
func (s *Build) Run(ctx context.Context) error {
	if err := s.readDemand(); err != nil {
		return err
	}
	anyDue, err := s.begin(ctx)
	if err != nil {
		return err
	}
	if !s.DryRun && (!s.Brief || anyDue || len(s.Store.Facts().OwnJobs) > 0) {
		err = s.sequence(ctx, s)
	}
	f := s.Store.Facts()
	for _, m := range f.Models {
		switch work := s.work(f, m); {
		case work.Hold.Exists():
			s.hold(m, "build", work.Hold)
		case s.gaveUp(m):
			s.Store.NoteHold(m.ID, state.Because(reason.BuildFailed, m.Record.Failure))
		case work.Action.Exists() && errors.Is(err, jobs.ErrWindowClosed):
			s.hold(m, "build", state.Because(reason.OutsideWindow, "builds start only within "+f.Settings.Build.Window.String()))
		}
	}
	return err
}

// begin does what waits for no slot. In a dry run, that is to show each model's next step.
func (s *Build) begin(ctx context.Context) (anyDue bool, err error) {
	due := s.due()
	if slices.ContainsFunc(due, func(m *state.Model) bool { return s.workOn(m.ID).Action.NewWork }) {
		if err := s.learnJobCosts(ctx); err != nil {
			return false, err
		}
		due = s.due()
	}
	for _, m := range due {
		if s.DryRun {
			err = errors.Join(err, execute.All(ctx, s.Executor, s.workOn(m.ID).Action))
		} else if s.mends(m) {
			if err := s.advance(ctx, m.ID, true); fault.Fatal(err) {
				return false, err
			}
		}
	}
	return len(due) > 0, err
}

// mends reports whether a model can come back online with no job. That waits for no slot and no window.
func (s *Build) mends(m *state.Model) bool {
	kind := s.workOn(m.ID).Action.Kind
	return len(m.Jobs) == 0 && (kind == state.Tile || kind == state.BringOnline)
}

// readDemand finds how much pushdown time waits for each model, and what its shapes say about its table.
func (s *Build) readDemand() error {
	planner := design.From(s.Store.Facts())
	s.waiting, s.served, s.requested = map[string]time.Duration{}, map[string]time.Duration{}, map[string]bool{}
	if s.tried == nil {
		s.tried = map[string]*tries{}
	}
	if planner.Task != state.Run {
		return nil
	}
	return s.Store.Ledger.EachModelled(func(shape workload.Shape) {
		if m := planner.Model(shape.ModelID); m != nil && m.Own() && shape.Reason.Served() {
			s.learn(planner, shape, m)
		}
		if shape.Reason.Served() {
			s.served[shape.ModelID] += shape.Time
			s.requested[shape.ModelID] = s.requested[shape.ModelID] || shape.Submitted
		}
		if !s.Only.has(shape) || shape.Reason != reason.Building && shape.Reason != reason.PartlyBuilt && s.Only.everything() {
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

func (s *Build) learn(planner design.Planner, shape workload.Shape, m *state.Model) {
	fact := m.Record.Graph.Fact
	if planner.Large(fact) {
		s.Store.NoteReach(m.ID, planner.Reach(shape, m))
	}
	if planner.Sources[fact].Described.IsZero() { // the model is older than what is known of its table
		s.Store.SeeScan(fact, shape.Demand)
		s.Store.SeeUse(workload.UseOf(shape.Sample, planner.Kylin.DefaultDatabase, workload.Later(shape.Last, shape.LastHit).In(planner.Kylin.Zone())))
	}
}

func (s *Build) work(f state.Facts, m *state.Model) plan.Work {
	if m == nil || s.gaveUp(m) || s.cancellations(m.ID) >= maxCancellations {
		return plan.Work{}
	}
	if _, wanted := s.waiting[m.ID]; !s.Only.everything() && !wanted && !s.Only.Models[m.ID] {
		return plan.Work{}
	}
	if s.requested[m.ID] || !s.Only.everything() { // an administrator needs no demand
		return load.From(f).Allowed(m, 0)
	}
	return load.From(f).Allowed(m, cmp.Or(s.waiting[m.ID], s.served[m.ID]))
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

func (s *Build) workOn(id string) plan.Work { return s.work(s.Store.Facts(), s.Store.Model(id)) }

// due lists the models that have work, the most urgent first.
func (s *Build) due() (models []*state.Model) {
	f, work, payoff := s.Store.Facts(), map[string]plan.Work{}, map[string]time.Duration{}
	for _, m := range f.Models {
		work[m.ID] = s.work(f, m)
		if work[m.ID].Action.Exists() {
			models, payoff[m.ID] = append(models, m), load.Payoff(work[m.ID], s.waiting[m.ID])
		}
	}
	slices.SortStableFunc(models, func(x, y *state.Model) int { return load.Sooner(x, y, work[x.ID], work[y.ID], payoff) })
	return models
}

func (s *Build) queued() bool {
	f := s.Store.Facts()
	return slices.ContainsFunc(f.Models, func(m *state.Model) bool { return s.work(f, m).Action.Exists() })
}

// meanwhile checks the answers of the models that have just been built, while the next one is. They answer users already.
func (s *Build) meanwhile(ctx context.Context) error {
	if s.Compare == nil {
		return nil
	}
	only := Scope{Models: map[string]bool{}}
	for _, job := range s.finished[s.checked:] {
		if job.NewWork && !s.workOn(job.Model.ID).Action.Exists() {
			only.Models[job.Model.ID], s.comparing = true, true
		}
	}
	s.checked = len(s.finished)
	if len(only.Models) > 0 {
		if err := (Verify{Base: s.Base, Only: only}).Run(ctx); err != nil {
			return s.unlessFatal(err)
		}
	}
	if !s.comparing {
		return nil
	}
	var err error
	s.comparing, err = s.Compare.Some(ctx, guard.DuringBuild/3)
	return s.unlessFatal(err)
}

// unlessFatal leaves an error to the later steps, which do the same work again.
func (s *Build) unlessFatal(err error) error {
	if fault.Fatal(err) {
		return err
	}
	return nil
}
