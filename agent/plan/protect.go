package plan

import (
	"cmp"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Protect keeps old data from answering, and the agent's jobs from overruling a person.
func (f Facts) Protect(m *Model) []Action {
	cause, unfit := m.Off(), f.unfit(m)
	if unfit.Is() && cause.Reason != reason.SwitchedOff {
		cause = unfit
	} else if expires := f.Expires(m); !expires.IsZero() && !f.Now.Before(expires) {
		cause = Cause{reason.Stale, "its data is " + human.Duration(f.Now.Sub(m.Record.Loaded)) + " old"}
	}
	if !cause.Is() {
		return f.outlived(m)
	}
	// A recent refresh is how a model that the agent took offline comes back.
	comesBack := !unfit.Is() && (cause.Reason == reason.Stale || cause == m.Record.Offline)
	return f.takeOffline(m, cause, func(j kylinapi.Job) bool {
		return comesBack && (j.Name == kylinapi.JobRefresh || m.Record.Loaded.IsZero()) &&
			f.Now.Sub(j.Created.Time()) < f.Settings.Models.StaleAfter
	})
}

// outlived discards the jobs that would bring stale data into a model of the agent's that has none yet, such as a paused first build.
func (f Facts) outlived(m *Model) (actions []Action) {
	for _, j := range m.Jobs {
		if age := f.Now.Sub(j.Created.Time()); m.Own() && f.OwnsJob(j) && age >= f.Settings.Models.StaleAfter {
			actions = append(actions, Action{Kind: Discard, Cause: Cause{reason.Stale, "its job is " + human.Duration(age) + " old"}, Model: m.Ref(), Job: j.ID})
		}
	}
	return actions
}

// StandDown takes one of the agent's models offline, with nothing left running that could bring it back.
func (f Facts) StandDown(m *Model) []Action {
	if !m.Own() {
		return f.Protect(m)
	}
	return f.takeOffline(m, Cause{Reason: reason.StoodDown}, func(kylinapi.Job) bool { return false })
}

// Expires is when one of the agent's models must go offline, or zero if it answers nothing.
func (f Facts) Expires(m *Model) time.Time {
	if !m.Own() || !m.Online() || m.Record.Loaded.IsZero() {
		return time.Time{}
	}
	return m.Record.Loaded.Add(f.Settings.Models.StaleAfter)
}

// unfit says why no refresh would make one of the agent's models right: a table has turned out
// to be live or has been excluded, or it would answer through a stale snapshot.
func (f Facts) unfit(m *Model) Cause {
	if !m.Own() {
		return Cause{}
	}
	return cmp.Or(f.banned(tablesOf(m.Model), m.Record.Submitted), f.staleSnapshot(m.Record.Derives))
}

// takeOffline discards jobs first, because a job that finishes switches its model online.
func (f Facts) takeOffline(m *Model, cause Cause, keep func(kylinapi.Job) bool) (actions []Action) {
	for _, j := range m.Jobs {
		if f.OwnsJob(j) && !keep(j) {
			actions = append(actions, Action{Kind: Discard, Cause: cause, Model: m.Ref(), Job: j.ID})
		}
	}
	if m.Online() {
		actions = append(actions, Action{Kind: TakeOffline, Cause: cause, Model: m.Ref()})
	}
	return actions
}
