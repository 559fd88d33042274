package step

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Restore defines dropped indexes again.
type Restore struct {
	Base
	Executor execute.Executor
	Accept   bool // an index may differ from the one that was dropped
}

// Run changes nothing unless all of the indexes can be restored.
func (s Restore) Run(ctx context.Context, m *state.Model, ids []int64) error {
	saved, err := ledger.Dropped.All(s.Store.Ledger)
	if err != nil {
		return err
	}
	var actions []state.Action
	var refusals []error
	for _, id := range ids {
		d, ok := saved[ledger.DroppedKey(m.ID, id)]
		if !ok {
			return fmt.Errorf("the agent has not dropped an index %d from %s; `indexes --dropped` lists those that it has", id, m.Name)
		}
		action, differences, err := s.plan(ctx, m, d)
		if err != nil {
			return fmt.Errorf("index %d cannot be restored: %w", id, err)
		}
		if text := strings.Join(differences, "; "); text != "" && !s.Accept && !s.DryRun {
			refusals = append(refusals, fmt.Errorf("nothing was restored, because index %d would differ: %s. Add --yes to accept that", id, text))
		} else if text != "" {
			action.Detail += "; " + text
		}
		actions = append(actions, action)
	}
	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	for _, action := range actions {
		s.Store.Vetoes.Delete(action.Restores.Signature())
		if _, err := s.Executor.Do(ctx, action); s.carryOn(err) != nil {
			return err
		}
	}
	return nil
}

func (s Restore) plan(ctx context.Context, m *state.Model, d state.Definition) (state.Action, []string, error) {
	var sql string
	var preview kylinapi.Preview
	if !d.Table {
		for whole, err := range s.Kylin.Definitions(ctx, m.ID) {
			if err == nil {
				sql = design.RestoreSQL(whole, d)
				preview, err = s.Kylin.Preview(ctx, []string{sql})
			}
			if err != nil {
				return state.Action{}, nil, err
			}
		}
	}
	return design.From(s.Store.Facts()).Restoration(m, d, sql, preview)
}
