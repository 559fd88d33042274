package look

import (
	"regexp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// unusual marks the SQL in which Kylin's faults have been found most often.
var unusual = regexp.MustCompile(`(?i)\b(filter|distinct|case|having|union|over|rollup|cube|grouping|exists|percentile\w*)\b|\(\s*select\b`)

// ToCompare reports whether a shape's turn to be compared has come.
func (p Planner) ToCompare(s workload.Shape) bool {
	c := s.Comparison
	switch {
	case c.Outcome == string(rows.NotCompared) && rows.MayPass(c.Note):
		return p.Task != state.Round
	case c.Outcome == string(rows.NotCompared):
		return p.Now.Sub(c.At) >= plan.Week
	case p.Task == state.Round:
		return (s.HitSample != "" || s.Reason == reason.Accelerated) && (p.Now.Sub(c.At) >= time.Hour || s.LastHit.After(c.At) && c.Note == "")
	}
	return true
}

// Unusual reports whether a shape should be compared ahead of costlier ones.
func Unusual(s workload.Shape) bool { return unusual.MatchString(s.Sample) }

// Unsure says why a model's data may always differ from the source by no fault of Kylin's, or is empty.
func (p Planner) Unsure(m *state.Model) string {
	switch {
	case !m.Own():
		return "the model holds what its owner last loaded"
	case slices.ContainsFunc(state.TablesOf(m.Model), p.Settings.Source.StaleOK.Match):
		return "its table is in stale_ok"
	case p.JDBC(m):
		return "its source cannot be fingerprinted"
	}
	return ""
}

// AwaitsLook reports whether a model's data can be confirmed, and has not been since some time. Comparing has to wait for that.
func (p Planner) AwaitsLook(m *state.Model, since time.Time) bool {
	unconfirmed := func(s state.SegmentRecord) bool {
		return s.Built && (s.Held == nil || s.Doubtful || len(s.Changes) > 0 || s.Confirmed.Before(since))
	}
	return p.Unsure(m) == "" && (!m.Record.HasData() || !m.Record.Watch.Failing.IsZero() || slices.ContainsFunc(m.Record.Segments, unconfirmed))
}

// HoldsNothing reports whether a model was built from a table with no rows. Any index is right about those, so comparing has to wait.
func HoldsNothing(m *state.Model) bool {
	return m.Own() && !slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool {
		return s.Built && (s.Held == nil || s.Held.Fact.Rows > 0)
	})
}
