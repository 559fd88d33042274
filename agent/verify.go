package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// verify asks Kylin about each shape whose index has been built, or has gone.
func (p *project) verify(ctx context.Context, only scope) error {
	if p.readOnly {
		return nil
	}
	var shapes []workload.Shape
	f := p.facts()
	err := p.eachShape(p.book.EachModelled, only, func(s workload.Shape, step plan.Step) {
		if step == plan.Verify && !f.Unbuilt(s) {
			shapes = append(shapes, s)
		}
	})
	if err != nil {
		return err
	}
	return p.verifyShapes(ctx, shapes)
}

// verifyShapes never causes a pushdown. Detection runs nothing; where it is missing or fails, a query
// that may use only an index takes its place.
func (p *project) verifyShapes(ctx context.Context, shapes []workload.Shape) error {
	if len(shapes) == 0 {
		return nil
	}
	p.progress("verifying %s", human.Count(len(shapes), "shape"))
	answers, undetected := make([]kylinapi.Answer, len(shapes)), make([]bool, len(shapes))
	err := inParallel(ctx, shapes, func(ctx context.Context, i int, s workload.Shape) (err error) {
		answers[i], err = p.api.Detect(ctx, s.Sample)
		if undetected[i] = err != nil; p.client.LoginRefused() {
			return err
		}
		return nil
	})
	missed := false
	for i := 0; err == nil && i < len(shapes); i++ {
		if undetected[i] {
			answers[i], err = p.query(ctx, shapes[i].Sample, kylinapi.OnlyIndex)
		}
		missed = missed || len(answers[i].Hits) == 0
	}
	if err == nil && missed {
		err = p.listModels(ctx, "") // a model may have been switched off
	}
	if err != nil {
		return err
	}
	f, verdicts := p.facts(), map[sqlshape.ID]workload.Verdict{}
	var notHit []workload.Shape
	for i, s := range shapes {
		if verdicts[s.ID] = f.Verified(s, answers[i], undetected[i]); verdicts[s.ID].Reason == reason.BuiltButNotHit {
			notHit = append(notHit, s)
		}
	}
	// That verdict is final, so it must be true that the index exists. If Kylin still proposes one, it does not.
	for some := range slices.Chunk(notHit, p.sqlLimit) {
		proposed, _, err := p.propose(ctx, some)
		if err != nil {
			return err
		}
		for _, c := range proposed {
			verdicts[c.ID] = f.Unsaved()
		}
	}
	return errors.Join(p.book.Save(p.rememberAll()...), p.judgeEach(verdicts))
}
