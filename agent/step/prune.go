package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Prune drops what nobody needs. It comes after the builds, so that a replacement exists before its predecessor goes.
type Prune struct {
	Base
	Executor execute.Executor
}

// Run is the step.
func (s Prune) Run(ctx context.Context) error {
	dropped := false
	err := s.EachPruning(ctx, func(m *state.Model, pruning prune.Pruning) error {
		decisions := map[int64]state.Decision{}
		for i, d := range pruning.Decisions {
			decisions[m.Indexes[i].ID] = d
			if d.Reason == reason.NeedsTrust || d.Reason == reason.UsageStalled || d.Reason == reason.OverBudget {
				s.hold(m, "drop", d.Cause)
			}
		}
		s.Store.NoteDecisions(m.ID, decisions)
		if !pruning.Action.Exists() {
			return nil
		}
		_, err := s.Executor.Do(ctx, pruning.Action)
		dropped = dropped || err == nil
		return s.carryOn(err)
	})
	if err != nil || !dropped {
		return err
	}
	return s.afterDrops(ctx)
}

// Drop removes the indexes that an administrator has chosen, or none if one of them is needed.
func (s Prune) Drop(ctx context.Context, m *state.Model, ids []int64) (err error) {
	action, refused := prune.From(s.Store.Facts()).DropChosen(m, ids)
	for _, id := range ids {
		if cause := refused[id]; cause.Reason == reason.IndexDropped {
			err = errors.Join(err, fmt.Errorf("nothing was dropped, because %s has no index %d; `indexes` lists those that it has", m.Name, id))
		} else if cause.Exists() {
			err = errors.Join(err, fmt.Errorf("nothing was dropped, because of index %d: %s. %s", id, cause.Explain(), cause.Reason.Next()))
		}
	}
	if err != nil {
		return err
	}
	return s.takeBack(ctx, action, nil)
}

// takeBack drops or retires at an administrator's wish. What goes stays away until `retry`, and so do its shapes,
// unless another index answers them. waiting are those that have yet to be verified on it.
func (s Prune) takeBack(ctx context.Context, a state.Action, waiting []sqlshape.ID) error {
	var lost []workload.Shape
	err := s.Store.Ledger.EachModelled(func(shape workload.Shape) {
		// The shapes of a model that was offline at the last run have its cause for their reason.
		if shape.ModelID == a.Model.ID && (shape.Reason.Served() || a.Kind == state.Retire && !isWrong(shape)) &&
			(a.Kind == state.Retire || slices.Contains(a.Indexes, shape.Index) || slices.Contains(waiting, shape.ID)) {
			lost = append(lost, shape)
		}
	})
	if err != nil {
		return err
	}
	s.Store.NoteTakenBack(a.Dropped) // it is saved with the intent
	if _, err := s.Executor.Do(ctx, a); err != nil || s.DryRun {
		return err
	}
	verdict := s.Store.Facts().Verdict(state.Cause{Reason: reason.TakenBack}, a.Model)
	if err := s.Store.SetVerdict(lost, verdict); err != nil {
		return err
	}
	routes, err := s.Kylin.Routes(ctx, samples(lost))
	if err != nil {
		return err
	}
	planner, answered := design.From(s.Store.Facts()), map[sqlshape.ID]workload.Verdict{}
	for i, shape := range lost {
		if v := planner.Verified(shape, routes[i].Answer, routes[i].Ran); v.Reason == reason.Accelerated {
			answered[shape.ID] = v
		}
	}
	return cmp.Or(s.Store.SetVerdicts(answered), s.afterDrops(ctx))
}

// afterDrops finds where the shapes of the dropped indexes have gone, and frees the storage if asked to.
func (s Prune) afterDrops(ctx context.Context) error {
	if err := (Verify{Base: s.Base}).Run(ctx); err != nil || !s.Store.Facts().Settings.Optimize.CleanStorage {
		return err
	}
	return execute.All(ctx, s.Executor, state.Action{Kind: state.CleanStorage, Cause: state.Because(reason.Requested, "files of dropped indexes")})
}
