package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Addition is an index that a model would gain.
type Addition struct {
	indexopt.Index
	NewColumns bool        // it needs a dimension or measure that the model lacks
	Inexact    state.Cause // it would hold an estimate, or the clock
}

// Trusted reports whether the agent may change what a model answers. A wildcard trusts only fresh data.
func (p *Planner) Trusted(m *state.Model) bool {
	models := p.Settings.Models
	fresh := p.KylinAge(m.Record.DataTime()) < models.StaleAfter
	return m.Own() || models.Trust.Names(m.Name) || (fresh && models.Trust.Match(m.Name))
}

// Closed says why a model gains nothing, even if trusted.
func (p *Planner) Closed(m *state.Model) state.Cause {
	switch cause := p.Unavailable(m); {
	case cause.Exists():
		return cause
	case m.Filter != "":
		return state.Cause{Reason: reason.ModelFiltered}
	case m.HasHole():
		return state.Cause{Reason: reason.ModelHasHole}
	}
	return state.Cause{}
}

// RefuseAddition says why m may not gain an index. A covered index moves no query off pushdown, so it
// needs no trust. scanned is the most that a query on the source is known to have read.
func (p *Planner) RefuseAddition(m *state.Model, add Addition, scanned int64) state.Cause {
	if cause := p.Closed(m); cause.Exists() || (!add.NewColumns && m.Covered(add.Index)) {
		return cause
	}
	if cause := p.ExcludedTable(state.TablesOf(m.Model)); cause.Exists() {
		return cause
	}
	inPieces := m.Own() && m.Partitioned() // each job reads only as much as it may
	if size := max(m.Source, scanned); add.NewColumns && !inPieces && size > p.Settings.Pushdown.MaxSourceSize {
		return state.Because(reason.TooLarge, fmt.Sprintf("a new column would make %s read at least %s again", m.Name, human.Size(size)))
	}
	switch {
	case m.Own(): // its keys are checked before each build; a person's model renews its snapshots as it builds
		return p.StaleSnapshot(state.Derived(m.Joins, []state.Index{{Index: add.Index}}))
	case p.Trusted(m): // nothing follows the source of a person's model
		if i := slices.IndexFunc(state.TablesOf(m.Model), p.askedToday); i >= 0 {
			return state.Because(reason.LiveTable, state.TablesOf(m.Model)[i]+" is asked about the current day, and "+m.Name+" holds only what its owner has loaded")
		}
		return p.RepeatedKey(m.Model, state.TablesOf(m.Model))
	case add.NewColumns:
		return p.NeedsTrust(m, "needs new columns. That replaces its base indexes, and cannot be undone. It would also answer queries that now read the source")
	}
	return p.NeedsTrust(m, "would answer queries that now read the source")
}

// NeedsTrust names the model, what is at stake, and the range and age of its data.
func (p *Planner) NeedsTrust(m *state.Model, stake string) state.Cause {
	data := "It holds no data"
	if loaded := m.Record.DataTime(); !loaded.IsZero() {
		data = fmt.Sprintf("It holds %s, %s old", span(m), human.Duration(p.Now.Sub(loaded)))
	}
	return state.Because(reason.NeedsTrust, fmt.Sprintf("%s %s. %s", m.Name, stake, data))
}

// span describes the range of a model's data.
func span(m *state.Model) string {
	if len(m.Segments) == 0 { // this run has not read them
		return "data"
	}
	first, last := m.Segments[0].Range, m.Segments[len(m.Segments)-1].Range
	if last.End == math.MaxInt64 {
		return "a full load"
	}
	return human.Date(first.Start.Time()) + " up to " + human.Date(last.End.Time())
}

// Unavailable says why nothing at all may be added to or dropped from a model.
func (p *Planner) Unavailable(m *state.Model) state.Cause {
	if p.Excluded(m) {
		return state.Cause{Reason: reason.ModelExcluded}
	}
	return m.Record.Off()
}
