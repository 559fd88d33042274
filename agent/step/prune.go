package step

import (
	"context"
	"errors"
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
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
	if err == nil {
		_, err = s.Executor.Do(ctx, action)
	}
	if err != nil {
		return err
	}
	return s.afterDrops(ctx)
}

// afterDrops finds where the shapes of the dropped indexes have gone, and frees the storage if asked to.
func (s Prune) afterDrops(ctx context.Context) error {
	if err := (Verify{Base: s.Base}).Run(ctx); err != nil || !s.Store.Facts().Settings.Optimize.CleanStorage {
		return err
	}
	return execute.All(ctx, s.Executor, state.Action{Kind: state.CleanStorage, Cause: state.Because(reason.Requested, "files of dropped indexes")})
}
