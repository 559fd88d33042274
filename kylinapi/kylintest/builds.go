package kylintest

import (
	"encoding/json"
	"slices"
)

// order is who asks for a job, and how.
type order struct {
	by       string
	indexIDs []int64
	priority int
	queue    string
	tag      json.RawMessage
	partial  bool
}

const defaultPriority = 3

// buildable lists the wanted indexes that the order allows. Unknown and locked ids are dropped silently.
func (m *model) buildable(o order, wanted func(*index) bool) []*index {
	return keep(m.indexes, func(ix *index) bool {
		return !ix.locked && wanted(ix) && (len(o.indexIDs) == 0 || slices.Contains(o.indexIDs, ix.id))
	})
}

func anyIndex(*index) bool { return true }

// load builds a new segment. On a full-load model that has one, it rebuilds every index instead.
func (m *model) load(o order, s span) *job {
	if len(m.indexes) == 0 {
		refuse("KE-010024002", "Can't build model %q. Please add indexes first.", m.name)
	}
	if m.partitionColumn == "" && len(m.segments) > 0 {
		return m.refresh(o, m.segments[:1], true)[0]
	}
	m.requireVacant(s)
	return m.submit("INC_BUILD", o, []*segment{m.addSegment(s)}, m.buildable(o, anyIndex))
}

func (m *model) requireVacant(s span) {
	if other := find(m.segments, func(other *segment) bool { return other.overlaps(s) }); other != nil {
		refuse("KE-010022202", "The range overlaps segment %s.", other.name())
	}
}

func (m *model) requireIdle(segments []*segment) {
	for _, s := range segments {
		if m.locked(s) {
			refuse("KE-010022216", "Segment %s is locked by another job.", s.name())
		} else if m.busy(s) {
			refuse("KE-010022217", "Segment %s is %s.", s.name(), m.displayStatus(s))
		}
	}
}

// refresh replaces segments with new ones, which hold only what their jobs build.
func (m *model) refresh(o order, segments []*segment, allIndexes bool) []*job {
	indexesOf := func(s *segment) []*index {
		return m.buildable(o, func(ix *index) bool { return allIndexes || len(o.indexIDs) > 0 || s.holds(ix) })
	}
	m.requireIdle(segments)
	for _, s := range segments {
		switch {
		case len(s.data) == 0 && !allIndexes && len(o.indexIDs) == 0:
			refuse("KE-010032202", "Can't refresh segment %s, as it is empty.", s.name())
		case len(indexesOf(s)) == 0:
			refuse("KE-010032210", "Segment %s has no index to refresh.", s.name())
		}
	}
	return collect(segments, func(old *segment) *job {
		fresh := m.addSegment(old.span)
		fresh.replaces = []*segment{old}
		return m.submit("INDEX_REFRESH", o, []*segment{fresh}, indexesOf(old))
	})
}

// complete builds what the segments lack. It returns nil if that is nothing.
func (m *model) complete(o order, segments []*segment) *job {
	missing := m.buildable(o, func(ix *index) bool { return !allHold(segments, ix) })
	if len(segments) == 0 || len(missing) == 0 {
		return nil
	}
	return m.submit("INDEX_BUILD", o, segments, missing)
}

// completeIdle leaves busy segments out without saying so.
func (m *model) completeIdle(o order) *job {
	return m.complete(o, keep(m.readySegments(), func(s *segment) bool { return !m.busy(s) }))
}

func (m *model) submit(kind string, o order, segments []*segment, indexes []*index) *job {
	j := &job{model: m, segments: segments, indexes: map[*index]bool{}, Job: Job{
		ID: m.project.kylin.newID() + "-" + m.id,
		Build: Build{
			Kind: kind, Model: m.name, Tables: collect(m.tables(), (*table).public), Indexes: len(indexes),
		},
		ModelID:    m.id,
		SegmentIDs: collect(segments, func(s *segment) string { return s.id }),
		IndexIDs:   collect(indexes, func(ix *index) int64 { return ix.id }),
	}}
	for _, ix := range indexes {
		j.indexes[ix] = true
	}
	j.prepare()
	return m.project.enqueue(j, o)
}
