package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// preview asks Kylin what each shape needs. It judges those that need nothing, or that Kylin cannot model.
func (p *project) preview(ctx context.Context, shapes []workload.Shape) (candidates []plan.Candidate, err error) {
	var absent []workload.Shape
	err = p.isolate(ctx, shapes, func(some []workload.Shape) error {
		proposed, omitted, err := p.propose(ctx, some)
		if err == nil {
			candidates, absent = append(candidates, proposed...), append(absent, omitted...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return candidates, p.isolate(ctx, absent, func(some []workload.Shape) error {
		var validation kylinapi.Validation
		err := p.guarded(ctx, func() (err error) {
			validation, err = p.api.Validate(ctx, samples(some))
			return err
		})
		if err != nil {
			return err
		}
		return p.judgeAbsent(ctx, some, validation)
	})
}

// propose previews as many shapes as one request takes.
func (p *project) propose(ctx context.Context, shapes []workload.Shape) (proposed []plan.Candidate, absent []workload.Shape, err error) {
	err = p.guarded(ctx, func() error {
		preview, err := p.api.Preview(ctx, samples(shapes))
		proposed, absent = plan.Candidates(shapes, preview)
		return err
	})
	return proposed, absent, err
}

// judgeAbsent verifies at once a shape whose index is defined, unless that index is still to be built.
func (p *project) judgeAbsent(ctx context.Context, shapes []workload.Shape, validation kylinapi.Validation) error {
	f, verdicts := p.facts(), map[sqlshape.ID]workload.Verdict{}
	var defined []workload.Shape
	for _, s := range shapes {
		if s.Verdict = f.Unproposed(s, validation); s.Reason == reason.Building && !f.Unbuilt(s) && !p.readOnly {
			defined = append(defined, s)
		} else {
			verdicts[s.ID] = s.Verdict
		}
	}
	return errors.Join(p.judgeEach(verdicts), p.verifyShapes(ctx, defined))
}

// isolate tries shapes in batches that Kylin takes. One SQL can fail its whole batch, so a
// batch that fails is halved until that SQL stands alone.
func (p *project) isolate(ctx context.Context, shapes []workload.Shape, try func([]workload.Shape) error) error {
	queue := slices.Collect(slices.Chunk(shapes, p.sqlLimit))
	for len(queue) > 0 {
		batch := queue[0]
		p.guardIfDue(ctx)
		again, err := p.bisect(ctx, batch, try(batch))
		if err != nil {
			return err
		}
		queue = append(again, queue[1:]...)
	}
	return nil
}

// bisect returns the batches to try in place of one that has failed. A single shape is blamed
// at its second failure, and only if Kylin can model anything at all.
func (p *project) bisect(ctx context.Context, batch []workload.Shape, failure error) ([][]workload.Shape, error) {
	blameless := kylinapi.Unsupported(failure) || kylinapi.HasCode(failure, kylinapi.CodeAccessDenied)
	if blameless || !p.refused(failure) && !errors.Is(failure, kylinapi.ErrTimeout) {
		return nil, failure
	}
	if err := p.guarded(ctx, func() error { return errorOf(p.api.Preview(ctx, []string{"SELECT 1"})) }); err != nil {
		return nil, fmt.Errorf("modelling fails whatever the SQL: %w", err)
	}
	failedBefore := p.suspects[batch[0].ID]
	for _, s := range batch {
		p.suspects[s.ID] = true
	}
	switch half := len(batch) / 2; {
	case half > 0:
		return [][]workload.Shape{batch[:half:half], batch[half:]}, nil
	case !failedBefore:
		return [][]workload.Shape{batch}, nil
	}
	p.log.Warn("Kylin fails on a shape", "shape", batch[0].ID, "error", failure)
	return nil, p.judge(batch, p.facts().Refuse(plan.Cause{Reason: reason.CrashesKylin, Detail: failure.Error()}))
}

func samples(shapes []workload.Shape) []string {
	sqls := make([]string, len(shapes))
	for i, s := range shapes {
		sqls[i] = s.Sample
	}
	return sqls
}
