package design

import (
	"cmp"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Recommendation is one of Kylin's pending recommendations to add an index.
type Recommendation struct {
	Model *state.Model
	kylinapi.Recommendation
	Scanned int64 // the most that a query on the model's source is known to have read
}

// Recommendations lists the pending additions, the most asked for first. scanned is by model id.
func (p Planner) Recommendations(scanned map[string]int64) (all []Recommendation) {
	for _, m := range p.Models {
		for _, r := range m.Recommended {
			if r.Add {
				all = append(all, Recommendation{m, r, scanned[m.ID]})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Recommendation) int { return cmp.Or(cmp.Compare(b.Usage, a.Usage), cmp.Compare(a.ID, b.ID)) })
	return all
}

// Approval plans for a recommendation. approved is how many this run has approved.
func (p Planner) Approval(w Recommendation, approved int) plan.Work {
	m, add := w.Model, recommendedAddition(w.Recommendation)
	takenBack, _ := p.takenBack(m.Record.Graph.Fact, add.Index)
	// Nothing shows that the queries behind a recommendation ask for an estimate.
	if cause := cmp.Or(takenBack, add.Inexact, p.banned(m.Record.Graph.Fact, add.Index), p.RefuseAddition(m, add, w.Scanned)); cause.Exists() {
		return plan.Work{Hold: cause}
	}
	// Inclusion would drop it again, and Kylin recommend it again.
	if p.Settings.Optimize.Level > 0 && slices.ContainsFunc(m.Indexes, func(x state.Index) bool {
		return x.Whole() && x.Origin == indexopt.Recommended && !add.Table && slices.Equal(x.Dimensions, add.Dimensions) && indexopt.Covers(x.Index, add.Index)
	}) {
		return plan.Work{Hold: state.Cause{Reason: reason.Included}}
	}
	if approved >= p.Settings.Optimize.MaxAdditions {
		return plan.Work{Hold: state.Because(reason.OverBudget, "max_additions")}
	}
	cause := state.Because(reason.Recommended, "an index on "+human.Count(len(add.Dimensions), "column"))
	a := state.Action{Kind: state.Approve, Cause: cause, Model: m.Ref(), Item: w.ID, Adds: []state.Added{state.AddedTo(m.ID, add.Index)}, Outline: state.OutlineOf(m.Model)}
	outlineAddition(&a.Outline, m, add)
	a.Outline.Estimate = p.Estimate(m.Source, 1+len(a.Outline.Replaces))
	return plan.Work{Action: a, Probes: p.Probes}
}
