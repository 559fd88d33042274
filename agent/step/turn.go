package step

import (
	"context"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// planEitherWay gives a join that was refused a second try from its other end. Kylin takes the first table for the
// fact table, and only that one can be partitioned. A model answers an inner join from either end.
func (s *Model) planEitherWay(ctx context.Context, shapes []workload.Shape) ([]design.Batch, error) {
	batches, _, err := s.plan(ctx, shapes)
	if err != nil {
		return nil, err
	}
	var turned []workload.Shape
	refused := map[sqlshape.ID]workload.Verdict{}
	for _, shape := range shapes {
		sample := sqlshape.Turn(shape.Sample)
		if sample == "" {
			continue
		}
		now, _, err := s.Store.Ledger.Shape(shape.ID)
		if err != nil {
			return nil, err
		}
		if slices.Contains([]reason.Reason{reason.TooLarge, reason.LiveTable, reason.NeedsWatch, reason.SameJoins}, now.Reason) && !isIn(batches, shape) {
			shape.Sample, refused[shape.ID] = sample, now.Verdict
			turned = append(turned, shape)
		}
	}
	if len(turned) == 0 {
		return batches, nil
	}
	more, _, err := s.plan(ctx, turned)
	if err != nil {
		return nil, err
	}
	for _, shape := range turned {
		now, _, err := s.Store.Ledger.Shape(shape.ID)
		if err == nil && (isIn(more, shape) || now.Reason.Served() || now.Reason == reason.NeedsTrust) {
			delete(refused, shape.ID)
		}
	}
	return append(batches, more...), s.Store.SetVerdicts(refused) // the first cause says more
}

func isIn(batches []design.Batch, shape workload.Shape) bool {
	return slices.ContainsFunc(batches, func(b design.Batch) bool {
		return slices.ContainsFunc(b.Shapes, func(s workload.Shape) bool { return s.ID == shape.ID })
	})
}
