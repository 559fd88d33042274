package kylintest

import "slices"

// prepare works out what the job would read if it started now.
func (j *job) prepare() {
	m, width, parts := j.model, len(j.model.flatColumns()), j.model.fact.partitions()
	j.derived = map[*segment]map[*index]reading{}
	j.Segments, j.FirstLoad, j.ReadsSource, j.Days, j.SourceDays, j.SourceBytes = 0, true, false, 0, 0, 0
	for _, s := range j.segments {
		reads, loaded := false, m.loaded(s.wall, parts)
		j.derived[s] = map[*index]reading{}
		for ix := range j.indexes {
			if data, found := m.dataFor(s, ix, width); found {
				j.derived[s][ix] = data
			} else if !s.holds(ix) && j.Kind != "INDEX_MERGE" {
				reads = true
			}
		}
		j.Segments += max(len(s.replaces), 1)
		j.Days += m.fact.days(loaded)
		j.FirstLoad = j.FirstLoad && s.lastBuilt.IsZero() && (s.replaces == nil || s.replaces[0].lastBuilt.IsZero())
		if reads {
			j.ReadsSource, j.SourceDays = true, j.SourceDays+m.fact.days(loaded)
			for _, p := range loaded {
				j.SourceBytes += int64(float64(m.fact.rowsUpTo(p.now(), anyKey)) * m.fact.rowBytes)
			}
		}
	}
	for _, e := range m.edges {
		if j.ReadsSource {
			j.SourceBytes += e.table.Bytes
		}
	}
}

// obstacle is why the job cannot read its source, if it has to.
func (j *job) obstacle() string {
	m := j.model
	switch {
	case m == nil || !j.ReadsSource:
		return ""
	case m.followsSource() && m.calendar() != m.fact.calendar:
		return "date format not match"
	}
	return m.intakeOf(m.indexes).unreadable()
}

// orphaned reports whether the job has lost a segment, or all its indexes.
func (j *job) orphaned() bool {
	return len(j.indexes) == 0 || slices.ContainsFunc(j.segments, func(s *segment) bool { return !slices.Contains(j.model.segments, s) })
}

// publish is the last step of a build.
func (j *job) publish() {
	m, source := j.model, j.source
	if snapshot := m.joinedSnapshot(); snapshot != nil && snapshot.load <= source.load {
		source.at, source.joinedLag = snapshot.at, source.load-snapshot.load
	}
	for _, s := range j.segments {
		if indexes := keep(m.indexes, func(ix *index) bool { return j.indexes[ix] && !s.holds(ix) }); j.Kind == "INDEX_MERGE" {
			s.join(indexes, j.Ended)
		} else {
			m.fill(s, indexes, j.derived[s], source, j.Ended)
		}
		for _, old := range s.replaces {
			m.removeSegment(old)
		}
		s.replaces = nil
	}
	m.signature++
	if j.Kind != "INDEX_MERGE" {
		m.drop("", keep(m.indexes, func(ix *index) bool {
			return ix.locked && !slices.ContainsFunc(m.holders(ix), func(s *segment) bool {
				return j.NamedIndexes || !slices.Contains(j.segments, s)
			})
		}))
		m.snapshotLookups(j.source)
		defer m.tidy(j.Ended)
	}
	if !m.online && !m.pinnedOffline() {
		m.online = true
		m.note(Change{At: j.Ended, Kind: SwitchedOnline, JobID: j.ID})
	}
}
