// Package protect decides what must stop answering.
package protect

import (
	"cmp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// maxWithdrawn is how many segments with rows are withdrawn at once. Deleting cannot be taken back, and a look may fall
// in the middle of an overwrite, so a change that reaches further takes the model offline.
const maxWithdrawn = 3

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Protect keeps old data from answering, and the agent's jobs from overruling a person.
func (p Planner) Protect(m *state.Model) []state.Action {
	if m.Record.Foreign { // its jobs have the same tag, and may have the same account
		return nil
	}
	off := m.Record.Off()
	if off.Exists() && off != m.Record.Offline { // not the agent's doing
		return p.Offline(m, off)
	}
	if !m.Own() {
		return nil
	}
	// A model with no data answers nothing, and another layout may yet make it fit.
	if unfit := p.Unfit(m); unfit.Exists() && (m.Record.HasData() || len(m.Jobs) > 0) {
		return p.Offline(m, unfit)
	}
	if m.Partitioned() && (len(m.Holes) > 0 || len(m.Record.Gaps()) > 0) {
		return p.Offline(m, state.Because(reason.Recutting, "no segment covers some of its dates"))
	}
	wrong, cause := p.WrongSegments(m)
	if len(wrong) == 0 {
		return append(p.discard(m, cause, func(kylinapi.Job) bool { return false }), p.voidCache(m)...)
	}
	if m.Online() && p.mayWithdraw(m, wrong) {
		withdraw := plan.On(state.Withdraw, cause, m, wrong...)
		return append(p.discard(m, cause, func(j kylinapi.Job) bool { return slices.ContainsFunc(p.daysOf(j), withdraw.Days.Overlaps) }), withdraw)
	}
	// A job that finishes switches its model online, so only one that replaces all that is wrong may go on.
	return append(p.discard(m, cause, func(j kylinapi.Job) bool {
		return j.Name != kylinapi.JobRefresh || len(wrong) > 1 || !p.daysOf(j).Contains(wrong[0].Days) || p.Open(m, wrong[0]) ||
			m.Partitioned() && len(p.OwnJobs[j.ID].Days) == 0
	}), takeOffline(m, cause)...)
}

func (p Planner) mayWithdraw(m *state.Model, wrong []state.SegmentRecord) bool {
	withRows := 0
	for _, s := range wrong {
		if why := p.Wrong(m, s).Reason; why == reason.Stale || why == reason.LookFailed { // a look may yet confirm it
			return false
		}
		if s.Held == nil || s.Held.Fact.Rows > 0 {
			withRows++
		}
	}
	return m.Partitioned() && withRows <= maxWithdrawn && !slices.ContainsFunc(m.Jobs, func(j kylinapi.Job) bool { return !p.OwnsJob(j) })
}

// daysOf returns the days that a job may be building.
func (p Planner) daysOf(j kylinapi.Job) source.Spans {
	if days := p.OwnJobs[j.ID].Days; len(days) > 0 {
		return days
	}
	return source.Spans{source.Always}
}

// discard ends those of the agent's jobs on a model that are in the way, and any that would bring in wrong data.
func (p Planner) discard(m *state.Model, cause state.Cause, inTheWay func(kylinapi.Job) bool) (actions []state.Action) {
	for _, j := range m.Jobs {
		why := cause
		if !inTheWay(j) {
			why = p.bringsWrongData(m, j)
		}
		if p.OwnsJob(j) && why.Exists() {
			actions = append(actions, state.Action{Kind: state.Discard, Cause: why, Model: m.Ref(), Job: j.ID})
		}
	}
	return actions
}

func (p Planner) bringsWrongData(m *state.Model, j kylinapi.Job) state.Cause {
	if age := p.Age(cmp.Or(p.OwnJobs[j.ID].Submitted, j.Created.Time())); age >= p.Settings.Models.StaleAfter { // such as a paused first build
		return state.Because(reason.Stale, "its job is "+human.Duration(age)+" old")
	}
	for _, s := range m.Record.Segments {
		switch spoiled := s.Loading.Spoiled(); {
		case s.Loading == nil || !p.daysOf(j).Overlaps(s.Days):
		case spoiled != "" && !p.Settings.Source.StaleOK.Match(spoiled):
			return state.Because(reason.SourceChanged, spoiled+" changed during the job")
		case s.Days.To > p.Today() && p.Open(m, s):
			return state.Because(reason.LiveTable, m.Record.Graph.Fact+" is loaded all day")
		}
	}
	return state.Cause{}
}

// voidCache keeps yesterday's answers to queries on the clock from being served today. Kylin voids them only when a segment changes.
func (p Planner) voidCache(m *state.Model) []state.Action {
	midnight := p.Today().Start(p.Kylin.Zone())
	if !m.Online() || !m.Record.HasData() || !p.askedOnTheClock(m) || !workload.Later(m.Record.Voided, m.LastBuild.Time()).Before(midnight) {
		return nil
	}
	built := m.Record.Segments[slices.IndexFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Built })]
	return []state.Action{plan.On(state.VoidCache, state.Cause{Reason: reason.NewDay}, m, built)}
}

func (p Planner) askedOnTheClock(m *state.Model) bool {
	return m.Own() && p.Now.Sub(p.Sources[m.Record.Graph.Fact].Use.ClockHit) < plan.Week
}

// Next is when the passing of time alone calls for an action, or zero if it never does.
func (p Planner) Next() time.Time {
	if slices.ContainsFunc(p.Models, p.askedOnTheClock) {
		return state.Earliest(p.FirstExpiry(), (p.Today() + 1).Start(p.Kylin.Zone()))
	}
	return p.FirstExpiry()
}

// StandDown takes one of the agent's models offline, with nothing left running that could bring it back.
func (p Planner) StandDown(m *state.Model) []state.Action {
	if !m.Own() {
		return p.Protect(m)
	}
	return p.Offline(m, state.Cause{Reason: reason.StoodDown})
}

// Offline discards the agent's jobs first, because a job that finishes switches its model online.
func (p Planner) Offline(m *state.Model, cause state.Cause) []state.Action {
	return append(p.discard(m, cause, func(kylinapi.Job) bool { return true }), takeOffline(m, cause)...)
}

// takeOffline also puts a stand-down on record for a model that is offline for a passing cause, or it would soon come back.
func takeOffline(m *state.Model, cause state.Cause) []state.Action {
	if offline := m.Record.Offline; m.Online() || cause.Reason == reason.StoodDown && offline.Exists() && offline != cause {
		return []state.Action{{Kind: state.TakeOffline, Cause: cause, Model: m.Ref()}}
	}
	return nil
}
