// Package prune decides which indexes and models go.
package prune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// UsageLag is how far behind Kylin's usage counters may be without anything being wrong.
const UsageLag = 2 * time.Hour

// Usage is what is known of reads beyond the counters of one model.
type Usage struct {
	// Stalled means that no counter of the project has moved since Moved, though queries hit indexes.
	Stalled bool
	Moved   time.Time
	// Reads has each index's latest hits in history since Since, which the counters may not show yet.
	Reads map[int64][]time.Time
	Since time.Time
	Worth state.Worth
}

// Pruning is the plan for one model's indexes.
type Pruning struct {
	Decisions []state.Decision // in the order of the model's indexes
	Action    state.Action     // Drop, Retire, or none
	Probes    []plan.Probe
}

// Drops is how much of max_drops the plan takes. A whole model counts as one.
func (p Pruning) Drops() int {
	if p.Action.Kind == state.Retire {
		return 1
	}
	return len(p.Action.Indexes)
}

// UncountedSince is the time from which history has to speak for the usage counters, which may have stopped at any time
// since they were last known to run.
func (p Planner) UncountedSince() time.Time {
	longest := max(p.Settings.Optimize.UnusedAfter, p.Kylin.Window())
	return workload.Later(p.Times[state.UsageCounted].Add(-UsageLag), p.Started.Add(-longest))
}

// Prune decides on each index of a model, and drops at most budget of them.
func (p Planner) Prune(m *state.Model, usage Usage, budget int) Pruning {
	j := p.pruner(m, usage)
	pruning := Pruning{Decisions: j.decisions(), Probes: j.Probes}
	if cause := j.retirement(pruning.Decisions); cause.Exists() && budget > 0 {
		pruning.Action = p.Retirement(m, cause)
		pruning.Action.Cost = usage.Worth.RefreshTime
		for i := range m.Indexes {
			pruning.Decisions[i] = state.Decision{Cause: cause, Goes: true}
		}
		return pruning
	}
	var dropped []state.Definition
	for i, x := range m.Indexes {
		if decision := &pruning.Decisions[i]; decision.Goes && len(dropped) < min(budget, kylinapi.MaxIndexIDs) {
			dropped = append(dropped, p.define(m, x, decision.Reason))
		} else if decision.Goes {
			*decision = state.Decision{Cause: state.Because(reason.OverBudget, "max_drops"), Due: p.Now}
		}
	}
	pruning.Action = dropAction(m, dropped)
	return pruning
}

// Retirement plans to back a model up and delete it.
func (p Planner) Retirement(m *state.Model, cause state.Cause) state.Action {
	var dropped []state.Definition
	for _, x := range m.Indexes {
		dropped = append(dropped, p.define(m, x, cause.Reason))
	}
	a := dropAction(m, dropped)
	a.Kind, a.Cause, a.Model = state.Retire, cause, m.Ref()
	return a
}

// Narrowed returns a drop with only some of its indexes, or no action if it has none of them.
func Narrowed(a state.Action, m *state.Model, ids []int64) state.Action {
	kept := slices.DeleteFunc(slices.Clone(a.Dropped), func(d state.Definition) bool { return !slices.Contains(ids, d.ID) })
	if len(kept) == len(a.Dropped) {
		return a
	}
	return dropAction(m, kept)
}

// define returns the definition to save before x is dropped.
func (p Planner) define(m *state.Model, x state.Index, why reason.Reason) state.Definition {
	d := m.Define(x)
	d.Reason, d.Dropped = why, p.Now
	return d
}

func dropAction(m *state.Model, dropped []state.Definition) state.Action {
	if len(dropped) == 0 {
		return state.Action{}
	}
	a := state.Action{Kind: state.Drop, Cause: state.Cause{Reason: dropped[0].Reason}, Model: m.Ref(), Dropped: dropped}
	counts, size := map[reason.Reason]int{}, int64(0)
	for _, d := range dropped {
		a.Indexes, size = append(a.Indexes, d.ID), size+d.Size
		counts[d.Reason]++
		a.Outline.Drops = append(a.Outline.Drops, state.IndexOutline{ID: d.ID, Table: d.Table, Columns: d.Dimensions, Measures: d.Measures, Bytes: d.Size})
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[why], " ", why))
	}
	what := human.Count(len(dropped), "index")
	if len(dropped) == 1 {
		what, parts = fmt.Sprint("index ", dropped[0].ID), []string{a.Reason.Meaning()}
	}
	a.Detail = fmt.Sprintf("%s, %s", what, human.Size(size))
	if len(dropped) == 1 || len(counts) > 1 {
		a.Detail += ": " + strings.Join(parts, ", ")
	}
	return a
}

// retirement says why one of the agent's models should go as a whole.
func (j *pruner) retirement(decisions []state.Decision) state.Cause {
	m := j.model
	wanted := slices.ContainsFunc(m.Indexes, func(x state.Index) bool {
		return x.Origin != indexopt.Recommended || j.Pinned(m, x.ID) || j.model.Record.Indexes[x.ID].Requested
	})
	if !m.Own() || wanted || j.frozen.Exists() {
		return state.Cause{}
	}
	if o := j.Settings.Optimize; len(decisions) == 0 && o.Level >= 2 && j.Now.Sub(workload.Later(m.Record.FirstSeen, m.Record.Shrank)) >= o.UnusedAfter {
		return state.Because(reason.Unread, "it has no index left")
	}
	if len(decisions) > 0 && !slices.ContainsFunc(decisions, func(f state.Decision) bool { return !f.Goes }) {
		return state.Because(decisions[0].Reason, "none of its indexes is wanted")
	}
	if len(m.ToBuild()) > 0 || m.LeftUnbuilt() || j.longStalled() {
		return j.Duplicate(m)
	}
	return cmp.Or(j.Duplicate(m), j.costsMore(m, j.usage.Worth))
}

// NeedsRecentHits reports whether low frequency could fire on a model's aggregate or table indexes
// although their lifetime usage is high enough.
func (p Planner) NeedsRecentHits(m *state.Model, tableIndexes bool) bool {
	o := p.strategies()
	return o.Level >= 2 && o.LowFrequencyThreshold > 0 && slices.ContainsFunc(m.Indexes, func(x state.Index) bool {
		return x.Table == tableIndexes && x.Built && x.Origin == indexopt.Recommended &&
			x.Usage >= o.LowFrequencyThreshold && p.Now.Sub(x.Modified) >= o.Window
	})
}

func (p Planner) strategies() indexopt.Options {
	o := p.Settings.Optimize
	return indexopt.Options{Level: o.Level, LowFrequencyThreshold: p.LowFrequencyThreshold(),
		Window: p.Kylin.Window(), SimilarityRatio: o.SimilarityRatio, SimilarityMaxDifference: o.SimilarityMaxDifference}
}

// LowFrequencyThreshold is the agent's setting, or else the project's own.
func (p Planner) LowFrequencyThreshold() int64 {
	return *cmp.Or(p.Settings.Optimize.LowFrequencyThreshold, &p.Kylin.LowFrequencyThreshold)
}
