package kylintest

import (
	"slices"
	"time"
)

// Difference is a way in which a model's rows are not those of the source.
type Difference struct {
	Model string
	// SegmentID and Range are empty if no segment is read for the partition.
	SegmentID string
	Range
	// Table is the one whose rows differ. Partition is set if that is a partitioned fact table.
	Table, Partition string
	// Missing says that the rows are in no segment that is read, or were lost in a merge.
	Missing bool
	// Since is the change to the source from which on the rows have differed.
	// For a left join on repeated keys, which inflates queries that leave it out, it is when they were read.
	Since time.Time
}

// Differences lists every way in which a model that is online would answer with rows that the source does not hold now.
// A segment with no index has none, since it sends queries to pushdown. Faults of a single query are left to [Answer].
func (p *Project) Differences() (all []Difference) {
	defer p.kylin.enter().Unlock()
	for _, m := range p.models {
		ready, parts := m.readySegments(), m.fact.partitions()
		if !m.serving() || len(ready) == 0 {
			continue
		}
		a := &audit{intake: m.intakeOf(nil), now: p.kylin.loads, tally: tally{joined: map[string]uint64{}}}
		a.miss(Difference{Model: m.name}, m.uncovered(ready, parts))
		for _, s := range m.deciding(ready) {
			for _, read := range m.readings(s) {
				a.intake = m.intakeOf(keep(m.indexes, func(ix *index) bool { return s.holds(ix) && s.data[ix] == read }))
				a.segment(m, s, read, parts, nil)
				for _, e := range keep(m.edges, func(e edge) bool { return e.left && s.inflatedBy(e, read) }) {
					a.differences = append(a.differences, Difference{Model: m.name, SegmentID: s.id, Range: s.bounds(), Table: e.table.Name, Since: read.at})
				}
			}
		}
		all = append(all, a.differences...)
	}
	return all
}

// inflatedBy reports whether a join's keys repeated when the segment's rows were read.
func (s *segment) inflatedBy(e edge, read reading) bool {
	return s.sourceRows > 0 && slices.ContainsFunc(read.pieces(s.wall), func(each piece) bool {
		return e.table.at(reading{load: each.joinedLoad()}).repeatedKeys
	})
}

// readings lists the different readings behind a segment's indexes.
func (m *model) readings(s *segment) (readings []reading) {
	for _, ix := range m.indexes {
		if read, held := s.data[ix]; held && !slices.Contains(readings, read) {
			readings = append(readings, read)
		}
	}
	return readings
}

// deciding leaves only the last segment where segments do not follow the source's partitions: loads change the newest rows.
func (m *model) deciding(segments []*segment) []*segment {
	if m.followsSource() || len(segments) == 0 {
		return segments
	}
	return segments[len(segments)-1:]
}

// intakeOf is what some indexes hold. A left join counts only if they use its table.
func (m *model) intakeOf(indexes []*index) intake {
	var columns []string
	for _, ix := range indexes {
		columns = append(columns, collect(ix.dimensions(), m.label)...)
		for _, id := range ix.measures() {
			columns = append(columns, m.measures[id-firstMeasureID].inputs()...)
		}
	}
	g := graph{fact: m.fact}
	for _, e := range slices.Backward(m.edges) {
		if !e.left || slices.ContainsFunc(columns, func(column string) bool { return aliasOf(column) == e.alias }) {
			g.edges, columns = slices.Insert(g.edges, 0, e), append(columns, e.foreign...)
		}
	}
	return g.intake(columns)
}
