package step

import (
	"context"
	"errors"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Recommend approves Kylin's pending additions one by one, so that an outdated one spoils no other.
type Recommend struct {
	Base
	Executor execute.Executor
}

// Run is the step.
func (s Recommend) Run(ctx context.Context) error {
	approved, scanned := 0, map[string]int64{}
	err := s.Store.Ledger.EachModelled(func(shape workload.Shape) {
		if shape.Reason == reason.TooLarge {
			scanned[shape.ModelID] = max(scanned[shape.ModelID], shape.ScannedBytes)
		}
	})
	if err != nil {
		return err
	}
	for _, r := range design.From(s.Store.Facts()).Recommendations(scanned) {
		if s.Store.Halt().Exists() {
			break
		}
		work, err := s.plan(ctx, r, approved)
		if work.Hold.Exists() {
			s.hold(r.Model, "recommended index", work.Hold)
		} else if err == nil && work.Action.Exists() {
			approved++
			_, err = s.Executor.Do(ctx, work.Action)
		}
		// An item is out of date once an equal index exists, as when this run has just added it.
		outdated := kylinapi.HasCode(err, kylinapi.CodeOutdated) || errors.Is(err, execute.ErrNoEffect)
		if !outdated && s.carryOn(err) != nil {
			return err
		}
	}
	return nil
}

// plan reads the model again if the recommendation is to be approved.
func (s Recommend) plan(ctx context.Context, r design.Recommendation, approved int) (work plan.Work, err error) {
	if len(r.Model.Joins) > 0 {
		err = s.Kylin.SnapshotsOnce(ctx)
	}
	r.Model = s.Store.Model(r.Model.ID)
	for fresh := false; err == nil && r.Model != nil; fresh = true {
		work = design.From(s.Store.Facts()).Approval(r, approved)
		if work.Hold.Exists() || fresh && (len(work.Probes) == 0 || s.DryRun) {
			return work, nil
		}
		if _, err = s.answer(ctx, work.Probes); err == nil {
			r.Model, err = s.Kylin.Model(ctx, r.Model.ID)
		}
	}
	return plan.Work{}, err
}
