package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// preview asks Kylin what each shape needs. It records a verdict on those that need nothing, or that Kylin cannot model.
func (s *Model) preview(ctx context.Context, shapes []workload.Shape) (candidates []design.Candidate, err error) {
	var absent []workload.Shape
	err = s.isolate(ctx, shapes, func(some []workload.Shape) error {
		proposed, omitted, err := s.propose(ctx, some)
		if err == nil {
			candidates, absent = append(candidates, proposed...), append(absent, omitted...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return candidates, s.isolate(ctx, absent, func(some []workload.Shape) error { return s.explainAbsent(ctx, some) })
}

// propose halves a batch until a shape that needs a faulty index stands alone.
func (s *Model) propose(ctx context.Context, shapes []workload.Shape) (proposed []design.Candidate, absent []workload.Shape, err error) {
	preview, err := s.Kylin.Preview(ctx, samples(shapes))
	proposed, absent = design.Candidates(shapes, preview)
	if err != nil || !design.From(s.Store.Facts()).Blurred(proposed) {
		return proposed, absent, err
	}
	proposed, absent = nil, nil
	for half := range slices.Chunk(shapes, (len(shapes)+1)/2) {
		some, omitted, err := s.propose(ctx, half)
		if err != nil {
			return nil, nil, err
		}
		proposed, absent = append(proposed, some...), append(absent, omitted...)
	}
	return proposed, absent, nil
}

// explainAbsent verifies at once a shape whose index is defined, unless that index is still to be built.
func (s *Model) explainAbsent(ctx context.Context, shapes []workload.Shape) error {
	validation, err := s.Kylin.Validate(ctx, samples(shapes))
	if err != nil {
		return err
	}
	planner, verdicts := design.From(s.Store.Facts()), map[sqlshape.ID]workload.Verdict{}
	var defined []workload.Shape
	for _, shape := range shapes {
		shape.Verdict = planner.Unproposed(shape, validation)
		if shape.Reason == reason.Building && !planner.Unbuilt(shape) && !s.DryRun {
			defined = append(defined, shape)
		} else {
			verdicts[shape.ID] = shape.Verdict
		}
	}
	return errors.Join(s.Store.SetVerdicts(verdicts), s.verify(ctx, defined))
}

// isolate tries shapes in batches that Kylin takes. One SQL can fail its whole batch, so a
// batch that fails is halved until that SQL stands alone.
func (s *Model) isolate(ctx context.Context, shapes []workload.Shape, try func([]workload.Shape) error) error {
	queue := slices.Collect(slices.Chunk(shapes, s.Store.Server().SQLLimit))
	for len(queue) > 0 {
		batch := queue[0]
		again, err := s.bisect(ctx, batch, try(batch))
		if err != nil {
			return err
		}
		queue = append(again, queue[1:]...)
	}
	return nil
}

// bisect returns the batches to try in place of one that has failed. A single shape is blamed
// at its second failure, and only if Kylin can model anything at all.
func (s *Model) bisect(ctx context.Context, batch []workload.Shape, failure error) ([][]workload.Shape, error) {
	blameless := kylinapi.Unsupported(failure) || kylinapi.HasCode(failure, kylinapi.CodeAccessDenied)
	if blameless || !fault.Refused(failure) && !kylinapi.TimedOut(failure) {
		return nil, failure
	}
	if _, err := s.Kylin.Preview(ctx, []string{"SELECT 1"}); err != nil {
		return nil, fmt.Errorf("modelling fails whatever the SQL: %w", err)
	}
	failedBefore := s.suspects[batch[0].ID]
	if s.suspects == nil {
		s.suspects = map[sqlshape.ID]bool{}
	}
	for _, shape := range batch {
		s.suspects[shape.ID] = true
	}
	switch half := len(batch) / 2; {
	case half > 0:
		return [][]workload.Shape{batch[:half:half], batch[half:]}, nil
	case !failedBefore:
		return [][]workload.Shape{batch}, nil
	}
	s.Log.Warn("Kylin fails on a shape", "shape", batch[0].ID, "error", failure)
	return nil, s.Store.SetVerdict(batch, design.From(s.Store.Facts()).Refuse(state.Because(reason.CrashesKylin, failure.Error())))
}

func samples(shapes []workload.Shape) []string {
	sqls := make([]string, len(shapes))
	for i, s := range shapes {
		sqls[i] = s.Sample
	}
	return sqls
}
