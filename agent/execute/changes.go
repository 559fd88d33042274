package execute

import (
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// noteChange keeps for `undo` what a write has done to a model.
func (e *entry) noteChange(m state.Ref, indexes, replaced []int64) {
	e.changes = append(e.changes, state.Change{Run: e.Action.Run, Entry: e.ID, At: e.At, Kind: e.Action.Kind, Model: m,
		Indexes: indexes, Replaced: replaced, Shapes: e.Action.Shapes, Note: e.Note})
}

// noteAdded keeps the agent's indexes that a model has gained, and the base indexes that this has cost it.
func (e *entry) noteAdded(m *state.Model, before map[int64]state.IndexRecord) {
	var added, replaced []int64
	for id, r := range m.Record.Indexes {
		if old, known := before[id]; !known && r.ByAgent {
			added = append(added, id)
		} else if r.Replaced && !old.Replaced {
			replaced = append(replaced, id)
		}
	}
	slices.Sort(added)
	slices.Sort(replaced)
	if len(added) > 0 {
		e.noteChange(m.Ref(), added, replaced)
	}
}

// savedChanges go into the ledger with the outcome. Only a run can be undone.
func (e *entry) savedChanges() (saved []ledger.Change) {
	if kind := e.Action.Kind; kind == state.Drop || kind == state.Retire {
		e.noteChange(e.Action.Model, e.Action.Indexes, nil)
	}
	for _, c := range e.changes {
		if c.Run != 0 {
			saved = append(saved, ledger.SaveChange(c))
		}
	}
	return saved
}
