package kylintest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Origin says how an index came to be.
type Origin int

// The origins of an index. REST shows an index of an aggregate group as custom.
const (
	Recommended Origin = iota
	Custom
	Base
	AggregateGroup
)

const (
	firstTableIndexID = 20_000_000_000
	entityStep        = 10_000
)

type index struct {
	content
	id       int64
	origin   Origin
	locked   bool
	bytes    int64 // in each segment
	modified time.Time
	usage    int64
	hits     map[int64]int64 // by the start of the day, in epoch seconds
}

// content is a layout in a model's ids: columns, then measures in ascending order.
type content struct {
	columns, shardBy []int
	detail           bool
}

func (c content) key() string { return fmt.Sprint(c.detail, c.columns, c.shardBy) }

// entity is the same for layouts that differ only in order and shardBy.
func (c content) entity() string { return fmt.Sprint(c.detail, sortedSet(c.columns)) }

func (c content) dimensions() []int {
	return keep(c.columns, func(id int) bool { return id < firstMeasureID })
}

func (c content) measures() []int {
	return keep(c.columns, func(id int) bool { return id >= firstMeasureID })
}

// covers reports whether c can answer all that other can.
func (c content) covers(other content) bool {
	return c.detail == other.detail && containsAll(c.columns, other.columns)
}

// includes reports whether c is other with more measures or, for a table index, with more columns anywhere.
func (c content) includes(other content) bool {
	if len(c.columns) <= len(other.columns) || !c.covers(other) || !slices.Equal(c.shardBy, other.shardBy) {
		return false
	}
	shared := keep(c.dimensions(), func(id int) bool { return !c.detail || slices.Contains(other.columns, id) })
	return slices.Equal(shared, other.dimensions())
}

func containsAll(ids, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(id int) bool { return !slices.Contains(ids, id) })
}

func sortedSet(ids []int) []int { return slices.Compact(slices.Sorted(slices.Values(ids))) }

// admit adds a layout's dimensions and measures to the model.
func (m *model) admit(l layout) content {
	c := content{columns: collect(l.dimensions, m.dimensionID), shardBy: collect(l.shardBy, m.dimensionID), detail: l.detail}
	if !l.detail {
		c.columns = append(c.columns, sortedSet(append(collect(l.measures, m.measureID), firstMeasureID))...)
	}
	return c
}

// define returns the index with this content, and whether it had to be added.
func (m *model) define(c content, origin Origin) (*index, bool) {
	if ix := m.layouts[c.key()]; ix != nil {
		return ix, false
	}
	entity, next, rows := c.entity(), &m.nextIndex[1], m.fact.Rows
	if !c.detail {
		next, rows = &m.nextIndex[0], m.groups(collect(c.dimensions(), m.label), rows)
	}
	if m.entities[entity] == 0 {
		m.entities[entity] = *next
		*next += entityStep
	}
	m.entities[entity]++
	ix := &index{content: c, id: m.entities[entity], origin: origin, bytes: 1024 + rows*int64(len(c.columns))*4, modified: m.project.kylin.now}
	m.indexes, m.layouts[c.key()] = append(m.indexes, ix), ix
	return ix, true
}

// add defines an index of a saved model, on the record.
func (m *model) add(by string, c content, origin Origin) (*index, bool) {
	ix, added := m.define(c, origin)
	if added {
		m.modified = m.project.kylin.now
		m.note(Change{By: by, Kind: IndexAdded, Index: m.publicIndex(ix), Covered: m.covered(c, m.readySegments())})
	}
	return ix, added
}

// covered reports whether some index can answer for c in all these segments.
func (m *model) covered(c content, segments []*segment) bool {
	return slices.ContainsFunc(m.indexes, func(ix *index) bool { return !ix.locked && ix.covers(c) && allHold(segments, ix) })
}

func (m *model) baseContent(detail bool) content {
	if detail {
		return content{columns: m.flatColumns(), detail: true}
	}
	return content{columns: append(m.dimensionIDs(), collect(m.measures, m.measureID)...)}
}

func (m *model) baseIndex(detail bool) *index {
	return find(m.indexes, func(ix *index) bool { return ix.origin == Base && ix.detail == detail && !ix.locked })
}

// replaceBaseIndex follows a gain of dimensions or measures. It returns the new index, if any.
func (m *model) replaceBaseIndex(by string, detail bool) *index {
	old, wanted := m.baseIndex(detail), m.baseContent(detail)
	if old == nil || old.covers(wanted) {
		return nil
	}
	ix, _ := m.add(by, wanted, Base)
	ix.origin = Base
	m.supersede(old)
	return ix
}

// supersede locks a built index, and removes an unbuilt one.
func (m *model) supersede(ix *index) {
	if len(m.holders(ix)) == 0 {
		m.drop("", []*index{ix})
		return
	}
	ix.locked = true
	delete(m.layouts, ix.key())
}

// drop removes indexes from the model and all its segments. Nothing is protected.
func (m *model) drop(by string, dropped []*index) {
	m.indexes = keep(m.indexes, func(ix *index) bool { return !slices.Contains(dropped, ix) })
	for _, ix := range dropped {
		m.signature += uint64(len(m.holders(ix)))
		m.note(Change{By: by, Kind: IndexDropped, Index: m.publicIndex(ix), Covered: m.covered(ix.content, m.holders(ix))})
		if !ix.locked {
			delete(m.layouts, ix.key())
		}
		if !slices.ContainsFunc(m.indexes, func(other *index) bool { return other.entityID() == ix.entityID() }) {
			delete(m.entities, ix.entity())
		}
		if ix.origin == AggregateGroup && by != "" {
			m.rule.blackList = append(m.rule.blackList, ix.key())
		}
		for _, s := range m.segments {
			delete(s.data, ix)
		}
		for _, j := range m.unfinishedJobs() {
			delete(j.indexes, ix)
		}
	}
}

func (m *model) index(id int64) *index {
	ix := find(m.indexes, func(ix *index) bool { return ix.id == id })
	if ix == nil {
		refuse("KE-010043213", "Can't find index %d in model %q.", id, m.name)
	}
	return ix
}

func (m *model) holders(ix *index) []*segment {
	return keep(m.segments, func(s *segment) bool { return s.holds(ix) })
}

// indexStatus looks at the given segments only.
func (m *model) indexStatus(ix *index, segments []*segment) string {
	switch {
	case ix.locked:
		return "LOCKED"
	case slices.ContainsFunc(segments, func(s *segment) bool { return s.holds(ix) }):
		return "ONLINE"
	case slices.ContainsFunc(m.project.unfinished, func(j *job) bool { return j.indexes[ix] }):
		return "BUILDING"
	}
	return "NO_BUILD"
}

func (ix *index) size(segments []*segment) (bytes int64) {
	for _, s := range segments {
		if s.holds(ix) {
			bytes += ix.bytes
		}
	}
	return bytes
}

func (ix *index) source() string {
	kind := "_AGG_INDEX"
	if ix.detail {
		kind = "_TABLE_INDEX"
	}
	return [...]string{Recommended: "RECOMMENDED", Custom: "CUSTOM", Base: "BASE", AggregateGroup: "CUSTOM"}[ix.origin] + kind
}

func (ix *index) countHits(at time.Time, n int64) {
	if ix.hits == nil {
		ix.hits = map[int64]int64{}
	}
	ix.usage += n
	ix.hits[at.Truncate(day).Unix()] += n
}

func (ix *index) hitsSince(start time.Time) (sum int64) {
	for day, n := range ix.hits {
		if day >= start.Unix() {
			sum += n
		}
	}
	return sum
}

func cheaper(a, b *index) bool {
	return b == nil || cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.id, b.id)) < 0
}
