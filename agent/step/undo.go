package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Undo takes back what one run changed. It goes by what Kylin holds now, so it can be run again after a crash.
type Undo struct {
	Jobs
	Changes []state.Change
}

// Run is the step. It goes on past a model on which it fails.
func (s Undo) Run(ctx context.Context) error {
	var order []string
	byModel := map[string][]state.Change{}
	for _, c := range s.Changes {
		if byModel[c.Model.ID] == nil {
			order = append(order, c.Model.ID)
		}
		byModel[c.Model.ID] = append(byModel[c.Model.ID], c)
	}
	for _, id := range order {
		err := s.undo(ctx, byModel[id])
		for _, c := range byModel[id] {
			c.Undone = true
			if err == nil {
				err = s.Store.Save(ledger.SaveChange(c))
			}
		}
		if fault.Fatal(err) || execute.Withheld(err).Exists() {
			return err
		}
		s.Report.Fail(err)
	}
	restored := Scope{Models: map[string]bool{}}
	for _, m := range s.Store.Facts().Models {
		if byModel[m.ID] != nil && slices.ContainsFunc(m.ToBuild(), func(x state.Index) bool { return m.Record.Indexes[x.ID].Requested }) {
			restored.Models[m.ID] = true
		}
	}
	if len(restored.Models) == 0 {
		return nil
	}
	return (&Build{Jobs: s.Jobs, Only: restored}).Run(ctx)
}

// undo drops first, because Kylin does not define an index beside a wider one with the same dimensions.
func (s Undo) undo(ctx context.Context, changes []state.Change) error {
	model := changes[0].Model
	var shapes []sqlshape.ID
	for _, c := range changes {
		shapes = append(shapes, c.Shapes...)
		if c.Kind == state.Retire {
			s.Report.Notice(fmt.Sprintf("This cannot be undone: %s was deleted with its data. Its definition can be imported in Kylin (%s).", model.Name, c.Note))
		}
		if len(c.Replaced) > 0 {
			s.Report.Notice(fmt.Sprintf("This cannot be undone: %s keeps its new columns, and the base indexes that replace %v.", model.Name, c.Replaced))
		}
	}
	m, err := s.stopBuilding(ctx, model.ID, changes)
	if err != nil || m == nil {
		return err
	}
	action, refused := prune.From(s.Store.Facts()).Undo(m, changes)
	if action.Exists() {
		err = Prune{Base: s.Base, Executor: s.Executor}.takeBack(ctx, action, shapes)
	}
	if err != nil {
		return err
	}
	for _, x := range m.Indexes {
		if cause := refused[x.ID]; cause.Exists() {
			err = errors.Join(err, fmt.Errorf("index %d of %s stays: %s", x.ID, m.Name, cause.Explain()))
		}
	}
	return errors.Join(err, s.restore(ctx, model, changes))
}

// stopBuilding discards the agent's jobs on a model that is to lose indexes, and reads the model again.
func (s Undo) stopBuilding(ctx context.Context, id string, changes []state.Change) (*state.Model, error) {
	f := s.Store.Facts()
	m := f.Model(id)
	if m == nil {
		return nil, nil
	}
	loses := len(prune.Added(m, changes)) > 0
	for _, j := range m.Jobs {
		if !loses || !f.OwnsJob(j) {
			continue
		}
		if _, err := s.Executor.Do(ctx, state.Action{Kind: state.Discard, Cause: state.Cause{Reason: reason.TakenBack}, Model: m.Ref(), Job: j.ID}); err != nil {
			return nil, err
		}
		s.Store.NoteEnded(j.ID) // a dry run plans on as if it had gone
	}
	return s.Kylin.Model(ctx, id)
}

func (s Undo) restore(ctx context.Context, model state.Ref, changes []state.Change) error {
	saved, err := ledger.Dropped.All(s.Store.Ledger)
	if err != nil {
		return err
	}
	for _, id := range prune.Removed(changes) {
		m, d := s.Store.Model(model.ID), saved[ledger.DroppedKey(model.ID, id)]
		switch {
		case m == nil, slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return m.Define(x).Signature() == d.Signature() }):
		case prune.Irreversible(d):
			s.Report.Notice(fmt.Sprintf("This cannot be undone: index %d of %s went because %s.", id, m.Name, d.Reason.Meaning()))
		default:
			err = errors.Join(err, Restore{Base: s.Base, Executor: s.Executor, Accept: true}.Run(ctx, m, []int64{id}))
		}
	}
	return err
}
