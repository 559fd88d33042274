package kylintest

import (
	"cmp"
	"slices"
	"strings"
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
	// Partial says that rows are missing: the model has a data filter, or lacks segments or data for the range.
	Partial  bool
	Duration time.Duration
	Rows     [][]string
}

// scan is how one need is met: by an index, a snapshot, nothing at all, or else the source.
type scan struct {
	need                     *need
	model                    *model
	index                    *index
	snapshot, empty          bool
	inflated, partial, stale bool
	read                     reading
	derived                  []*table // their columns come from their snapshots, by the join's key in the index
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

// route answers a query at this moment, and leaves no trace.
func (p *Project) route(sql string, force forcing) outcome {
	k, st := p.kylin, p.read(sql)
	if st.err != "" {
		return failure("Syntax error", st.err)
	}
	o := outcome{Answer: Answer{Engine: "CONSTANTS", ReadAt: k.now, Duration: k.costs.IndexHit}}
	scans, missed := p.match(st)
	switch {
	case missed && force == forcedToIndex:
		return failure("Other error", quoteSQL(noRealization+" for OlapContext", sql))
	case missed || force == forcedToPushdown:
		scans = collect(st.needs, func(n *need) scan { return scan{need: n, read: k.readingAt(k.now)} })
		var tables []Table
		for _, n := range st.needs {
			tables = append(tables, collect(n.tables(), func(t *table) Table { return t.Table })...)
			o.scannedRows += n.fact.Rows / prunedTo
			o.scannedBytes += n.fact.Bytes / prunedTo
		}
		o.Engine, o.Duration = "HIVE", k.costs.Pushdown(sql, tables)
		if force == unforced {
			o.errorType = noRealization
		}
		if k.faults.TimeOutQuery != nil && k.faults.TimeOutQuery(sql) {
			o = failure("Other error", "The query exceeds the set time limit of 300s. Current step: Collecting dataset of push-down.")
			o.Duration = 300 * time.Second
			return o
		}
	}
	for _, s := range scans {
		o.include(s)
	}
	o.Rows = st.rows(scans)
	return o
}

// prunedTo makes what a pushdown scans a floor for the table's size: it reads one part in so many.
const prunedTo = 4

func failure(errorType, message string) outcome {
	return outcome{Answer: Answer{Err: message}, errorType: errorType, scannedRows: -1, scannedBytes: -1}
}

func (o *outcome) include(s scan) {
	o.Stale, o.Inflated, o.Partial = o.Stale || s.stale, o.Inflated || s.inflated, o.Partial || s.partial
	if s.index == nil && !s.snapshot {
		return
	}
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

// match meets every need without the source, or none: indexes and pushdown are never mixed.
func (p *Project) match(st *statement) (scans []scan, missed bool) {
	for _, n := range st.needs {
		s, found := p.bestScan(n)
		if !found {
			return nil, true
		}
		s.stale = !s.empty && slices.ContainsFunc(n.tables(), func(t *table) bool { return t.changedSince(s.readOf(t)) })
		scans = append(scans, s)
	}
	return scans, false
}

func (n *need) fitsSnapshot() bool { return len(n.edges) == 0 && n.fact.snapshot != nil }

func (p *Project) bestScan(n *need) (best scan, found bool) {
	if n.fitsSnapshot() {
		return scan{need: n, snapshot: true, read: *n.fact.snapshot}, true
	}
	for _, m := range p.models {
		rooted := n.rootedAt(m.fact)
		if !m.serving() || !m.serves(rooted) {
			continue
		}
		if s, ok := m.scan(rooted); ok && (!found || s.index != nil && cheaper(s.index, best.index)) {
			best, found = s, true
		}
	}
	best.need = n
	return best, found
}

// scan looks for an index that is built in all the segments that the query's dates leave.
// It never asks whether those segments cover the dates.
func (m *model) scan(n *need) (scan, bool) {
	ready, asked := m.readySegments(), n.spanOf(m.partitionColumn)
	segments := keep(ready, func(s *segment) bool { return s.overlaps(asked) })
	s := scan{need: n, model: m}
	if len(segments) == 0 {
		s.empty, s.partial = true, true
		return s, len(ready) > 0
	}
	wanted := m.translate(n)
	built := func(ix *index) bool { return allHold(segments, ix) }
	if s.index = m.cheapest(wanted, built); s.index == nil {
		var keyed layout
		keyed, s.derived = m.byKeys(wanted)
		s.index = m.cheapest(keyed, built)
	}
	if s.index == nil {
		if strings.Contains(m.property("kylin.query.index-match-rules"), "use-vacant-indexes") {
			s.index, s.derived, s.read = m.cheapest(wanted, anyIndex), nil, m.project.kylin.readingAt(m.project.kylin.now)
		}
		s.empty, s.partial = true, true
		return s, s.index != nil
	}
	// Loads change the newest rows, so the last segment decides how fresh the answer is.
	first, last := segments[0], segments[len(segments)-1]
	s.read = last.data[s.index]
	s.partial = m.filter != "" || len(holes(segments)) > 0 ||
		asked.from != allTime.from && asked.from < first.from || asked.to != allTime.to && asked.to > last.to
	s.inflated = slices.ContainsFunc(m.edges, func(e edge) bool {
		return n.follow(e.route) == nil && e.table.at(s.read).repeatedKeys
	})
	return s, true
}

// byKeys replaces the dimensions of joined tables that have a snapshot, whoever made it, with the keys of their joins.
func (m *model) byKeys(l layout) (keyed layout, derived []*table) {
	for _, e := range slices.Backward(m.edges) {
		others := keep(l.dimensions, func(column string) bool { return aliasOf(column) != e.alias })
		if e.table.snapshot != nil && len(others) < len(l.dimensions) {
			l.dimensions, derived = slices.Concat(others, e.foreign), append(derived, e.table)
		}
	}
	return l, derived
}

func (s scan) readOf(t *table) reading {
	if slices.Contains(s.derived, t) {
		return *t.snapshot
	}
	return s.read
}

// fromDimension are the functions that need no measure when their column is a dimension of the index.
var fromDimension = words("MIN MAX COUNT_DISTINCT")

func (m *model) cheapest(wanted layout, usable func(*index) bool) (best *index) {
	idOf := func(column string) int {
		if id, known := m.columnIDs[column]; known {
			return id
		}
		return -1
	}
	columns := collect(wanted.dimensions, idOf)
	either := collect(wanted.measures, func(each measure) [2]int {
		ids := [2]int{-1, -1}
		if i := slices.Index(m.measures, each); i >= 0 {
			ids[0] = firstMeasureID + i
		}
		if fromDimension[each.function] {
			ids[1] = idOf(each.column)
		}
		return ids
	})
	for _, ix := range m.indexes {
		lacks := func(ids [2]int) bool {
			return !slices.Contains(ix.columns, ids[0]) && !slices.Contains(ix.columns, ids[1])
		}
		if ix.detail == wanted.detail && cheaper(ix, best) && containsAll(ix.columns, columns) &&
			!slices.ContainsFunc(either, lacks) && usable(ix) {
			best = ix
		}
	}
	return best
}

// digest folds in all that a result depends on.
func (s scan) digest(sum uint64) uint64 {
	for _, t := range s.need.tables() {
		sum = mix(sum + uint64(t.at(s.readOf(t)).load))
	}
	if s.inflated || s.partial {
		sum = mix(sum)
	}
	return sum
}
