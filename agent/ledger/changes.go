package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// changes are kept by journal entry and model, for as long as their run's summary is.
const changes Collection[state.Change] = "change"

// SaveChange records what a run has changed, or that it has been undone.
func SaveChange(c state.Change) Change {
	return changes.Put(fmt.Sprintf("%d:%s", c.Entry, c.Model.ID), c)
}

// Changes returns what the latest runs created, added and dropped, newest first.
func (p Project) Changes() ([]state.Change, error) {
	all, err := changes.All(p)
	return slices.SortedFunc(maps.Values(all), func(a, b state.Change) int {
		return cmp.Or(cmp.Compare(b.Entry, a.Entry), cmp.Compare(a.Model.ID, b.Model.ID))
	}), err
}
