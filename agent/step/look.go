package step

import (
	"context"
	"errors"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Look fingerprints the sources of the agent's models, and withdraws what has changed.
type Look struct {
	Base
	Executor execute.Executor
	Guard    *guard.Guard
	Daemon   bool // it looks between runs too
}

// Run is the step.
func (s Look) Run(ctx context.Context) error {
	s.noteWatch()
	planner := plan.Planner{Facts: s.Store.Facts()}
	for _, m := range planner.Readable() {
		if a := planner.Configuration(m); a.Exists() && (m.Online() || m.Record.Offline.Exists()) {
			if err := s.carryOn(execute.All(ctx, s.Executor, a)); err != nil {
				return err
			}
		}
	}
	if s.DryRun {
		if followed := len(slices.DeleteFunc(planner.Readable(), func(m *state.Model) bool { return !m.Own() })); followed > 0 {
			s.Report.Notice("A real run would also look at the sources of " + human.Count(followed, "model") + ", and rebuild what has changed.")
		}
		return nil
	}
	s.progress("looking at the sources")
	for _, m := range planner.Readable() {
		err := s.Guard.Follow(ctx, m.ID)
		if fault.Fatal(err) {
			return err
		}
		s.Report.Fail(err)
	}
	s.Store.Times.Put(state.Looked, s.Store.Now())
	err := s.Guard.LookWithinBudget(ctx, look.Planner.Everything)
	s.ReportLooks()
	return err
}

// ReportLooks tells of the looks that have failed.
func (b Base) ReportLooks() {
	for _, m := range b.Store.Facts().Models {
		if failure := m.Record.Watch.Failure; failure.Exists() && m.Own() {
			b.Report.Hold(m.Name, "look", failure)
		}
	}
}

func (s Look) noteWatch() {
	f := s.Store.Facts()
	s.Store.Times.Put(state.LastRun, f.Started)
	if s.Daemon || f.Times[state.Watched].After(f.Times[state.LastRun]) {
		s.Store.Times.Delete(state.Unwatched)
		return
	}
	s.Store.Times.Put(state.Unwatched, f.Started)
	if slices.ContainsFunc(f.Models, func(m *state.Model) bool { return m.Own() && m.Record.HasData() }) {
		s.Report.Notice("Nothing has looked at the sources since the last run, so a load in that time went unnoticed until now. " +
			"Run the daemon, enable the timer for `sync`, or run `sync TABLE` after each load.")
	}
}

// Override switches the override of a model on a DATE column when its table turns live, or stops being so.
type Override struct {
	Base
	Executor execute.Executor
}

// Run is the step.
func (s Override) Run(ctx context.Context) (err error) {
	planner := plan.Planner{Facts: s.Store.Facts()}
	for _, m := range planner.Readable() {
		if m.Own() && m.Online() && m.Partitioned() && m.Record.Unpruned != planner.Unpruned(m.Record.Graph.Fact) {
			failure := s.configure(ctx, s.Executor, m)
			err = errors.Join(err, failure)
		}
	}
	return err
}
