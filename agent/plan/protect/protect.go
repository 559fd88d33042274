// Package protect decides what must stop answering.
package protect

import (
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Protect keeps old data from answering, and the agent's jobs from overruling a person.
func (p Planner) Protect(m *state.Model) []state.Action {
	cause, unfit := m.Record.Off(), p.Unfit(m)
	if unfit.Exists() && cause.Reason != reason.SwitchedOff {
		cause = unfit
	} else if expires := m.Record.Expires(p.Settings.Models.StaleAfter); !expires.IsZero() && !p.Now.Before(expires) {
		cause = state.Because(reason.Stale, "its data is "+human.Duration(p.Now.Sub(m.Record.DataTime()))+" old")
	}
	if !cause.Exists() {
		return p.outlived(m)
	}
	// A recent refresh is how a model that the agent took offline comes back.
	comesBack := !unfit.Exists() && (cause.Reason == reason.Stale || cause == m.Record.Offline)
	return p.takeOffline(m, cause, func(j kylinapi.Job) bool {
		return comesBack && (j.Name == kylinapi.JobRefresh || !m.Record.HasData()) &&
			p.Now.Sub(j.Created.Time()) < p.Settings.Models.StaleAfter
	})
}

// outlived discards the jobs that would bring stale data into a model of the agent's that has none yet, such as a paused first build.
func (p Planner) outlived(m *state.Model) (actions []state.Action) {
	for _, j := range m.Jobs {
		if age := p.Now.Sub(j.Created.Time()); m.Own() && p.OwnsJob(j) && age >= p.Settings.Models.StaleAfter {
			actions = append(actions, state.Action{Kind: state.Discard, Cause: state.Because(reason.Stale, "its job is "+human.Duration(age)+" old"), Model: m.Ref(), Job: j.ID})
		}
	}
	return actions
}

// StandDown takes one of the agent's models offline, with nothing left running that could bring it back.
func (p Planner) StandDown(m *state.Model) []state.Action {
	if !m.Own() {
		return p.Protect(m)
	}
	return p.takeOffline(m, state.Cause{Reason: reason.StoodDown}, func(kylinapi.Job) bool { return false })
}

// takeOffline discards jobs first, because a job that finishes switches its model online.
func (p Planner) takeOffline(m *state.Model, cause state.Cause, keep func(kylinapi.Job) bool) (actions []state.Action) {
	for _, j := range m.Jobs {
		if p.OwnsJob(j) && !keep(j) {
			actions = append(actions, state.Action{Kind: state.Discard, Cause: cause, Model: m.Ref(), Job: j.ID})
		}
	}
	if m.Online() {
		actions = append(actions, state.Action{Kind: state.TakeOffline, Cause: cause, Model: m.Ref()})
	}
	return actions
}
