// Package load decides which job a model needs next.
package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Work plans a model's next job. refreshed says that this run has loaded the model, or tried to.
func (p Planner) Work(m *state.Model, refreshed bool) plan.Work {
	toBuild, refresh := m.ToBuild(), !refreshed && p.RefreshDue(m)
	if len(toBuild) == 0 && !refresh {
		// No job will bring back a model that holds nothing, and Kylin adds no index to one that is offline.
		if m.Record.Offline.Exists() && !m.Record.HasData() && len(m.Jobs) == 0 && !p.cannotBuild(m).Exists() {
			return plan.Work{Action: state.Action{Kind: state.BringOnline, Cause: state.Because(reason.Demand, "it holds no data"), Model: m.Ref()}}
		}
		return plan.Work{}
	}
	if hold := p.cannotBuild(m); hold.Exists() {
		return plan.Work{Hold: hold}
	}
	wait := p.backingOff(m)
	if wait.Exists() && (!refresh || !m.Record.AdditionFails) {
		return plan.Work{Hold: wait}
	}
	var hold state.Cause
	if refresh {
		hold = p.skipRefresh(m, toBuild)
	}
	var action state.Action
	switch {
	case refresh && !hold.Exists() && (m.Segments[0].Indexes > 0 || !m.LeftUnbuilt()):
		action = p.refresh(m, toBuild)
	case len(toBuild) == 0, wait.Exists():
		return plan.Work{Hold: cmp.Or(wait, hold), Probes: p.Probes}
	case m.Record.Offline.Exists() && m.Record.HasData():
		return plan.Work{Hold: m.Record.Offline} // an index build would bring its old data back online
	default:
		if hold := p.refuseToBuild(m, toBuild); hold.Exists() {
			return plan.Work{Hold: hold}
		}
		action = p.buildIndexes(m, toBuild)
	}
	if m.Own() || action.Kind == state.Refresh {
		if cause := p.RepeatedKey(m.Model, state.TablesOf(m.Model)); cause.Reason == reason.KeyNotUnique && m.Own() && m.Online() {
			return plan.Work{Action: state.Action{Kind: state.TakeOffline, Cause: cause, Model: m.Ref()}, Hold: cause}
		} else if cause.Exists() {
			return plan.Work{Hold: cause}
		}
	}
	return plan.Work{Action: action, Probes: p.Probes}
}

// RefreshDue reports whether a model is the agent's to refresh, and old enough or offline.
func (p Planner) RefreshDue(m *state.Model) bool {
	if len(m.Segments) == 0 || len(m.Indexes) == 0 || !m.Own() && !p.Settings.Models.Refresh.Match(m.Name) {
		return false
	}
	if !m.Record.HasData() && (!m.Own() || len(m.ToBuild()) == 0) {
		return false
	}
	// An empty segment counts too: the data of its first build would be taken to be as old as it is.
	return m.Record.Offline.Exists() || p.Now.Sub(m.Segments[len(m.Segments)-1].Created.Time()) >= p.Settings.Models.RefreshAfter
}

// cannotBuild says why no job at all may be submitted for a model.
func (p Planner) cannotBuild(m *state.Model) state.Cause {
	if cause := p.Unavailable(m); cause.Exists() && cause != m.Record.Offline {
		return cause
	}
	if cause := cmp.Or(p.Unfit(m), p.Duplicate(m)); cause.Exists() {
		return cause
	}
	if i := slices.IndexFunc(m.Jobs, func(j kylinapi.Job) bool { return !j.Status.Active() }); i >= 0 {
		return state.Because(reason.ModelBusy, fmt.Sprintf("job %s is %s", m.Jobs[i].ID, m.Jobs[i].Status))
	}
	return state.Cause{}
}

func (p Planner) backingOff(m *state.Model) state.Cause {
	if r := m.Record; r.Failures >= 3 {
		if until := r.FailedAt.Add(min(36*time.Hour<<min(r.Failures-3, 4), 2*plan.Week)); p.Now.Before(until) {
			return state.Because(reason.BackingOff, fmt.Sprintf("%d failures, next try after %s: %s", r.Failures, human.Time(until), r.Failure))
		}
	}
	return state.Cause{}
}

// skipRefresh says why a refresh that is due by age is left out.
func (p Planner) skipRefresh(m *state.Model, toBuild []state.Index) state.Cause {
	if m.Partitioned() {
		return state.Cause{Reason: reason.Partitioned}
	}
	if replacementUnbuilt(m) {
		return state.Cause{Reason: reason.LockedIndex}
	}
	// A count misses updates in place, so the data must be refreshed by a run that comes before stale_after.
	rules, had := p.Settings.Models, float64(m.Segments[0].SourceRows)
	nextRun := p.Now.Add(max(p.RunGap, rules.RefreshAfter) * 5 / 4)
	mixed := m.Segments[0].Status == "WARNING" // a later index build read the source again, and the count is that build's
	if rules.MinChange == 0 || had == 0 || mixed || !m.Online() || (m.Own() && len(toBuild) > 0) || nextRun.Sub(m.Record.DataTime()) >= rules.StaleAfter {
		return state.Cause{}
	}
	count, known := p.Ask(plan.CountProbe(m.Fact), p.Started)
	if change := math.Abs(float64(count.Rows)-had) / had; known && count.Failure == "" && change < rules.MinChange {
		return state.Because(reason.LittleChange, fmt.Sprintf("by %.1f%%", 100*change))
	}
	return state.Cause{}
}

// replacementUnbuilt reports whether a refresh, which leaves out locked indexes, would lose what one of them answers.
// The agent's own models must be refreshed whatever is lost.
func replacementUnbuilt(m *state.Model) bool {
	return !m.Own() && slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return x.Locked && !m.Covered(x.Index) })
}

// refresh builds toBuild indexes in the same job where it can, which saves reading the source twice.
// After a failure it leaves them out, or one index that cannot be built would let all the others go stale.
func (p Planner) refresh(m *state.Model, toBuild []state.Index) state.Action {
	cause := state.Because(reason.RefreshDue, "its data is "+human.Duration(p.Now.Sub(m.Segments[0].Created.Time()))+" old")
	if !m.Record.HasData() {
		cause = state.Because(reason.Demand, "its first load")
	}
	risky := m.Record.Failures > 0 && m.Record.HasData()
	all := len(toBuild) > 0 && !risky && !m.LeftUnbuilt() && !p.refuseToBuild(m, toBuild).Exists()
	return state.Action{Kind: state.Refresh, Cause: cause, Model: m.Ref(), Segments: []string{m.Segments[0].ID}, AllIndexes: all}
}

// refuseToBuild applies the rules for additions again, since trust may have lapsed. Once a base
// index has been replaced, though, stopping half-way does the greater harm.
func (p Planner) refuseToBuild(m *state.Model, toBuild []state.Index) state.Cause {
	if m.Own() || slices.ContainsFunc(toBuild, func(x state.Index) bool { return x.Origin == indexopt.Base }) {
		return state.Cause{}
	}
	for _, x := range toBuild {
		if cause := p.RefuseAddition(m, plan.Addition{Index: x.Index}, 0, true); cause.Exists() && !m.Record.Indexes[x.ID].Requested {
			return cause
		}
	}
	return state.Cause{}
}

func (p Planner) buildIndexes(m *state.Model, toBuild []state.Index) state.Action {
	toBuild = toBuild[:min(len(toBuild), kylinapi.MaxIndexIDs)]
	a := state.Action{Kind: state.Build, Cause: state.Because(reason.Demand, human.Count(len(toBuild), "new index")), Model: m.Ref()}
	for _, x := range toBuild {
		a.Indexes = append(a.Indexes, x.ID)
	}
	for _, s := range slices.Backward(m.Segments) {
		lacks := func(x state.Index) bool { return !x.Built || slices.Contains(x.Lacking, s.ID) }
		if len(a.Segments) < kylinapi.MaxSegments && slices.ContainsFunc(toBuild, lacks) {
			a.Segments = append(a.Segments, s.ID)
		}
	}
	return a
}

// Sooner orders jobs: refreshes first, the oldest data first, then by the pushdown time that waits for them.
func Sooner(a, b *state.Model, workA, workB plan.Work, waiting map[string]time.Duration) int {
	refreshA, refreshB := workA.Action.Reason == reason.RefreshDue, workB.Action.Reason == reason.RefreshDue
	if refreshA && refreshB {
		return cmp.Or(plan.First(a.Own(), b.Own()), a.Record.DataTime().Compare(b.Record.DataTime()))
	}
	return cmp.Or(plan.First(refreshA, refreshB), cmp.Compare(waiting[b.ID], waiting[a.ID]))
}
