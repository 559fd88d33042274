package report

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	dates "github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Following is how closely one of the agent's models follows its source.
type Following struct {
	Looked    time.Time       `json:"looked,omitzero"` // the last look that worked
	LookEvery summary.Seconds `json:"look_interval_seconds,omitzero"`
	Seldom    bool            `json:"looked_at_seldom,omitzero"` // less often than watch_every, because of its cost
	Unbuilt   Dates           `json:"unbuilt,omitzero"`
	Segments  []Segment       `json:"-"`
}

// Dates are ranges of days, in words.
type Dates []string

func datesOf(spans dates.Spans) (d Dates) {
	for _, days := range spans {
		d = append(d, days.String())
	}
	return d
}

func (d Dates) String() string {
	const most = 4
	if len(d) > most {
		return human.Count(len(d)-most, "older range") + ", " + d[len(d)-most:].String()
	}
	return strings.Join(d, ", ")
}

// SegmentState says whether a segment answers, or why it does not.
type SegmentState string

// The states of a segment.
const (
	Built     SegmentState = "built"
	Withdrawn SegmentState = "withdrawn" // its source changed, and it waits to be built again
	Unbuilt   SegmentState = "unbuilt"
	Live      SegmentState = "live" // its dates are still being loaded
)

// SegmentStates lists them.
func SegmentStates() []SegmentState { return []SegmentState{Built, Withdrawn, Unbuilt, Live} }

// Segment is a range of a model's dates.
type Segment struct {
	Dates     string       `json:"dates"`
	State     SegmentState `json:"state"`
	Confirmed time.Time    `json:"confirmed,omitzero"` // in a person's model, when it was loaded

	days dates.Span
}

func watched(r *state.ModelRecord) bool { return r.Own && r.Gone == "" && r.Watch.Exists() }

func (s source) following(r *state.ModelRecord) (f Following) {
	if every, ok := s.intervals[r.ID]; ok {
		f.Looked, f.LookEvery, f.Seldom = r.Watch.Fact.Looked, summary.SecondsOf(every), every > s.settings.Source.WatchEvery
	}
	if r.Partition != "" {
		f.Unbuilt = datesOf(r.Unbuilt())
	}
	for _, record := range r.Segments {
		segment := Segment{Dates: record.Days.String(), State: s.stateOf(r, record), days: record.Days}
		if record.Built {
			segment.Confirmed = record.Confirmed
		}
		f.Segments = append(f.Segments, segment)
	}
	return f
}

func (s source) stateOf(r *state.ModelRecord, segment state.SegmentRecord) SegmentState {
	table := s.sources[r.Graph.Fact]
	live := r.Own && table.Live(s.now) && !s.settings.Source.StaleOK.Match(r.Graph.Fact)
	switch {
	case segment.Built:
		return Built
	case live && segment.Days.To > min(dates.DayOf(s.now), max(table.Today.Day, dates.DayOf(s.now)-1)):
		return Live
	case segment.Used:
		return Withdrawn
	}
	return Unbuilt
}

// Count counts the segments in a state.
func (f Following) Count(wanted SegmentState) int {
	return len(slices.DeleteFunc(slices.Clone(f.Segments), func(s Segment) bool { return s.State != wanted }))
}

// Notes says what is unusual about a model.
func (m Model) Notes() string {
	var unbuilt, seldom string
	if len(m.Unbuilt) > 0 {
		unbuilt = "not built: " + m.Unbuilt.String()
	}
	if m.Seldom {
		seldom = "its source is costly to look at, so a look comes only every " + duration(m.LookEvery)
	}
	return joined("; ", explained(m.Cause), unbuilt, seldom)
}
