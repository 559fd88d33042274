package design

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Fact returns the table that a shape's queries scanned, or "" if they read several models' tables.
func (c Candidate) Fact() string {
	if len(c.Needs) > 1 {
		return ""
	}
	return state.GraphOf(*c.Needs[0].Model).Fact
}

// scansOf returns the most that queries have read of each table, which is a floor for its size.
func scansOf(candidates []Candidate) map[string]int64 {
	scans := map[string]int64{}
	for _, c := range candidates {
		scans[c.Fact()] = max(scans[c.Fact()], c.ScannedBytes)
	}
	return scans
}

// refuseSource says why a new model's tables cannot be followed. partitioned is false for a full load.
func (m *modeller) refuseSource(model kylinapi.Model) (cause state.Cause, partitioned bool) {
	tables := state.TablesOf(model)
	for _, table := range tables {
		if s := m.Describe(table, m.Started); s.Failure != "" {
			return state.Because(reason.ProbeFailed, "listing the partitions of "+table+": "+s.Failure), false
		}
	}
	if len(m.Probes) > 0 && slices.ContainsFunc(m.Probes, func(p plan.Probe) bool { return p.SQL == "" && slices.Contains(tables, p.Table) }) {
		return state.Cause{}, false // what to count depends on the descriptions
	}
	by, obstacle := m.Partition(tables[0], model.StorageType)
	whole := tables
	if by.Exists() {
		whole = tables[1:]
	}
	if cause := cmp.Or(m.LiveAmong(whole), m.NeedsWatch(whole)); cause.Exists() {
		return cause, false
	}
	cause = m.oversized(tables[0], whole)
	if cause.Reason == reason.TooLarge && obstacle.Exists() {
		cause = state.Because(obstacle.Reason, obstacle.Detail+", and "+cause.Detail)
	}
	return cause, by.Exists()
}

// oversized scales the bytes that queries read up to what one job would read: the tables that are read whole, and
// one partition of any other.
func (m *modeller) oversized(fact string, whole []string) state.Cause {
	limit, size := m.Settings.Pushdown.MaxSourceSize, int64(0)
	if !slices.Contains(whole, fact) {
		size = m.Bytes(fact, m.Sources[fact].RowsEach)
	} else if m.scans[fact] > limit {
		return tooLarge(fact, "at least", m.scans[fact])
	}
	largest, most := "one partition of "+fact, size
	for _, table := range whole {
		rows := m.Sources[table].RowsEach * m.Sources[table].Partitions
		if rows == 0 {
			count, _ := m.Ask(plan.CountProbe(table), m.Now.Add(-plan.ResultLife))
			if count.Failure != "" {
				return state.Because(reason.ProbeFailed, "counting the rows of "+table+": "+count.Failure)
			}
			rows = count.Rows
		}
		size += m.Bytes(fact, rows)
		if m.Bytes(fact, rows) > most {
			largest, most = table, m.Bytes(fact, rows)
		}
	}
	if size > limit {
		return tooLarge(largest, "about", most)
	}
	return state.Cause{}
}

// openEnded refuses a shape that no index could answer on a live table, whose latest days stay unbuilt.
func (p Planner) openEnded(s workload.Shape, fact string) state.Cause {
	if !p.Live(fact) {
		return state.Cause{}
	}
	column := p.Sources[fact].Partition.Column
	if _, to := sqlshape.Bounds(s.Sample, p.Kylin.DefaultDatabase, fact, column); to.IsZero() {
		return state.Because(reason.LiveTable, fmt.Sprintf("%s is loaded all day, and the query sets no last date for %s", fact, column))
	}
	return state.Cause{}
}

// Reach is the first day that a shape asks for, on a model's fact table.
func (p Planner) Reach(s workload.Shape, m *state.Model) source.Day {
	fact := m.Record.Graph.Fact
	from, _ := sqlshape.Bounds(s.Sample, p.Kylin.DefaultDatabase, fact, p.Sources[fact].Partition.Column)
	return source.DayOf(from)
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
