package step

import (
	"cmp"
	"context"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// maxStopped bounds the indexes that are dropped one after another for one shape.
const maxStopped = 50

// stop drops each index of the agent's that answers a shape, and keeps the like from being made again.
func (s *Compare) stop(ctx context.Context, shape workload.Shape, cause state.Cause) error {
	var model state.Ref
	var bans []state.Ban
	for range maxStopped {
		_, hits, err := s.ourHits(ctx, shape, s.Kylin.Routes)
		if err != nil {
			return err
		}
		var actions []state.Action
		for _, hit := range hits {
			model = state.Ref{ID: hit.ModelID, Name: hit.ModelName}
			if a := prune.From(s.Store.Facts()).Stop(hit, state.Because(cause.Reason, "shape "+shape.ID.String()+": "+cmp.Or(cause.Detail, cause.Reason.Meaning()))); a.Exists() {
				d := a.Dropped[0]
				actions, bans = append(actions, a), append(bans, state.BanOn(d.Fact, indexopt.Index{Table: d.Table, Dimensions: d.Dimensions, Measures: d.Measures}))
			}
		}
		// The verdict comes first, so that the next chance goes on from here if a drop fails.
		err = cmp.Or(s.Store.SetVerdict([]workload.Shape{shape}, s.Store.Facts().Verdict(cause, model)), s.note(shape, rows.Different, cause.Detail))
		if err = cmp.Or(err, execute.All(ctx, s.Executor, actions...)); err != nil {
			return err
		}
		if len(actions) == 0 {
			break
		}
	}
	if len(bans) == 0 {
		return nil
	}
	preview, err := s.Kylin.Preview(ctx, []string{shape.Sample})
	if proposed, _ := design.Candidates([]workload.Shape{shape}, preview); len(proposed) > 0 {
		bans = append(bans, proposed[0].Bans()...)
	}
	s.Store.Bans.Put(shape.ID.String(), slices.Concat(s.Store.Bans.Get(shape.ID.String()), bans))
	if fault.Fatal(err) {
		return err
	}
	return Verify{Base: s.Base, Only: Scope{Models: map[string]bool{model.ID: true}}}.Run(ctx)
}

// Slower drops each index of the agent's whose queries take clearly longer than they did as pushdowns.
type Slower struct {
	Base
	Executor execute.Executor
}

// Run is the step.
func (s Slower) Run(ctx context.Context) error {
	served := map[kylinapi.Hit][]workload.Shape{}
	var order []kylinapi.Hit
	err := s.Store.Ledger.EachModelled(func(shape workload.Shape) {
		if hit := (kylinapi.Hit{ModelID: shape.ModelID, Index: shape.Index}); shape.Reason == reason.Accelerated {
			if served[hit] == nil {
				order = append(order, hit)
			}
			served[hit] = append(served[hit], shape)
		}
	})
	for _, hit := range order {
		cause, planner := prune.Slower(served[hit]), prune.From(s.Store.Facts())
		if err != nil || !cause.Exists() || !planner.Stop(hit, cause).Exists() {
			continue
		}
		done, failure := s.Executor.Do(ctx, planner.Stop(hit, cause))
		if err = s.carryOn(failure); failure == nil {
			err = s.Store.SetVerdict(served[hit], planner.Verdict(cause, done.Model))
		}
	}
	return err
}
