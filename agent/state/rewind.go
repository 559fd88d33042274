package state

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
)

// rewind follows a clock that has been set back, when Kylin's was too. Until time caught up with the old stamps, no look would
// be due, each would pass for one that a later look has overtaken, and nothing would age.
func (p *Project) rewind() {
	now := p.Now()
	ahead := func(t time.Time) bool { return t.After(now.Add(ClockTolerance)) }
	for id, r := range p.Records.rows {
		if ahead(r.Watch.Tried) || ahead(r.Watch.Fact.Looked) || slices.ContainsFunc(r.Segments, func(s SegmentRecord) bool { return r.Own && ahead(s.Confirmed) }) {
			p.editRecord(id, func(r *ModelRecord) { r.rewind(now) })
		}
	}
	for table, s := range p.Sources.rows {
		if ahead(s.Changed) || ahead(s.Described) || ahead(s.Busy) {
			p.editSource(table, func(s *Source) { setBack(now, &s.Changed, &s.Described, &s.Busy, &s.Today.Seen) })
		}
	}
}

func (r *ModelRecord) rewind(now time.Time) {
	setBack(now, &r.Watch.Tried, &r.Watch.Failing, &r.Voided, &r.FailedAt)
	r.Watch.Tables = r.Watch.Map(func(t source.Table) source.Table {
		t.Parts = slices.Clone(t.Parts)
		for i := range t.Parts {
			setBack(now, &t.Parts[i].Looked, &t.Parts[i].Read, &t.Parts[i].Changed)
		}
		setBack(now, &t.Looked)
		return t
	})
	for i := range r.Segments {
		s := &r.Segments[i]
		setBack(now, &s.Confirmed, &s.Loaded, &s.Looked, &s.Ended)
		if s.Loading != nil {
			s.Loading = new(*s.Loading)
			setBack(now, &s.Loading.At)
		}
	}
}

func setBack(now time.Time, stamps ...*time.Time) {
	for _, t := range stamps {
		if t.After(now) {
			*t = now
		}
	}
}
