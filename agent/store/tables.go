package store

import (
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

func (p *Project) tables() []table {
	return []table{
		stored(&p.Records, ledger.Models), stored(&p.OwnJobs, ledger.Jobs), stored(&p.Sources, ledger.Sources),
		stored(&p.Versions, ledger.Versions), stored(&p.Bans, ledger.Bans), stored(&p.Names, ledger.Names),
		stored(&p.Vetoes, ledger.Vetoes), stored(&p.Adoptions, ledger.Adoptions), stored(&p.JobCosts, ledger.JobCosts),
		stored(&p.Spent, ledger.Spent), stored(&p.Servers, ledger.Servers),
		stored(&p.Results, ledger.Results), stored(&p.Snapshots, ledger.Snapshots), stored(&p.Times, ledger.Times),
	}
}

type table interface {
	load(ledger.Project) error
	changes() []ledger.Change
	Saved()
}

// storedTable is a table of the state, and the collection in which the ledger keeps it.
type storedTable[T any] struct {
	*state.Table[T]
	collection ledger.Collection[T]
}

func stored[T any](t *state.Table[T], c ledger.Collection[T]) table { return storedTable[T]{t, c} }

func (t storedTable[T]) load(l ledger.Project) error {
	records, err := t.collection.All(l)
	if err == nil {
		t.Load(records)
	}
	return err
}

func (t storedTable[T]) changes() (changes []ledger.Change) {
	for _, key := range slices.Sorted(maps.Keys(t.Unsaved())) {
		if t.Has(key) {
			changes = append(changes, t.collection.Put(key, t.Get(key)))
		} else {
			changes = append(changes, t.collection.Remove(key))
		}
	}
	return changes
}
