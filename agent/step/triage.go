package step

import (
	"cmp"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// eachShape records why the listed shapes in scope are left alone, and visits the others.
func (b Base) eachShape(list func(func(workload.Shape)) error, only Scope, visit func(workload.Shape, design.Step)) error {
	planner, left := design.From(b.Store.Facts()), map[sqlshape.ID]workload.Verdict{}
	err := list(func(s workload.Shape) {
		if !only.has(s) {
			return
		}
		if step, verdict := planner.Triage(s); step != design.Leave {
			visit(s, step)
		} else if verdict.Reason != s.Reason || verdict.ModelID != s.ModelID {
			left[s.ID] = verdict
		}
	})
	return cmp.Or(err, b.Store.SetVerdicts(left))
}

// triage returns the shapes to propose, within max_shapes.
func (s *Model) triage() ([]workload.Shape, error) {
	selection := design.From(s.Store.Facts()).Select(s.proposed)
	err := s.eachShape(s.Store.Ledger.EachShape, s.Only, selection.Offer)
	s.proposed += len(selection.New)
	return selection.Shapes(), cmp.Or(err, s.Store.SetVerdicts(selection.Left))
}
