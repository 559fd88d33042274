package prune

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Added lists the indexes that some changes gave a model, and that it still has.
func Added(m *state.Model, changes []state.Change) (ids []int64) {
	for _, x := range m.Indexes {
		if slices.ContainsFunc(changes, func(c state.Change) bool { return adds(c, x.ID) }) {
			ids = append(ids, x.ID)
		}
	}
	return ids
}

// Removed lists the indexes that some changes dropped, less those that they had added first.
func Removed(changes []state.Change) (ids []int64) {
	for _, c := range changes {
		for _, id := range c.Indexes {
			if c.Kind == state.Drop && !slices.ContainsFunc(changes, func(c state.Change) bool { return adds(c, id) }) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func adds(c state.Change, id int64) bool {
	return c.Kind != state.Drop && c.Kind != state.Retire && slices.Contains(c.Indexes, id)
}

// Irreversible reports whether a dropped index must not come back: it gave wrong rows, or was a base index.
func Irreversible(d state.Definition) bool {
	return slices.Contains([]reason.Reason{reason.AnswersDiffer, reason.Approximate, reason.NotDeterministic, reason.Replaced}, d.Reason)
}

// Undo plans to remove what one run's changes gave a model. A model that the run created goes whole, unless it has
// gained something since. The rules of `drop` hold, and it says why an index stays.
func (p Planner) Undo(m *state.Model, changes []state.Change) (state.Action, map[int64]state.Cause) {
	ids, cause := Added(m, changes), state.Because(reason.TakenBack, fmt.Sprint("undo of run ", changes[0].Run))
	created := slices.ContainsFunc(changes, func(c state.Change) bool { return c.Kind == state.Create })
	wanted := slices.ContainsFunc(m.Indexes, func(x state.Index) bool {
		return p.Pinned(m, x.ID) || x.Origin != indexopt.Base && !slices.Contains(ids, x.ID)
	})
	if created && m.Own() && !wanted && len(m.Jobs) == 0 {
		return p.Retirement(m, cause), nil
	}
	refused := map[int64]state.Cause{}
	for len(ids) > 0 {
		a, staying := p.DropChosen(m, ids)
		if a.Exists() {
			a.Cause = state.Because(cause.Reason, cause.Detail+": "+a.Detail)
			return a, refused
		}
		maps.Copy(refused, staying)
		ids = slices.DeleteFunc(ids, func(id int64) bool { return staying[id].Exists() })
	}
	return state.Action{}, refused
}
