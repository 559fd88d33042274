package approval

import (
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Approved is the actions that an administrator has chosen in one project.
type Approved []Action

// Has reports whether one of the actions is of these kinds.
func (all Approved) Has(kinds ...state.Kind) bool {
	return slices.ContainsFunc(all, func(a Action) bool { return slices.Contains(kinds, a.Kind) })
}

// Admit holds an action, which has just been planned from today's facts, to what was approved. It returns
// the ids of the approved actions that it carries out, and none if it must not happen. A drop may be narrowed.
func (all Approved) Admit(f state.Facts, a state.Action) (state.Action, []string) {
	if a.Kind == state.Create || a.Kind == state.Extend {
		return a, all.modelling(f, a)
	}
	for _, approved := range all {
		switch {
		case approved.Kind != a.Kind || approved.Model.ID != a.Model.ID:
		case a.Kind == state.Approve && approved.Bounds.Recommendation == a.Item && (Approved{approved}).allows(f, a.Outline),
			a.Kind == state.Retire && subset(a.Indexes, approved.Bounds.Drops):
			return a, []string{approved.ID}
		case a.Kind == state.Drop:
			if narrowed := prune.Narrowed(a, f.Model(a.Model.ID), approved.Bounds.Drops); narrowed.Exists() {
				return narrowed, []string{approved.ID}
			}
		}
	}
	return a, nil
}

// modelling goes by the shapes, because one approved action can take several writes.
func (all Approved) modelling(f state.Facts, a state.Action) (ids []string) {
	var serving Approved
	var shapes []sqlshape.ID
	for _, approved := range all {
		if slices.ContainsFunc(a.Shapes, func(id sqlshape.ID) bool { return slices.Contains(approved.Shapes, id) }) {
			serving, shapes, ids = append(serving, approved), append(shapes, approved.Shapes...), append(ids, approved.ID)
		}
	}
	if !subset(a.Shapes, shapes) || !serving.allows(f, a.Outline) {
		return nil
	}
	return ids
}

// allows reports whether each model and index in an outline has been approved. So has any index of a model that was to be created.
func (all Approved) allows(f state.Facts, o state.Outline) bool {
	for _, graph := range o.NewModels {
		if !all.creates(graph) {
			return false
		}
	}
	for _, add := range o.Extensions {
		m := f.Model(add.ModelID)
		created := m != nil && m.Own() && all.creates(m.Record.Graph)
		if !created && !slices.ContainsFunc(all, func(a Action) bool {
			return slices.Contains(a.Bounds.Extensions, add) && (len(o.Replaces) == 0 || len(a.Replaces) > 0)
		}) {
			return false
		}
	}
	return true
}

func (all Approved) creates(graph state.Graph) bool {
	return slices.ContainsFunc(all, func(a Action) bool {
		return slices.ContainsFunc(a.Bounds.NewModels, func(approved state.Graph) bool { return approved.Contains(graph) })
	})
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// Skipped says why an approved drop or recommendation was not planned again.
func (a Action) Skipped(f state.Facts) state.Cause {
	m := f.Model(a.Model.ID)
	if m == nil {
		return state.Because(reason.NoLongerNeeded, "the model has gone")
	}
	for _, id := range a.Bounds.Drops {
		if why := m.Record.Indexes[id].Reason; m.Index(id) != nil && why != "" {
			return state.Because(reason.NoLongerNeeded, "today's reason for the index is "+string(why)+": "+why.Meaning())
		}
	}
	if a.Kind == state.Approve && m.Record.Hold.Exists() {
		return m.Record.Hold
	}
	return state.Cause{Reason: reason.NoLongerNeeded}
}
