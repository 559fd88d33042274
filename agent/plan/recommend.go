package plan

import (
	"cmp"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Wish is one of Kylin's pending recommendations to add an index.
type Wish struct {
	Model *Model
	kylinapi.Recommendation
	Scanned int64 // the most that a query on the model's source is known to have read
}

// Wishes lists the pending additions, the most asked for first. scanned is by model id.
func (f Facts) Wishes(scanned map[string]int64) (wishes []Wish) {
	for _, m := range f.Models {
		for _, r := range m.Advice {
			if r.Add {
				wishes = append(wishes, Wish{m, r, scanned[m.ID]})
			}
		}
	}
	slices.SortStableFunc(wishes, func(a, b Wish) int { return cmp.Or(cmp.Compare(b.Usage, a.Usage), cmp.Compare(a.ID, b.ID)) })
	return wishes
}

// Approval plans for a wish. approved is how many this run has approved.
func (f Facts) Approval(w Wish, approved int) Work {
	a, m, add := asking{Facts: f}, w.Model, recommendedAddition(w.Recommendation)
	if cause := a.refuseAddition(m, add, w.Scanned, m.Record.Submitted); cause.Is() {
		return Work{Hold: cause}
	}
	// Inclusion would drop it again, and Kylin recommend it again.
	if f.Settings.Optimize.Level > 0 && slices.ContainsFunc(m.Indexes, func(x Index) bool {
		return x.Whole() && x.Origin == indexopt.Recommended && !add.Table && slices.Equal(x.Dimensions, add.Dimensions) && indexopt.Covers(x.Index, add.Index)
	}) {
		return Work{Hold: Cause{Reason: reason.Included}}
	}
	if approved >= f.Settings.Optimize.MaxAdditions {
		return Work{Hold: Cause{reason.OverBudget, "max_additions"}}
	}
	cause := Cause{reason.Recommended, "an index on " + human.Count(len(add.Dimensions), "column")}
	return Work{Action: Action{Kind: Approve, Cause: cause, Model: m.Ref(), Item: w.ID, Adds: []Added{add.on(m.ID)}}, Probes: a.probes}
}
