package kylintest

import (
	"cmp"
	"slices"
	"time"
)

type segment struct {
	span
	wall               span // the same range in wall times
	id                 string
	created, lastBuilt time.Time
	ready              bool
	inconsistent       bool       // its indexes read the source at different times
	stripped           bool       // it has had indexes deleted, which leaves its flat table
	replaces           []*segment // one for a refresh, more for a merge
	data               map[*index]reading
	flat               reading // the flat table that the last read of the source saved
	flatWidth          int
	sourceRows         int64
	sourceBytes        int64
}

func (m *model) addSegment(s span) *segment {
	k := m.project.kylin
	added := &segment{span: s, wall: m.wall(s), id: k.newID(), created: k.now, data: map[*index]reading{}}
	m.segments = append(m.segments, added)
	slices.SortStableFunc(m.segments, func(a, b *segment) int { return cmp.Compare(a.from, b.from) })
	return added
}

func (m *model) removeSegment(s *segment) {
	m.segments = keep(m.segments, func(other *segment) bool { return other != s })
	if s.ready {
		m.signature++
	}
}

func (s *segment) name() string {
	if s.span == allTime {
		return "FULL_BUILD"
	}
	const format = "20060102150405"
	return time.UnixMilli(s.from).UTC().Format(format) + "_" + time.UnixMilli(s.to).UTC().Format(format)
}

func (s *segment) holds(ix *index) bool {
	_, held := s.data[ix]
	return held
}

func allHold(segments []*segment, ix *index) bool {
	return len(segments) > 0 && !slices.ContainsFunc(segments, func(s *segment) bool { return !s.holds(ix) })
}

func (m *model) readySegments() []*segment {
	return keep(m.segments, func(s *segment) bool { return s.ready })
}

func (m *model) inconsistentSegments() int {
	return len(keep(m.segments, func(s *segment) bool { return s.inconsistent }))
}

func holes(segments []*segment) (gaps []span) {
	segments = keep(segments, func(s *segment) bool { return s.replaces == nil })
	for i := 1; i < len(segments); i++ {
		if segments[i-1].to < segments[i].from {
			gaps = append(gaps, span{segments[i-1].to, segments[i].from})
		}
	}
	return gaps
}

func (s *segment) status() string {
	switch {
	case !s.ready:
		return "NEW"
	case s.inconsistent:
		return "WARNING"
	}
	return "READY"
}

func (m *model) displayStatus(s *segment) string {
	switch {
	case len(s.replaces) > 1:
		return "MERGING"
	case s.replaces != nil:
		return "REFRESHING"
	case m.locked(s):
		return "LOCKED"
	case m.busy(s):
		return "LOADING"
	case s.inconsistent:
		return "WARNING"
	}
	return "ONLINE"
}

// locked reports whether a refresh or a merge is to replace the segment.
func (m *model) locked(s *segment) bool {
	return slices.ContainsFunc(m.segments, func(other *segment) bool { return slices.Contains(other.replaces, s) })
}

// busy reports whether an unfinished job, even a failed or paused one, holds the segment's range.
func (m *model) busy(s *segment) bool {
	return slices.ContainsFunc(m.unfinishedJobs(), func(j *job) bool {
		return slices.ContainsFunc(j.segments, func(held *segment) bool { return held.overlaps(s.span) })
	})
}

func (m *model) savesFlatTables() bool {
	return m.property("kylin.engine.persist-flattable-enabled") != "false"
}

// dataFor says what a new index in the segment would be built from: an index that covers it, else the flat table.
// It returns false if the source has to be read.
func (m *model) dataFor(s *segment, ix *index, width int) (data reading, found bool) {
	flat := s.flatWidth == width && (len(s.data) > 0 || s.stripped) && m.savesFlatTables()
	if flat && !s.inconsistent {
		return s.flat, true
	}
	for parent, read := range s.data {
		if parent.covers(ix.content) && (!found || read.load < data.load || read.load == data.load && read.at.Before(data.at)) {
			data, found = read, true
		}
	}
	if !found && flat {
		return s.flat, true
	}
	return data, found
}

// fill builds indexes into a segment. Those that are not derived from its own data get the source at the given reading.
func (m *model) fill(s *segment, indexes []*index, derived map[*index]reading, source reading, end time.Time) {
	held, readSource := len(s.data), false
	for _, ix := range indexes {
		data, found := derived[ix]
		if !found {
			data, readSource = source, true
		}
		s.data[ix] = data
	}
	if readSource {
		// Kylin warns only when it finds a flat table that it cannot use.
		s.inconsistent = held > 0 && m.savesFlatTables()
		m.noteRead(s, source)
	}
	s.ready, s.lastBuilt = true, end
}

func (m *model) noteRead(s *segment, source reading) {
	if s.flat, s.flatWidth, s.sourceRows = source, 0, 0; m.savesFlatTables() {
		s.flatWidth = len(m.flatColumns())
	}
	for _, p := range m.loaded(s.wall, m.fact.partitions()) {
		s.sourceRows += m.fact.rowsUpTo(p.at(source.load), anyKey)
	}
	s.sourceBytes = int64(float64(s.sourceRows) * m.fact.rowBytes)
}

// snapshotLookups freezes the model's joined tables for everyone, unless its settings say not to.
func (m *model) snapshotLookups(source reading) {
	if m.property("kylin.snapshot.manual-management-enabled") == "true" {
		return
	}
	for _, e := range m.edges {
		e.table.snapshot, e.table.snapshotBy = &source, m.name
	}
}

// joinedSnapshot is the oldest snapshot that a build would join in place of the source table.
func (m *model) joinedSnapshot() (oldest *reading) {
	if m.property("kylin.snapshot.manual-management-enabled") != "true" ||
		m.property("kylin.engine.persist-flat-use-snapshot-enabled") == "false" {
		return nil
	}
	for _, e := range m.edges {
		if s := e.table.snapshot; s != nil && (oldest == nil || s.at.Before(oldest.at)) {
			oldest = s
		}
	}
	return oldest
}
