// Package adopt decides which existing models the agent may replace with its own, and when they may go.
package adopt

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Marks gives this installation's mark to the matching models of another. They keep their indexes.
func (p Planner) Marks(patterns config.Patterns) (actions []state.Action) {
	for _, m := range p.Models {
		if m.Record.Foreign && m.Config != nil && patterns.Match(m.Name) {
			cause := state.Because(reason.Requested, "it had the mark of another installation")
			actions = append(actions, state.Action{Kind: state.Configure, Cause: cause, Model: m.Ref(), Settings: p.Installation.Mark(m.Model)})
		}
	}
	return actions
}

// Refusal says why a person's model must not be replaced.
func (p Planner) Refusal(m *state.Model) state.Cause {
	switch {
	case p.Excluded(m):
		return state.Cause{Reason: reason.ModelExcluded}
	case m.Broken():
		return state.Cause{Reason: reason.ModelBroken}
	case m.Filter != "":
		return state.Cause{Reason: reason.ModelFiltered}
	case slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return prune.From(p.Facts).Pinned(m, x.ID) }):
		return state.Because(reason.Pinned, "one of its indexes matches [optimize] pin")
	case m.Partitioned() && !p.Trusted(m):
		return p.NeedsTrust(m, "is loaded range by range, and may hold rows that the source no longer has")
	case len(m.Jobs) > 0: // it would switch the model online again
		return state.Because(reason.ModelBusy, fmt.Sprintf("job %s is %s", m.Jobs[0].ID, m.Jobs[0].Status))
	}
	return p.ExcludedTable(state.TablesOf(m.Model))
}

// Group is models that are replaced together, and the shapes that have hit them.
type Group struct {
	Twins  []*state.Model
	Shapes []sqlshape.ID
}

// Groups puts together the models that can answer each other's queries, or that have answered the same shape.
// shapes is by model id.
func Groups(models []*state.Model, shapes map[string][]sqlshape.ID) (groups []Group) {
	for _, m := range models {
		joined, apart := Group{Shapes: slices.Clone(shapes[m.ID])}, []Group(nil)
		for _, g := range groups {
			if slices.ContainsFunc(g.Twins, func(twin *state.Model) bool { return twin.Record.Graph.SameCore(m.Record.Graph) }) ||
				slices.ContainsFunc(shapes[m.ID], func(id sqlshape.ID) bool { return slices.Contains(g.Shapes, id) }) {
				joined.Twins, joined.Shapes = append(joined.Twins, g.Twins...), append(joined.Shapes, g.Shapes...)
			} else {
				apart = append(apart, g)
			}
		}
		slices.Sort(joined.Shapes)
		joined.Twins, joined.Shapes = append(joined.Twins, m), slices.Compact(joined.Shapes)
		groups = slices.Concat(apart, []Group{joined})
	}
	return groups
}

// Replacement stands in, in a dry run, for the writes that Kylin can preview only once the twins are offline.
func (p Planner) Replacement(g Group) state.Action {
	widest := slices.MaxFunc(g.Twins, func(a, b *state.Model) int { return len(a.Joins) - len(b.Joins) })
	a := state.Action{Kind: state.Create, Model: state.Ref{Name: state.NamePrefix(widest.Fact)}, Shapes: g.Shapes, Outline: state.OutlineOf(widest.Model),
		Cause: state.Because(reason.Requested, human.Count(len(g.Shapes), "shape")+" of "+human.Count(len(g.Twins), "model"))}
	a.Outline.Undescribed, a.Outline.Estimate = true, p.Estimate(widest.Source, len(g.Shapes))
	if own := state.Find(p.Models, func(m *state.Model) bool { return m.Own() && m.Record.Graph.Contains(widest.Record.Graph) }); own != nil {
		a.Kind, a.Model = state.Extend, own.Ref()
	}
	return a
}

// Answers reports whether one of the agent's own models answers a shape, for some dates at least.
func (p Planner) Answers(s workload.Shape) bool {
	m := p.Model(s.ModelID)
	return m != nil && m.Own() && (s.Reason == reason.Accelerated || s.Reason == reason.PartlyBuilt)
}

// Missing says why a shape keeps the models that it hit from being deleted.
func (p Planner) Missing(s workload.Shape) state.Cause {
	switch {
	case s.Reason != reason.Accelerated:
		if m := p.Model(s.ModelID); m != nil && s.Reason == reason.Building && m.Record.Hold.Exists() {
			return m.Record.Hold
		}
		return state.Because(cmp.Or(s.Reason, reason.Building), s.Detail)
	case !p.Answers(s):
		return state.Because(reason.SameJoins, s.Model+" answers it, and is not the agent's")
	case s.Comparison.Outcome != string(rows.Equal) && s.Comparison.Outcome != string(rows.NotCompared):
		return state.Because(reason.Building, "its rows have yet to be compared with pushdown's")
	}
	return state.Cause{}
}

// Snapshots lists the joined tables of these models that have a lookup snapshot, which outlives them.
func (p Planner) Snapshots(models []*state.Model) (tables []string) {
	for _, m := range models {
		for _, table := range state.TablesOf(m.Model)[1:] {
			if _, has := p.Facts.Snapshots[table]; has {
				tables = append(tables, table)
			}
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
