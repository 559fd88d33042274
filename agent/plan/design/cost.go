package design

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// assumedRowBytes sizes a source whose pushdown engine reports no bytes.
const assumedRowBytes = 100

// scan is what queries have read of a table, which is a floor for its size.
type scan struct {
	bytes    int64
	rowBytes float64
}

func scansOf(candidates []Candidate) map[string]scan {
	scans := map[string]scan{}
	for _, c := range candidates {
		if len(c.Needs) > 1 {
			continue // its bytes are those of several tables
		}
		fact := state.GraphOf(*c.Needs[0].Model).Fact
		s := scans[fact]
		s.bytes = max(s.bytes, c.ScannedBytes)
		if c.ScannedRows > 0 {
			s.rowBytes = max(s.rowBytes, float64(c.ScannedBytes)/float64(c.ScannedRows))
		}
		scans[fact] = s
	}
	return scans
}

// oversized scales the bytes that queries read up to the tables' row counts. The fact table is only the
// one that a query names first, so the large one may be any of those that are inner-joined to it.
func (m *modeller) oversized(g state.Graph) state.Cause {
	scan, limit := m.scans[g.Fact], m.Settings.Pushdown.MaxSourceSize
	if scan.bytes > limit {
		return tooLarge(g.Fact, "at least", scan.bytes)
	}
	for _, table := range g.Core {
		count, _ := m.Ask(plan.CountProbe(table), m.Now.Add(-plan.ResultLife))
		size := float64(count.Rows) * cmp.Or(scan.rowBytes, assumedRowBytes)
		switch {
		case count.TimedOut:
			return state.Because(reason.TooLarge, "counting the rows of "+table+" timed out")
		case count.Failure != "":
			return state.Because(reason.ProbeFailed, "counting the rows of "+table+": "+count.Failure)
		case size > float64(limit):
			return tooLarge(table, "about", int64(min(size, math.MaxInt64/2)))
		}
	}
	return state.Cause{}
}

func tooLarge(table, roughly string, size int64) state.Cause {
	return state.Because(reason.TooLarge, fmt.Sprintf("%s holds %s %s", table, roughly, human.Size(size)))
}

// notWorthIt keeps a model that was retired for its cost from coming straight back. Demand has to
// reach twice that cost, so that a model near the line does not come and go.
func (p Planner) notWorthIt(b *Batch, graph state.Graph) (state.Cause, state.Ref) {
	var unserved time.Duration
	for _, s := range b.Shapes {
		unserved += s.Unserved
	}
	period := p.Settings.Optimize.UnusedAfter
	for _, r := range p.Gone {
		periods := max(float64(p.Now.Sub(r.GoneAt))/float64(period), 1)
		if r.Gone == reason.CostsMore && r.Graph.SameCore(graph) && !b.Action.Submitted && float64(unserved)/periods < 2*float64(r.Cost) {
			return state.Because(r.Gone, fmt.Sprintf("its refreshes took %s in %s", human.Duration(r.Cost), human.Duration(period))), r.Ref
		}
	}
	return state.Cause{}, state.Ref{}
}
