package look

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// watchShare is the part of max_probe_share that the watch may take. The rest is for the runs' looks, and for comparisons.
const watchShare = 0.8

// Left is what remains of max_probe_share for the regular looks. Forced ones do not count, or a night of builds would stop the watch.
func (p Planner) Left() time.Duration { return p.allowed() - p.Spent[state.Looks].LastDay(p.Now) }

// LeftToCompare is what the looks leave for comparisons.
func (p Planner) LeftToCompare() time.Duration {
	return p.Left() - p.Spent[state.ForcedLooks].LastDay(p.Now) - p.Spent[state.Comparisons].LastDay(p.Now)
}

func (p Planner) allowed() time.Duration {
	return time.Duration(p.Settings.Source.MaxProbeShare * float64(plan.Day))
}

// Intervals says how often the watch looks at each model's source, by id. Each gets an equal share
// of the budget, and what a cheap one does not need goes to the others.
func Intervals(records []*state.ModelRecord, rules config.Source) map[string]time.Duration {
	records = slices.SortedStableFunc(slices.Values(records), func(a, b *state.ModelRecord) int { return cmp.Compare(a.Watch.Cost, b.Watch.Cost) })
	intervals, left := map[string]time.Duration{}, watchShare*rules.MaxProbeShare
	for i, r := range records {
		cost, share := float64(r.Watch.Cost), max(left, 1e-9)/float64(len(records)-i)
		intervals[r.ID] = max(rules.WatchEvery, time.Duration(min(cost/share, float64(plan.Week))))
		left -= cost / float64(intervals[r.ID])
	}
	return intervals
}

// schedule yields when each model's turn comes. One that is due before the next round goes with this one, to share its query.
func (p Planner) schedule() iter.Seq2[*state.Model, time.Time] {
	models := slices.DeleteFunc(p.watched(), func(m *state.Model) bool { return m.Record.Offline.Reason == reason.StoodDown })
	var records []*state.ModelRecord
	for _, m := range models {
		records = append(records, m.Record)
	}
	rules := p.Settings.Source
	intervals := Intervals(records, rules)
	return func(yield func(*state.Model, time.Time) bool) {
		for _, m := range models {
			if !yield(m, m.Record.Watch.Tried.Add(intervals[m.ID]-rules.WatchEvery)) {
				return
			}
		}
	}
}

// Next is when the next round of the watch is due. It starts early, so that it has ended within watch_every.
func (p Planner) Next() time.Time {
	var cost time.Duration
	for _, m := range p.Models {
		cost += m.Record.Watch.Cost
	}
	if last, every := p.Times[state.Looked], p.Settings.Source.WatchEvery; !last.After(p.Now) {
		return last.Add(every - min(cost*3/2, every/20))
	}
	return p.Now
}

// Watching is [Planner.Watch] within its budget.
func (p Planner) Watching() []Task {
	if float64(p.Left()) <= (1-watchShare)/2*float64(p.allowed()) {
		return nil
	}
	return p.Watch()
}
