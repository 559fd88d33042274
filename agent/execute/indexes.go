package execute

import (
	"context"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// addition is what the kinds that define indexes share.
type addition struct{ unprepared }

// confirm tells what is new on each model from the record that was saved with the intent.
func (addition) confirm(ctx context.Context, p *Project, e *entry) (found bool, err error) {
	for _, id := range e.Action.Models() {
		record := p.Store.Records.Get(id)
		if record == nil {
			continue
		}
		before := record.Indexes
		added, err := p.Kylin.NewIndexes(ctx, id)
		if err != nil {
			return false, err
		}
		found = p.Store.Claim(id, e.Action, added, before, e.acknowledged()) || found
		if m := p.Store.Model(id); m != nil {
			e.noteAdded(m, before)
		}
	}
	return found, nil
}

type extend struct{ addition }

func (extend) send(ctx context.Context, w Writer, e *entry) error {
	return w.ExtendModels(ctx, e.Action.SQL)
}

type approve struct{ addition }

func (approve) send(ctx context.Context, w Writer, e *entry) error {
	return w.ApproveAddition(ctx, e.Action.Model.ID, e.Action.Item)
}

type restore struct{ addition }

func (restore) send(ctx context.Context, w Writer, e *entry) error {
	if d := e.Action.Restores; d.Table {
		return w.AddTableIndex(ctx, e.Action.Model.ID, d.Dimensions, d.ShardBy)
	}
	return w.ExtendModels(ctx, e.Action.SQL)
}

type drop struct{ unprepared }

func (drop) send(ctx context.Context, w Writer, e *entry) error {
	return w.DeleteIndexes(ctx, e.Action.Model.ID, e.Action.Indexes)
}

func (drop) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	m, err := p.Kylin.Model(ctx, e.Action.Model.ID)
	return m == nil || m.Index(e.Action.Indexes[0]) == nil, err
}

// savedDefinitions go into the ledger with the intent to drop them.
func savedDefinitions(a state.Action) (changes []ledger.Change) {
	for _, d := range a.Dropped {
		changes = append(changes, ledger.Dropped.Put(ledger.DroppedKey(d.Model.ID, d.ID), d))
	}
	return changes
}

func unsavedDefinitions(a state.Action) (changes []ledger.Change) {
	for _, id := range a.Indexes {
		changes = append(changes, ledger.Dropped.Remove(ledger.DroppedKey(a.Model.ID, id)))
	}
	return changes
}

type cleanStorage struct{ unprepared }

func (cleanStorage) send(ctx context.Context, w Writer, _ *entry) error { return w.CleanStorage(ctx) }

// confirm goes by the reply, since a clean-up leaves no trace.
func (cleanStorage) confirm(_ context.Context, _ *Project, e *entry) (bool, error) {
	return e.acknowledged(), nil
}
