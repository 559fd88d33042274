package agent

import (
	"cmp"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// scope narrows a command to some shapes, or to one model. The zero scope is everything.
type scope struct {
	shapes  map[sqlshape.ID]bool
	modelID string
}

func (s scope) everything() bool { return s.shapes == nil && s.modelID == "" }

func (s scope) has(shape workload.Shape) bool { return s.everything() || s.shapes[shape.ID] }

// eachShape records why the listed shapes in scope are left alone, and visits the others.
func (p *project) eachShape(list func(func(workload.Shape)) error, only scope, visit func(workload.Shape, plan.Step)) error {
	f, left := p.facts(), map[sqlshape.ID]workload.Verdict{}
	err := list(func(s workload.Shape) {
		if !only.has(s) {
			return
		}
		if step, verdict := f.Triage(s); step != plan.Leave {
			visit(s, step)
		} else if verdict.Reason != s.Reason || verdict.ModelID != s.ModelID {
			left[s.ID] = verdict
		}
	})
	return cmp.Or(err, p.judgeEach(left))
}

// triage returns the shapes to propose, within max_shapes.
func (p *project) triage(only scope) ([]workload.Shape, error) {
	var fresh, again []workload.Shape
	room, left := p.known.Settings.Pushdown.MaxShapes-p.budget.shapes, map[sqlshape.ID]workload.Verdict{}
	overBudget := p.facts().Refuse(plan.Cause{Reason: reason.OverBudget, Detail: "max_shapes"})
	err := p.eachShape(p.book.EachShape, only, func(s workload.Shape, step plan.Step) {
		switch {
		case step == plan.Propose && len(fresh) < room:
			fresh = append(fresh, s)
		case step == plan.Propose && s.Reason != reason.OverBudget:
			left[s.ID] = overBudget
		case step == plan.Reconsider:
			if again = append(again, s); len(again) > 2*room {
				again = longestWaiting(again, room)
			}
		}
	})
	p.budget.shapes += len(fresh)
	return slices.Concat(fresh, longestWaiting(again, room-len(fresh))), cmp.Or(err, p.judgeEach(left))
}

// longestWaiting makes refused shapes take turns, or costly ones that stay refused would keep all the room for ever.
func longestWaiting(shapes []workload.Shape, room int) []workload.Shape {
	if len(shapes) <= room {
		return shapes
	}
	slices.SortStableFunc(shapes, func(a, b workload.Shape) int { return a.Decided.Compare(b.Decided) })
	return shapes[:room]
}

// judge records the same verdict on several shapes.
func (p *project) judge(shapes []workload.Shape, v workload.Verdict) error {
	verdicts := map[sqlshape.ID]workload.Verdict{}
	for _, s := range shapes {
		verdicts[s.ID] = v
	}
	return p.judgeEach(verdicts)
}

func (p *project) judgeEach(verdicts map[sqlshape.ID]workload.Verdict) error {
	if len(verdicts) == 0 {
		return nil
	}
	var changes []ledger.Change
	for id, v := range verdicts {
		changes = append(changes, ledger.Judge(id, v, p.runID))
	}
	return p.book.Save(changes...)
}
