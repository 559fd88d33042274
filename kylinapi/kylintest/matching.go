package kylintest

import (
	"cmp"
	"slices"
	"strings"
)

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
		return scan{need: n, rooted: n, snapshot: true, read: *n.fact.snapshot}, true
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
	best.rooted, best.need = cmp.Or(best.need, n), n
	return best, found
}

// scan looks for an index that is built in all the segments that the query's dates leave.
// It never asks whether those segments cover the dates.
func (m *model) scan(n *need) (scan, bool) {
	segments, read, asked := m.prune(n)
	s := scan{need: n, model: m}
	if len(segments) == 0 {
		s.empty, s.partial = true, !m.followsSource()
		return s, len(m.readySegments()) > 0
	}
	if m.property("kylin.query.heterogeneous-segment-enabled") == "false" {
		segments = segments[len(segments)-1:]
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
	s.segments = keep(read, func(each *segment) bool { return each.holds(s.index) })
	s.read = segments[len(segments)-1].data[s.index]
	for _, each := range m.deciding(s.segments) {
		if data := each.data[s.index]; data.at.Before(s.read.at) || data.load < s.read.load {
			s.read = data
		}
	}
	s.partial = m.filter != "" || !m.within(&n.graph, true) || !m.followsSource() && fallShort(segments, asked)
	s.inflated = slices.ContainsFunc(m.edges, func(e edge) bool {
		return n.follow(e.route) == nil && slices.ContainsFunc(m.deciding(s.segments), func(each *segment) bool {
			return each.inflatedBy(e, each.data[s.index])
		})
	})
	return s, true
}

// fallShort reports whether segments have a hole, or miss a bound that was asked for.
func fallShort(segments []*segment, asked []span) bool {
	if len(asked) == 0 {
		return false
	}
	from, to := asked[0].from, asked[len(asked)-1].to
	return len(holes(segments)) > 0 ||
		from != always.from && from < segments[0].wall.from || to != always.to && to > segments[len(segments)-1].wall.to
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
	if t != s.rooted.fact {
		return reading{load: s.read.joinedLoad()}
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
		if fromDimension[each.function] && !each.sketch {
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
