package kylintest

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// piece is a range of wall times that was read at one moment.
type piece struct {
	reading
	wall span
	lost bool
}

// pieces takes apart what a merge put together.
func (r reading) pieces(wall span) []piece {
	if r.merged != nil {
		return *r.merged
	}
	return []piece{{reading: r, wall: wall}}
}

func (r reading) joinedLoad() int { return r.load - r.joinedLag }

func (m *model) merge(o order, parts []*segment) *job {
	slices.SortFunc(parts, func(a, b *segment) int { return cmp.Compare(a.from, b.from) })
	if parts = slices.Compact(parts); len(parts) < 2 {
		refuse("KE-010022207", "Select at least two segments to merge.")
	}
	m.requireIdle(parts)
	if len(holes(parts)) > 0 {
		refuse("KE-010022208", "The segments to merge have a gap between them.")
	}
	if !m.mergeable(parts) {
		refuse("KE-010022218", "The segments to merge must hold the same indexes.")
	}
	merged := m.addSegment(span{parts[0].from, parts[len(parts)-1].to})
	merged.replaces, o.indexIDs = parts, nil
	return m.submit("INDEX_MERGE", o, []*segment{merged}, keep(m.indexes, parts[0].holds))
}

func (m *model) mergeable(parts []*segment) bool {
	return len(parts[0].data) > 0 && !slices.ContainsFunc(m.indexes, func(ix *index) bool {
		return !allHold(parts, ix) && slices.ContainsFunc(parts, func(s *segment) bool { return s.holds(ix) })
	})
}

// join fills a merged segment. A part that has lost an index meanwhile adds no rows to it, and nothing says so.
func (s *segment) join(indexes []*index, end time.Time) {
	var known []reading // equal readings are shared, so that they compare as equal
	together := func(readOf func(*segment) (reading, bool)) reading {
		whole := reading{at: end, load: math.MaxInt, merged: &[]piece{}}
		for _, part := range s.replaces {
			read, held := readOf(part)
			if !held {
				*whole.merged = append(*whole.merged, piece{wall: part.wall, lost: true})
				continue
			}
			*whole.merged, whole.load = append(*whole.merged, read.pieces(part.wall)...), min(whole.load, read.load)
			if read.at.Before(whole.at) {
				whole.at = read.at
			}
		}
		for _, other := range known {
			if slices.Equal(*other.merged, *whole.merged) {
				return other
			}
		}
		known = append(known, whole)
		return whole
	}
	for _, ix := range indexes {
		s.data[ix] = together(func(part *segment) (reading, bool) { return part.data[ix], part.holds(ix) })
	}
	s.flat, s.flatWidth = together(func(part *segment) (reading, bool) { return part.flat, true }), s.replaces[0].flatWidth
	for _, part := range s.replaces {
		s.sourceRows, s.sourceBytes = s.sourceRows+part.sourceRows, s.sourceBytes+part.sourceBytes
		s.inconsistent, s.flatWidth = s.inconsistent || part.inconsistent, min(s.flatWidth, part.flatWidth)
	}
	s.ready, s.lastBuilt = true, end
}
