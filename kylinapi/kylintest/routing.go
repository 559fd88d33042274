package kylintest

import (
	"cmp"
	"slices"
	"time"
)

// Answer is how a query was answered.
type Answer struct {
	QueryID string
	// Err is Kylin's message if the query failed.
	Err string
	// Engine is NATIVE, HIVE for a pushdown, CONSTANTS if nothing was read, or empty on failure.
	Engine string
	// Model and Index name the first index that answered, and Snapshot the first table whose snapshot did.
	Model    string
	Index    int64
	Snapshot string
	// ReadAt is when the oldest data in the answer was read from the source.
	ReadAt time.Time
	// Stale says that a table of the query has been loaded since.
	Stale bool
	// Inflated says that a left join which the query leaves out has multiplied rows.
	Inflated bool
	// Partial says that rows are missing: the model has a data filter or an inner join that the query leaves out,
	// or lacks segments or data for the range.
	Partial  bool
	Duration time.Duration
	Rows     [][]string
	// Wrong says that the rows are not those that pushdown would give now, and WrongSince for how long they have not been.
	// Unlike Stale, it ignores changes to partitions, columns and joined rows that the query does not read.
	Wrong      bool
	WrongSince time.Time
	// Differences has the causes that lie in the source.
	Differences []Difference
}

// scan is how one need is met: by an index, a snapshot, nothing at all, or else the source.
type scan struct {
	need, rooted             *need // as written, and from the model's fact table
	model                    *model
	index                    *index
	snapshot, empty          bool
	inflated, partial, stale bool
	read                     reading
	derived                  []*table   // their columns come from their snapshots, by the join's key in the index
	segments                 []*segment // those that are read
	tally                    tally
}

type forcing int

const (
	unforced forcing = iota
	forcedToIndex
	forcedToPushdown
)

// outcome is an answer, with what history and REST tell of it besides.
type outcome struct {
	Answer
	realizations []scan
	errorType    string
	scannedRows  int64
	scannedBytes int64
}

const noRealization = "No realization found"

// asking is how a query is sent.
type asking struct {
	force forcing
	rest  bool
	// uncached passes the result cache by, and traceless leaves nothing in it.
	uncached, traceless bool
}

// route answers a query at this moment, and leaves no trace in history.
func (p *Project) route(sql string, how asking) outcome {
	k, st := p.kylin, p.read(sql)
	if st.err != "" {
		return failure("Syntax error", st.err)
	}
	var scans []scan
	missed := st.branches != nil || how.force == forcedToPushdown
	if !missed {
		scans, missed = p.match(st)
	}
	switch {
	case missed && how.force == forcedToIndex:
		return failure("Other error", quoteSQL(noRealization+" for OlapContext", sql))
	case missed:
		if !how.traceless {
			st.listFiles()
		}
		o := p.pushDown(st, sql, how.rest)
		if how.force == unforced && o.Err == "" {
			o.errorType = noRealization
		}
		return o
	}
	o := outcome{Answer: Answer{Engine: "CONSTANTS", ReadAt: k.now, Duration: k.costs.IndexHit}}
	for i := range scans {
		o.judge(&scans[i])
		o.include(scans[i])
	}
	today := k.today()
	if st.clock && !how.uncached && o.Engine == "NATIVE" {
		if today = p.cachedDay(sql, scans, !how.traceless); !today.Equal(k.today()) {
			o.wrongFrom(k.midnightAfter(today))
		}
	}
	if o.Rows = st.rows(scans, today); o.Model != "" {
		p.misanswer(&o, st, sql)
	}
	return o
}

func (st *statement) listFiles() {
	for _, n := range st.needs {
		for _, t := range n.tables() {
			t.list()
		}
	}
}

func failure(errorType, message string) outcome {
	return outcome{Answer: Answer{Err: message}, errorType: errorType, scannedRows: -1, scannedBytes: -1}
}

func (o *outcome) include(s scan) {
	o.Stale, o.Inflated, o.Partial = o.Stale || s.stale, o.Inflated || s.inflated, o.Partial || s.partial
	if s.index == nil && !s.snapshot {
		return
	}
	s.segments, s.tally = nil, tally{} // history keeps the scan
	o.Engine, o.realizations = "NATIVE", append(o.realizations, s)
	if s.read.at.Before(o.ReadAt) {
		o.ReadAt = s.read.at
	}
	if s.snapshot {
		o.Snapshot = cmp.Or(o.Snapshot, s.need.fact.Name)
	} else if o.Model == "" {
		o.Model, o.Index = s.model.name, s.index.id
	}
	for _, t := range s.derived {
		o.include(scan{need: &need{graph: graph{fact: t}}, snapshot: true, read: *t.snapshot})
	}
}

// judge works out what a scan reads, and how that differs from the source.
func (o *outcome) judge(s *scan) {
	parts := s.rooted.partitions()
	a := s.rooted.intake(s.rooted.columns).audit(parts)
	if s.snapshot {
		a.compare(Difference{}, parts, s.read.load, nil)
	} else {
		for _, each := range s.model.deciding(s.segments) {
			a.segment(s.model, each, each.data[s.index], parts, s.derived)
		}
		a.miss(Difference{Model: s.model.name}, s.model.uncovered(s.segments, parts))
	}
	for _, d := range a.differences {
		o.wrongFrom(d.Since)
	}
	if s.rooted != s.need && a.differences == nil { // pushdown counts from the first table in FROM
		a = s.need.intake(s.need.columns).audit(s.need.partitions())
	}
	if s.inflated || s.partial {
		o.wrongFrom(cmp.Or(s.read.at, o.ReadAt))
		a.content++
	}
	s.partial = s.partial || slices.ContainsFunc(a.differences, func(d Difference) bool { return d.Missing })
	s.tally, o.Differences = a.tally, append(o.Differences, a.differences...)
}

func (o *outcome) wrongFrom(since time.Time) {
	if !o.Wrong || since.Before(o.WrongSince) {
		o.Wrong, o.WrongSince = true, since
	}
}
