package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// Addition is an index that a model would gain.
type Addition struct {
	indexopt.Index
	NewColumns bool // it needs a dimension or measure that the model lacks
}

// trusted reports whether the agent may change what a model answers. A wildcard trusts only fresh data.
func (f Facts) trusted(m *Model) bool {
	models := f.Settings.Models
	fresh := f.Now.Sub(m.Record.Loaded) < models.StaleAfter
	return m.Own() || models.Trust.Names(m.Name) || (fresh && models.Trust.Match(m.Name))
}

// closed says why a model gains nothing, even if trusted.
func (f Facts) closed(m *Model) Cause {
	switch cause := f.unavailable(m); {
	case cause.Is():
		return cause
	case m.Filter != "":
		return Cause{Reason: reason.ModelFiltered}
	case m.hasHole():
		return Cause{Reason: reason.ModelHasHole}
	}
	return Cause{}
}

// covered reports whether an index that is built in every segment answers all of x's queries already.
func (m *Model) covered(x indexopt.Index) bool {
	for _, cover := range m.Indexes {
		if cover.Whole() && !cover.Locked && indexopt.Covers(cover.Index, x) {
			return true
		}
	}
	return false
}

// refuseAddition says why m may not gain an index. A covered index moves no query off pushdown, so it
// needs no trust. scanned is the most that a query on the source is known to have read.
func (a *asking) refuseAddition(m *Model, add Addition, scanned int64, submitted bool) Cause {
	f := a.Facts
	if cause := f.closed(m); cause.Is() || (!add.NewColumns && m.covered(add.Index)) {
		return cause
	}
	if cause := f.banned(tablesOf(m.Model), submitted); cause.Is() {
		return cause
	}
	if size := max(m.Source, scanned); add.NewColumns && size > f.Settings.Pushdown.MaxSourceSize {
		return Cause{reason.TooLarge, fmt.Sprintf("a new column would make %s read at least %s again", m.Name, human.Size(size))}
	}
	switch {
	case m.Own(): // its keys are checked before each build; a person's model renews its snapshots as it builds
		return f.staleSnapshot(derived(m.Joins, []Index{{Index: add.Index}}))
	case f.trusted(m):
		return a.repeatedKey(m.Model, tablesOf(m.Model))
	case add.NewColumns:
		return f.needsTrust(m, "would gain columns, which replaces its base indexes for good, and would answer queries that now read live data")
	}
	return f.needsTrust(m, "would answer queries that now read live data")
}

// refuseServedPart looks at the tables of a shape for which Kylin proposes nothing, because a model or a snapshot
// serves that subquery already. Completing the rest would move the whole query onto that data.
func (f Facts) refuseServedPart(c Candidate) (Cause, Ref) {
	served := sqlshape.Read(c.Sample, f.Kylin.DefaultDatabase).Tables
	for _, need := range c.Needs {
		proposed := tablesOf(*need.Model)
		served = slices.DeleteFunc(served, func(table string) bool { return slices.Contains(proposed, table) })
	}
	for _, m := range f.Models {
		switch {
		case !m.Online() || !slices.Contains(served, m.Record.Graph.Fact):
		case f.Excluded(m):
			return Cause{Reason: reason.ModelExcluded}, m.Ref()
		case !f.trusted(m):
			return f.needsTrust(m, "would answer a part of queries that now read live data"), m.Ref()
		}
	}
	return f.staleSnapshot(served), Ref{}
}

// needsTrust names the model, what is at stake, and the range and age of its data.
func (f Facts) needsTrust(m *Model, stake string) Cause {
	data := "it holds no data"
	if loaded := m.Record.Loaded; !loaded.IsZero() {
		data = fmt.Sprintf("it holds %s, %s old", m.span(), human.Duration(f.Now.Sub(loaded)))
	}
	return Cause{reason.NeedsTrust, fmt.Sprintf("%s %s; %s", m.Name, stake, data)}
}

// span describes the range of a model's data.
func (m *Model) span() string {
	if len(m.Segments) == 0 { // this run has not read them
		return "data"
	}
	first, last := m.Segments[0].Range, m.Segments[len(m.Segments)-1].Range
	if last.End == math.MaxInt64 {
		return "a full load"
	}
	return human.Date(first.Start.Time()) + " up to " + human.Date(last.End.Time())
}
