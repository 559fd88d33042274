package step

import (
	"context"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Verify asks Kylin about each shape whose index has been built, or has gone.
type Verify struct {
	Base
	Only Scope
}

// Run is the step.
func (s Verify) Run(ctx context.Context) error {
	if s.DryRun {
		return nil
	}
	var shapes []workload.Shape
	planner := design.From(s.Store.Facts())
	err := s.eachShape(s.Store.Ledger.EachModelled, s.Only, func(shape workload.Shape, step design.Step) {
		if step == design.Verify && !planner.Unbuilt(shape) {
			shapes = append(shapes, shape)
		}
	})
	if err != nil {
		return err
	}
	return s.verify(ctx, shapes)
}

func (b Base) verify(ctx context.Context, shapes []workload.Shape) error {
	if len(shapes) == 0 {
		return nil
	}
	b.progress("verifying %s", human.Count(len(shapes), "shape"))
	routes, err := b.Kylin.Routes(ctx, samples(shapes))
	if err == nil && slices.ContainsFunc(routes, func(r observe.Route) bool { return len(r.Hits) == 0 }) {
		err = b.Kylin.Models(ctx, "") // a model may have been switched off
	}
	if err != nil {
		return err
	}
	planner, verdicts := design.From(b.Store.Facts()), map[sqlshape.ID]workload.Verdict{}
	var notHit []workload.Shape
	for i, s := range shapes {
		verdicts[s.ID] = planner.Verified(s, routes[i].Answer, routes[i].Ran)
		if verdicts[s.ID].Reason == reason.BuiltButNotHit {
			notHit = append(notHit, s)
		}
	}
	// That verdict is final, so it must be true that the index exists. If Kylin still proposes one, it does not.
	for some := range slices.Chunk(notHit, b.Store.Server().SQLLimit) {
		preview, err := b.Kylin.Preview(ctx, samples(some))
		if err != nil {
			return err
		}
		proposed, _ := design.Candidates(some, preview)
		for _, c := range proposed {
			verdicts[c.ID] = planner.Unsaved()
		}
	}
	return b.Store.SetVerdicts(verdicts)
}
