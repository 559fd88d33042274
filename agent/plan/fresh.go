package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

const (
	// closing is how long a day of a live table must have been over, and unchanged, before it is built.
	closing = 3 * time.Hour
	// blindAfter is how long looks may fail before a partitioned model is refreshed without them, which is costly.
	blindAfter = 6 * time.Hour
)

// Blind reports whether a model's source cannot be fingerprinted, so that it is refreshed by age.
func (p *Planner) Blind(m *state.Model) bool {
	failing := m.Record.Watch.Failing
	return p.JDBC(m) || !failing.IsZero() && (!m.Partitioned() || p.Now.Sub(failing) >= min(p.Settings.Models.RefreshAfter, blindAfter))
}

// JDBC reports whether a model reads a table that Spark's functions do not reach.
func (p *Planner) JDBC(m *state.Model) bool {
	return slices.ContainsFunc(state.TablesOf(m.Model), func(table string) bool { return p.Sources[table].JDBC })
}

// Open reports whether a segment of a live table may still gain rows, and so stays unbuilt.
func (p *Planner) Open(m *state.Model, s state.SegmentRecord) bool {
	if !m.Partitioned() || !p.Live(m.Record.Graph.Fact) {
		return false
	}
	if s.Days.To > p.Today() {
		return true
	}
	last := workload.Later(s.Days.To.Start(p.Kylin.Zone()), m.Record.Watch.Fact.Sum(s.Days).Changed)
	return !s.Built && p.Now.Sub(last) < closing
}

// Tolerated reports whether the settings let a segment go on answering after a change.
func (p *Planner) Tolerated(c source.Change) bool {
	return p.Settings.Source.StaleOK.Match(c.Table) || c.Share < p.Settings.Models.MinChange
}

// Wrong says why a built segment of one of the agent's models must not answer.
func (p *Planner) Wrong(m *state.Model, s state.SegmentRecord) state.Cause {
	if !s.Built || !m.Own() {
		return state.Cause{}
	}
	if i := slices.IndexFunc(s.Changes, func(c source.Change) bool { return !p.Tolerated(c) }); i >= 0 {
		return state.Because(reason.SourceChanged, s.Changes[i].Table+" has changed")
	}
	switch age := p.Age(s.Confirmed); {
	case p.Open(m, s):
		return state.Because(reason.LiveTable, m.Record.Graph.Fact+" is loaded all day")
	case age >= p.Settings.Models.StaleAfter:
		return state.Because(reason.Stale, "its data is "+human.Duration(age)+" old")
	case s.Doubtful && !m.Record.Watch.Failing.IsZero():
		return state.Because(reason.LookFailed, "the files of its source have changed, and their content cannot be read: "+m.Record.Watch.Failure.Detail)
	}
	return state.Cause{}
}

// WrongSegments lists the segments that must not answer, with the cause of the first.
func (p *Planner) WrongSegments(m *state.Model) (wrong []state.SegmentRecord, first state.Cause) {
	for _, s := range m.Record.Segments {
		if cause := p.Wrong(m, s); cause.Exists() {
			wrong, first = append(wrong, s), cmp.Or(first, cause)
		}
	}
	return wrong, first
}

// On returns an action on some segments of a model.
func On(kind state.Kind, cause state.Cause, m *state.Model, segments ...state.SegmentRecord) state.Action {
	a := state.Action{Kind: kind, Cause: cause, Model: m.Ref()}
	for _, s := range segments {
		a.Segments, a.Days = append(a.Segments, s.ID), append(a.Days, s.Days)
	}
	a.Days = source.Union(a.Days...)
	return a
}
