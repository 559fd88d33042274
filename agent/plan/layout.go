package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// assumedRowBytes sizes a source whose pushdown engine reports no bytes.
const assumedRowBytes = 100

// ExcludedTable finds a table that the settings keep the agent away from.
func (p *Planner) ExcludedTable(tables []string) state.Cause {
	if i := slices.IndexFunc(tables, p.Settings.Pushdown.ExcludeTables.Match); i >= 0 {
		return state.Because(reason.ExcludedTable, tables[i])
	}
	return state.Cause{}
}

// Describe returns what is known of a table, and asks for its description unless there is one from since that time.
func (p *Planner) Describe(table string, since time.Time) state.Source {
	s := p.Sources[table]
	if s.Described.IsZero() || s.Described.Before(since) {
		p.need(Probe{Table: table})
	}
	return s
}

// Bytes estimates what reading some rows of a table takes.
func (p *Planner) Bytes(table string, rows int64) int64 {
	return int64(min(float64(rows)*cmp.Or(p.Sources[table].RowBytes, assumedRowBytes), math.MaxInt64/1024))
}

// Large reports whether a partitioned table is more than one job may read.
func (p *Planner) Large(table string) bool {
	s := p.Sources[table]
	return p.Bytes(table, s.RowsEach*s.Partitions) > p.Settings.Pushdown.MaxSourceSize
}

// Live reports whether a table is loaded all day. While nothing looks at it between runs, the queries have to tell.
func (p *Planner) Live(table string) bool {
	s := p.Sources[table]
	return !p.Settings.Source.StaleOK.Match(table) && (s.Live(p.Now) || s.Partition.Exists() && p.askedUnwatched(table))
}

func (p *Planner) askedToday(table string) bool {
	return p.Now.Sub(p.Sources[table].Use.Today) < Week && !p.Settings.Source.StaleOK.Match(table)
}

func (p *Planner) askedUnwatched(table string) bool {
	return !p.Times[state.Unwatched].IsZero() && p.askedToday(table)
}

// NeedsWatch finds a table that is read as a whole, and that may be loaded all day with nobody noticing.
func (p *Planner) NeedsWatch(tables []string) state.Cause {
	if i := slices.IndexFunc(tables, p.askedUnwatched); i >= 0 {
		return state.Because(reason.NeedsWatch, tables[i]+" is asked about the current day, and nothing looks at it between runs")
	}
	return state.Cause{}
}

// Partition returns the column by which a model on a fact table should be loaded. If that is the zero
// partition, the cause says what keeps a partitioned table from having one.
func (p *Planner) Partition(fact string, storageType int) (source.Partition, state.Cause) {
	s := p.Sources[fact]
	if !s.Partition.Exists() {
		return source.Partition{}, state.Cause{}
	}
	if cause := p.unsafeSegments(fact, s.Partition, storageType, p.Unpruned(fact)); cause.Exists() {
		return source.Partition{}, cause
	}
	return s.Partition, state.Cause{}
}

// Unpruned reports whether a partitioned model on the table should make every query use all of its segments. That keeps a
// time of day from losing rows of a DATE column, but one unbuilt segment then sends every query to pushdown.
func (p *Planner) Unpruned(fact string) bool {
	return p.Sources[fact].Partition.Type == source.Date && !p.Live(fact) && !p.Large(fact)
}

// unsafeSegments says why a partitioned model on the table could give other rows than pushdown does.
func (p *Planner) unsafeSegments(fact string, by source.Partition, storageType int, unpruned bool) state.Cause {
	s := p.Sources[fact]
	for spelling := range s.Use.Spellings[by.Column] {
		if !by.Takes(spelling) && (!unpruned || by.Type != source.Date) {
			return state.Because(reason.TimeOfDayFilter, fmt.Sprintf("a query compares %s.%s with a value that is not written as %s", fact, by.Column, by.Format))
		}
	}
	if s.Junk {
		return state.Because(reason.JunkPartition, fmt.Sprintf("%s has rows whose %s is NULL, is no date, or is outside the years 1970 to 9998", fact, by.Column))
	}
	for _, setting := range [][2]string{{state.HeterogeneousKey, "false"}, {state.DimensionRangeKey, "true"}, {state.StorageTypeKey, "3"}, {state.StorageTypeKey, "4"}} {
		if p.Kylin.Settings[setting[0]] == setting[1] {
			return state.Because(reason.UnsafeSetting, fmt.Sprintf("with %s=%s, an unbuilt segment may be skipped", setting[0], setting[1]))
		}
	}
	if storageType >= 3 {
		return state.Because(reason.UnsafeSetting, "with version 3 storage, an unbuilt segment may be skipped")
	}
	if p.Kylin.ZoneName == "" {
		return state.Because(reason.UnsafeSetting, "Kylin does not tell its time zone")
	}
	return state.Cause{}
}

// WronglyJoined finds a model that would answer queries that leave its inner join out, less their unmatched rows.
func (p *Planner) WronglyJoined(g state.Graph) state.Cause {
	if len(g.Inner) > 0 && p.Kylin.Settings[state.PartialJoinKey] == "true" {
		return state.Because(reason.UnsafeSetting, "with "+state.PartialJoinKey+"=true, a model with an inner join answers queries that leave the join out")
	}
	return state.Cause{}
}

// LiveAmong finds a live table among those that are read as a whole.
func (p *Planner) LiveAmong(tables []string) state.Cause {
	if i := slices.IndexFunc(tables, func(table string) bool { return p.Live(table) && p.Sources[table].Live(p.Now) }); i >= 0 {
		return state.Because(reason.LiveTable, tables[i]+" is loaded all day")
	}
	return state.Cause{}
}

// Unfit says why no build would make one of the agent's models right.
func (p *Planner) Unfit(m *state.Model) state.Cause {
	if !m.Own() {
		return state.Cause{}
	}
	r, tables := m.Record, state.TablesOf(m.Model)
	cause := cmp.Or(p.ExcludedTable(tables), p.WronglyJoined(r.Graph), p.StaleSnapshot(r.Derives))
	if r.Watch.Failure.Reason == reason.SourceMissing {
		cause = cmp.Or(cause, r.Watch.Failure)
	}
	if !m.Partitioned() {
		return cmp.Or(cause, p.LiveAmong(tables))
	}
	if by := cmp.Or(r.Watch.Fact.Partition, p.Sources[r.Graph.Fact].Partition); by.Exists() {
		// The override comes before the first job.
		cause = cmp.Or(cause, p.unsafeSegments(r.Graph.Fact, by, m.StorageType, (r.Unpruned || !r.HasData()) && p.Unpruned(r.Graph.Fact)))
	}
	return cmp.Or(cause, p.LiveAmong(tables[1:]))
}
