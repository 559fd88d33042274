package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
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
		fact := GraphOf(*c.Needs[0].Model).Fact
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
func (m *modeller) oversized(g Graph) Cause {
	scan, limit := m.scans[g.Fact], m.Settings.Pushdown.MaxSourceSize
	if scan.bytes > limit {
		return tooLarge(g.Fact, "at least", scan.bytes)
	}
	for _, table := range g.Core {
		count, _ := m.ask(countProbe(table), m.Now.Add(-FindingLife))
		size := float64(count.Rows) * cmp.Or(scan.rowBytes, assumedRowBytes)
		switch {
		case count.TimedOut:
			return Cause{reason.TooLarge, "counting the rows of " + table + " timed out"}
		case count.Failure != "":
			return Cause{reason.ProbeFailed, "counting the rows of " + table + ": " + count.Failure}
		case size > float64(limit):
			return tooLarge(table, "about", int64(min(size, math.MaxInt64/2)))
		}
	}
	return Cause{}
}

func tooLarge(table, roughly string, size int64) Cause {
	return Cause{reason.TooLarge, fmt.Sprintf("%s holds %s %s", table, roughly, human.Size(size))}
}

// notWorthIt keeps a model that was retired for its cost from coming straight back. Demand has to
// reach twice that cost, so that a model near the line does not come and go.
func (f Facts) notWorthIt(b *Batch, graph Graph) (Cause, Ref) {
	var unserved time.Duration
	for _, s := range b.Shapes {
		unserved += s.Unserved
	}
	period := f.Settings.Optimize.UnusedAfter
	for _, r := range f.Gone {
		periods := max(float64(f.Now.Sub(r.GoneAt))/float64(period), 1)
		if r.Gone == reason.CostsMore && r.Graph.sameCore(graph) && !b.Action.Submitted && float64(unserved)/periods < 2*float64(r.Cost) {
			return Cause{r.Gone, fmt.Sprintf("its refreshes took %s in %s", human.Duration(r.Cost), human.Duration(period))}, r.Ref
		}
	}
	return Cause{}, Ref{}
}

// Worth is a model's payback over unused_after, and the mean pushdown duration of its shapes.
type Worth struct {
	workload.Payback
	Before time.Duration
}

// costsMore gives the model the benefit of the doubt: history is lossy, so each read that
// only Kylin's counter shows is valued like a mean pushdown.
func (f Facts) costsMore(m *Model, a Worth) Cause {
	period := f.Settings.Optimize.UnusedAfter
	unvalued := max(a.OtherHits, a.Reads-a.Hits)
	saved := a.Saved + time.Duration(unvalued)*a.Before
	if a.Hits+unvalued == 0 && f.Settings.Optimize.Level >= 2 {
		return Cause{} // it goes as unread, and so comes back as soon as it is asked for
	}
	if a.Hits+unvalued == 0 && slices.ContainsFunc(m.Indexes, func(x Index) bool { return f.Now.Sub(m.Record.Indexes[x.ID].Idle) < period }) {
		return Cause{} // it was unbuilt or offline, and so could not save anything
	}
	returned := slices.ContainsFunc(m.Indexes, func(x Index) bool { return m.Record.Indexes[x.ID].Returned })
	if returned {
		// It was wanted back, so its queries may come only once a year. One quiet period proves nothing.
		period = max(period, returnedGrace)
	}
	if f.Now.Sub(m.Record.FirstSeen) < period || a.RefreshTime <= saved || (unvalued > 0 && a.Before == 0) {
		return Cause{}
	}
	return Cause{reason.CostsMore, fmt.Sprintf("in %s its refreshes took %s and it saved %s",
		human.Duration(f.Settings.Optimize.UnusedAfter), human.Duration(a.RefreshTime), human.Duration(saved))}
}
