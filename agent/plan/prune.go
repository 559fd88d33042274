package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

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
	Worth Worth
}

// Pruning is the plan for one model's indexes.
type Pruning struct {
	Fates  []Fate // in the order of the model's indexes
	Action Action // Drop, Retire, or none
	Probes []Probe
}

// Prune decides the fate of each index of a model, and drops at most budget of them.
func (f Facts) Prune(m *Model, usage Usage, budget int) Pruning {
	j := newJudge(f, m, usage)
	plan := Pruning{Fates: j.fates(), Probes: j.probes}
	if cause := j.retirement(plan.Fates); cause.Is() && budget > 0 {
		plan.Action = Action{Kind: Retire, Cause: cause, Model: m.Ref(), Cost: usage.Worth.RefreshTime}
		for i, x := range m.Indexes {
			plan.Fates[i] = Fate{Cause: cause, Goes: true}
			plan.Action.Indexes = append(plan.Action.Indexes, x.ID)
			plan.Action.Dropped = append(plan.Action.Dropped, f.Define(m, x, cause.Reason))
		}
		return plan
	}
	var dropped []Definition
	for i, x := range m.Indexes {
		if fate := &plan.Fates[i]; fate.Goes && len(dropped) < min(budget, kylinapi.MaxIndexIDs) {
			dropped = append(dropped, f.Define(m, x, fate.Reason))
		} else if fate.Goes {
			*fate = Fate{Cause: Cause{reason.OverBudget, "max_drops"}, Due: f.Now}
		}
	}
	plan.Action = dropAction(m, dropped)
	return plan
}

func dropAction(m *Model, dropped []Definition) Action {
	if len(dropped) == 0 {
		return Action{}
	}
	a := Action{Kind: Drop, Cause: Cause{Reason: dropped[0].Reason}, Model: m.Ref(), Dropped: dropped}
	counts, size := map[reason.Reason]int{}, int64(0)
	for _, d := range dropped {
		a.Indexes, size = append(a.Indexes, d.ID), size+d.Size
		counts[d.Reason]++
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
func (j *judge) retirement(fates []Fate) Cause {
	m := j.model
	wanted := slices.ContainsFunc(m.Indexes, func(x Index) bool {
		return x.Origin != indexopt.Recommended || j.pinned(x) || j.model.Record.Indexes[x.ID].Requested
	})
	if !m.Own() || wanted || j.frozen.Is() {
		return Cause{}
	}
	if o := j.Settings.Optimize; len(fates) == 0 && o.Level >= 2 && j.Now.Sub(workload.Later(m.Record.FirstSeen, m.Record.Shrank)) >= o.UnusedAfter {
		return Cause{reason.Unread, "it has no index left"}
	}
	if len(fates) > 0 && !slices.ContainsFunc(fates, func(f Fate) bool { return !f.Goes }) {
		return Cause{fates[0].Reason, "none of its indexes is wanted"}
	}
	if len(m.Owed()) > 0 || m.leftUnbuilt() || j.longStalled() {
		return j.duplicate(m)
	}
	return cmp.Or(j.duplicate(m), j.costsMore(m, j.usage.Worth))
}

// NeedsRecentHits reports whether low frequency could fire on a model's aggregate or table indexes
// although their lifetime usage is high enough.
func (f Facts) NeedsRecentHits(m *Model, tableIndexes bool) bool {
	o := f.strategies()
	return o.Level >= 2 && o.LowFrequencyThreshold > 0 && slices.ContainsFunc(m.Indexes, func(x Index) bool {
		return x.Table == tableIndexes && x.Built && x.Origin == indexopt.Recommended &&
			x.Usage >= o.LowFrequencyThreshold && f.Now.Sub(x.Modified) >= o.Window
	})
}

func (f Facts) strategies() indexopt.Options {
	o := f.Settings.Optimize
	return indexopt.Options{Level: o.Level, LowFrequencyThreshold: f.LowFrequencyThreshold(),
		Window: f.Kylin.Window(), SimilarityRatio: o.SimilarityRatio, SimilarityMaxDifference: o.SimilarityMaxDifference}
}

// LowFrequencyThreshold is the agent's setting, or else the project's own.
func (f Facts) LowFrequencyThreshold() int64 {
	return *cmp.Or(f.Settings.Optimize.LowFrequencyThreshold, &f.Kylin.LowFrequencyThreshold)
}
