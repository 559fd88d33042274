// Package load decides what a model needs next to hold the right data: a layout, segments, or a job.
package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// failurePause keeps the rounds between runs from trying a failed job again at once.
const failurePause = time.Hour

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Work plans the next step on a model. Until its probes have been answered, the action is only a guess.
func (p Planner) Work(m *state.Model) (work plan.Work) {
	if m.Own() {
		work = p.own(m)
	} else if p.Task == state.Run {
		work = p.theirs(m)
	}
	if !work.Action.Exists() {
		return work
	}
	a := work.Action
	if hold := cmp.Or(p.cannotBuild(m, a), p.overBudget(a)); hold.Exists() {
		return plan.Work{Hold: hold}
	}
	if a.Kind == state.Refresh || m.Own() && (a.Kind == state.Build || a.Kind == state.BringOnline && m.Record.HasData()) {
		if cause := p.RepeatedKey(m.Model, state.TablesOf(m.Model)); cause.Reason == reason.KeyNotUnique && m.Own() && m.Online() {
			return plan.Work{Action: state.Action{Kind: state.TakeOffline, Cause: cause, Model: m.Ref()}, Hold: cause}
		} else if cause.Exists() {
			return plan.Work{Hold: cause}
		}
	}
	return plan.Work{Action: a, Probes: p.Probes}
}

// cannotBuild says why the action must wait, whatever it costs.
func (p Planner) cannotBuild(m *state.Model, a state.Action) state.Cause {
	if cause := p.Unavailable(m); cause.Exists() && (cause != m.Record.Offline || cause.Reason == reason.StoodDown && p.Task != state.Run) {
		return cause
	}
	if cause := cmp.Or(p.Unfit(m), p.Duplicate(m)); cause.Exists() && a.Kind != state.Partition {
		return cause
	}
	if i := slices.IndexFunc(m.Jobs, func(j kylinapi.Job) bool { return !j.Status.Active() }); i >= 0 {
		return state.Because(reason.ModelBusy, fmt.Sprintf("job %s is %s", m.Jobs[i].ID, m.Jobs[i].Status))
	}
	if m.Record.AdditionFails && !a.AddsIndexes || a.Kind == state.BringOnline {
		return state.Cause{}
	}
	return p.backingOff(m)
}

func (p Planner) backingOff(m *state.Model) state.Cause {
	r := m.Record
	until := r.FailedAt.Add(min(36*time.Hour<<min(max(r.Failures-3, 0), 4), 2*plan.Week))
	switch {
	case r.Failures >= 3 && p.Now.Before(until):
		return state.Because(reason.BackingOff, fmt.Sprintf("%d failures, next try after %s: %s", r.Failures, human.Time(until), r.Failure))
	case r.Failures > 0 && p.Task == state.Round && p.Now.Sub(r.FailedAt) < failurePause<<min(2*(r.Failures-1), 4):
		return state.Because(reason.BuildFailed, r.Failure)
	}
	return state.Cause{}
}

// littleChange reports whether a refresh may be skipped. A count misses updates in place, so the data must be
// refreshed by a run that comes before stale_after.
func (p Planner) littleChange(m *state.Model, age time.Duration, share func() (float64, bool)) state.Cause {
	rules := p.Settings.Models
	if rules.MinChange == 0 || !m.Online() || age+max(p.RunGap, rules.RefreshAfter)*5/4 >= rules.StaleAfter {
		return state.Cause{}
	}
	if change, known := share(); known && change < rules.MinChange {
		return state.Because(reason.LittleChange, fmt.Sprintf("by %.1f%%", 100*change))
	}
	return state.Cause{}
}

// countedChange is the share by which the row count of a full load has moved.
func (p Planner) countedChange(m *state.Model) (share float64, known bool) {
	for _, s := range m.Segments {
		// In WARNING, a later index build has read the source again, and the count is that build's.
		if s.SourceRows > 0 && s.Status != kylinapi.SegmentWarning && !m.Partitioned() {
			count, known := p.Ask(plan.CountProbe(m.Record.Graph.Fact), p.Started)
			return math.Abs(float64(count.Rows-s.SourceRows)) / float64(s.SourceRows), known && count.Failure == ""
		}
	}
	return 0, false
}

func ids(indexes []state.Index) (ids []int64) {
	for _, x := range indexes[:min(len(indexes), kylinapi.MaxIndexIDs)] {
		ids = append(ids, x.ID)
	}
	return ids
}

// lacking lists those of the indexes that a segment does not hold.
func lacking(indexes []state.Index, segmentID string) []state.Index {
	return slices.DeleteFunc(slices.Clone(indexes), func(x state.Index) bool { return x.Built && !slices.Contains(x.Lacking, segmentID) })
}

// Sooner orders work: what keeps data fresh comes first, the oldest data first, and then the rest by the pushdown time that waits for it.
func Sooner(a, b *state.Model, workA, workB plan.Work, waiting map[string]time.Duration) int {
	upkeep := func(m *state.Model, w plan.Work) bool {
		return !w.Action.NewWork && w.Action.Kind != state.Merge && m.Record.Loaded()
	}
	upkeepA, upkeepB := upkeep(a, workA), upkeep(b, workB)
	if upkeepA && upkeepB {
		return cmp.Or(plan.First(a.Own(), b.Own()), a.Record.DataTime().Compare(b.Record.DataTime()))
	}
	return cmp.Or(plan.First(upkeepA, upkeepB), cmp.Compare(waiting[b.ID], waiting[a.ID]))
}
