package state

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// SegmentRecord is what the ledger remembers of a segment. A full load is the case of one range, over all time.
type SegmentRecord struct {
	ID        string          `json:"id,omitzero"`
	Start     kylinapi.Millis `json:"start,omitzero"`
	End       kylinapi.Millis `json:"end"`
	Days      source.Span     `json:"days"` // the same range, by Kylin's calendar
	Built     bool            `json:"built,omitzero"`
	LastBuild kylinapi.Millis `json:"last_build,omitzero"`
	// Confirmed is the last time at which its data is known to have been equal to the source.
	Confirmed time.Time `json:"confirmed,omitzero"`

	// The rest is kept for the agent's own models.
	Loaded time.Time `json:"loaded,omitzero"` // when its data was read
	Looked time.Time `json:"looked,omitzero"` // when a look last covered all of its days
	// Used means that a job has read the source for it. Kylin keeps leftovers of that, so only a refresh fills it again.
	Used    bool         `json:"used,omitzero"`
	Held    *source.Held `json:"held,omitzero"`    // nil if it is unconfirmed
	Loading *Loading     `json:"loading,omitzero"` // the last job that was submitted for it, until that has built it
	// Ended is when its build was seen to have ended, until a look has shown that the source stood still during it.
	Ended time.Time `json:"ended,omitzero"`

	Changes  []source.Change `json:"changes,omitzero"`  // how the source differs from Held
	Doubtful bool            `json:"doubtful,omitzero"` // only a look at the content can tell
	Rebuilds []Rebuild       `json:"rebuilds,omitzero"` // that it has needed within a day
}

// Loading is the source as it was just before a job.
type Loading struct {
	At      time.Time    `json:"at"`
	Held    *source.Held `json:"held,omitzero"` // nil if the look failed
	Refresh bool         `json:"refresh,omitzero"`
}

// Spoiled names a table that has changed since the job was submitted, or is empty.
func (l *Loading) Spoiled() string {
	if l == nil || l.Held == nil {
		return ""
	}
	return l.Held.Spoiled
}

// Rebuild is a change in a table that called for a segment to be built again.
type Rebuild struct {
	At    time.Time `json:"at"`
	Table string    `json:"table"`
}

// SeeSegments takes in a model's segments.
func (p *Project) SeeSegments(id string, segments []kylinapi.Segment) {
	p.edit(id, func(m *Model) {
		m.Segments = slices.DeleteFunc(segments, func(s kylinapi.Segment) bool { return !s.Ready() })
		slices.SortFunc(m.Segments, func(a, b kylinapi.Segment) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
		r, before := m.Record, m.Record.Segments
		r.LastBuild, r.Segments = m.LastBuild, slices.Grow([]SegmentRecord(nil), len(m.Segments))
		for _, s := range m.Segments {
			if record := p.recordOf(s); r.Own {
				r.Segments = append(r.Segments, record.after(before, r.Graph.Fact, p.Now()))
			} else {
				// A merge or backfill renews a segment, so the end of its range bounds the age of its data too.
				record.Confirmed = min(s.Created, s.Range.End).Time().UTC()
				r.Segments = append(r.Segments, record)
			}
		}
		r.Watch.Fact = r.Watch.Fact.Cut(r.Starts())
		r.compare()
		r.noteDark(p.Now())
	})
}

func (p *Project) recordOf(s kylinapi.Segment) SegmentRecord {
	zone, created := p.Server().Zone(), Earliest(s.Created.Time().UTC(), p.Now())
	days := source.Span{From: source.DayOf(s.Range.Start.Time().In(zone)), To: source.Last}
	if s.Range.End != math.MaxInt64 {
		days.To = source.DayOf(s.Range.End.Time().In(zone))
	}
	return SegmentRecord{ID: s.ID, Start: s.Range.Start, End: s.Range.End, Days: days, Built: s.Indexes > 0, LastBuild: s.LastBuild,
		Confirmed: created, Loaded: created, Used: s.Indexes > 0 || s.SourceRows > 0}
}

// after returns a segment that has just been listed, with what the earlier records say of its range.
func (s SegmentRecord) after(records []SegmentRecord, fact string, now time.Time) SegmentRecord {
	parts := slices.DeleteFunc(slices.Clone(records), func(old SegmentRecord) bool { return old.Start < s.Start || old.End > s.End })
	switch {
	case len(parts) == 0 || parts[0].Start != s.Start || parts[len(parts)-1].End != s.End:
		return s
	case len(parts) > 1:
		return s.mergedFrom(parts, fact)
	}
	old := parts[0]
	renewed := old.ID != s.ID
	s.Looked, s.Rebuilds, s.Used = old.Looked, old.Rebuilds, s.Used || old.Used && !renewed
	switch loading := old.Loading; {
	case !s.Built && renewed:
	case !s.Built:
		s.Loading = loading
	case loading != nil && (renewed || !loading.Refresh && (!old.Built || s.LastBuild != old.LastBuild)):
		s.Held, s.Confirmed, s.Loaded, s.Ended = loading.Held, loading.At, loading.At, now
	case !renewed && old.Built:
		s.Held, s.Confirmed, s.Loaded, s.Ended, s.Loading = old.Held, old.Confirmed, old.Loaded, old.Ended, loading
	}
	return s
}

func (s SegmentRecord) mergedFrom(parts []SegmentRecord, fact string) SegmentRecord {
	if !s.Built {
		return s
	}
	s.Held, s.Looked = &source.Held{}, parts[0].Looked
	for _, part := range parts {
		s.Confirmed, s.Loaded = Earliest(s.Confirmed, part.Confirmed), Earliest(s.Loaded, part.Loaded)
		if part.Looked.Before(s.Looked) {
			s.Looked = part.Looked
		}
		switch {
		case !part.Built: // it lost its indexes during the merge, which then left its rows out
			s.Held = &source.Held{Spoiled: fact}
		case s.Held != nil && part.Held != nil:
			s.Held = new(s.Held.Merge(*part.Held))
		case s.Held != nil && s.Held.Spoiled == "":
			s.Held = nil
		}
	}
	return s
}

// NoteLoading keeps what the source holds for the segments of a job that is about to be submitted.
func (p *Project) NoteLoading(a Action) {
	p.editRecord(a.Model.ID, func(r *ModelRecord) {
		for i, s := range r.Segments {
			if !r.Own || !slices.Contains(a.Segments, s.ID) {
				continue
			}
			loading := &Loading{At: p.Now(), Refresh: a.Kind == Refresh}
			if r.Watch.Failing.IsZero() && r.Watch.For == r.Definition() {
				loading.Held = r.Watch.Hold(s.Days)
			}
			if a.Kind == Merge {
				loading = nil
			}
			r.Segments[i].Loading = loading
		}
	})
}

// NoteReplaced keeps the days of the withdrawn segments that are about to be deleted.
func (p *Project) NoteReplaced(a Action) {
	p.editRecord(a.Model.ID, func(r *ModelRecord) {
		for _, s := range r.Segments {
			if s.Used && !s.Built && slices.Contains(a.Segments, s.ID) {
				r.Replaced = source.Union(append(slices.Clone(r.Replaced), s.Days)...)
			}
		}
	})
}

// Starts lists the first day of each segment.
func (r *ModelRecord) Starts() (days []source.Day) {
	for _, s := range r.Segments {
		days = append(days, s.Days.From)
	}
	return days
}

// Gaps lists the days that no segment covers.
func (r *ModelRecord) Gaps() source.Spans {
	covered := make(source.Spans, 0, 64) // as a rule, it stays on the stack
	for _, s := range r.Segments {
		covered = append(covered, s.Days)
	}
	return covered.Missing(source.Always)
}

// Unbuilt lists the days for which queries are pushed down.
func (r *ModelRecord) Unbuilt() source.Spans {
	var days source.Spans
	for _, s := range r.Segments {
		if !s.Built {
			days = append(days, s.Days)
		}
	}
	return source.Union(days...)
}
