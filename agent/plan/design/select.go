package design

import (
	"cmp"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Selection shares max_shapes among the shapes that are offered to it, the costliest first.
type Selection struct {
	New  []workload.Shape // those that have not been refused before
	Left map[sqlshape.ID]workload.Verdict

	Planner
	room    int
	refused []workload.Shape
}

// Select starts a selection. proposed is how many new shapes this run has proposed.
func (p Planner) Select(proposed int) *Selection {
	return &Selection{Planner: p, room: p.Settings.Pushdown.MaxShapes - proposed, Left: map[sqlshape.ID]workload.Verdict{}}
}

// Offer takes a shape with the step that [Planner.Triage] gave it.
func (s *Selection) Offer(shape workload.Shape, step Step) {
	switch {
	case step == Propose && len(s.New) < s.room:
		s.New = append(s.New, shape)
	case step == Propose && shape.Reason != reason.OverBudget:
		s.Left[shape.ID] = s.Refuse(state.Because(reason.OverBudget, "max_shapes"))
	case step == Reconsider:
		s.refused = append(s.refused, shape)
		if len(s.refused) > 2*s.room {
			s.refused = longestWaiting(s.refused, s.room)
		}
	}
}

// Shapes keeps the shapes of a table together, so that they share a request and Kylin can give them one model.
func (s *Selection) Shapes() []workload.Shape {
	shapes := slices.Concat(s.New, longestWaiting(s.refused, s.room-len(s.New)))
	rank, tables := map[sqlshape.ID]int{}, map[string]int{}
	for _, shape := range shapes {
		if query := sqlshape.Read(shape.Sample, s.Kylin.DefaultDatabase); len(query.Tables) > 0 {
			tables[query.Tables[0]] = cmp.Or(tables[query.Tables[0]], len(tables)+1)
			rank[shape.ID] = tables[query.Tables[0]]
		}
	}
	slices.SortStableFunc(shapes, func(a, b workload.Shape) int { return cmp.Compare(rank[a.ID], rank[b.ID]) })
	return shapes
}

// longestWaiting makes refused shapes take turns, or costly ones that stay refused would keep all the room for ever.
func longestWaiting(shapes []workload.Shape, room int) []workload.Shape {
	if len(shapes) <= room {
		return shapes
	}
	slices.SortStableFunc(shapes, func(a, b workload.Shape) int { return a.Decided.Compare(b.Decided) })
	return shapes[:room]
}
