package kylintest

import (
	"slices"
	"strings"
)

// setPartition does not compare the format with the column's values. The first build does.
func setPartition(c *call) any {
	var request struct {
		Project   string         `json:"project"`
		Partition *partitionDesc `json:"partition_desc"`
	}
	c.decode(&request)
	m, wanted := c.model(c.project(request.Project, Management)).intact(), partitionDesc{Format: isoDay}
	if request.Partition != nil {
		wanted = *request.Partition
	}
	if request.Partition != nil && wanted.Column == "" {
		refuse("KE-010043201", "'partition_date_column' is required.")
	}
	m.setPartition(c.account.Name, wanted.Column, wanted.Format)
	return ""
}

// SetPartition changes a model's partition column as the user, which removes all its segments.
// The column is ALIAS.COLUMN, or empty for a full load.
func (p *Project) SetPartition(user, model, column, format string) error {
	return p.act(func() { p.model(model).intact().setPartition(user, column, format) })
}

func (m *model) setPartition(by, column, format string) {
	if column = strings.ToUpper(column); column == "" {
		format = isoDay
	} else if t := m.tableOf(aliasOf(column)); t == nil || len(t.Columns) > 0 && !t.declares(columnOf(column)) {
		refuse("KE-010012206", "Can't find column %q in model %q.", column, m.name)
	}
	if calendarOf(format); column == m.partitionColumn && format == m.partitionFormat {
		return
	}
	for _, j := range m.unfinishedJobs() {
		j.discard(m.project.kylin.now)
	}
	m.deleteSegments(Change{By: by}, m.segments)
	m.partitionColumn, m.partitionFormat, m.pending, m.modified = column, format, nil, m.project.kylin.now
	if column == "" {
		m.addSegment(allTime).ready = true
	}
	m.note(Change{By: by, Kind: ModelPartitioned})
}

// deleteSegments does not look for jobs. One on a deleted segment ends as DISCARDED.
func (m *model) deleteSegments(c Change, segments []*segment) {
	for _, s := range segments {
		m.removeSegment(s)
		c.Kind, c.Segment = SegmentDeleted, s.public()
		m.note(c)
	}
	if len(m.segments) == 0 && m.online {
		m.online = false
		m.note(Change{At: c.At, By: c.By, Kind: SwitchedOffline})
	}
}

func deleteSegments(c *call) any {
	m := c.model(c.queryProject(Operation)).intact()
	c.required("purge")
	segments := m.segments
	if !c.flag("purge", false) {
		segments = m.chosenSegments(c.list("ids"), c.list("names"))
		if locked := find(segments, m.locked); locked != nil {
			refuse("KE-010022216", "Segment %s is locked by another job.", locked.name())
		}
	}
	m.deleteSegments(Change{By: c.account.Name}, segments)
	return ""
}

// deleteSegmentIndexes looks for no job, ignores unknown indexes, and keeps the flat table.
func deleteSegmentIndexes(c *call) any {
	var request struct {
		Project  string   `json:"project"`
		Segments []string `json:"segment_ids"`
		Indexes  []int64  `json:"index_ids"`
	}
	c.decode(&request)
	m := c.model(c.project(request.Project, Operation)).intact()
	segments := collect(request.Segments, func(id string) *segment {
		s := find(m.segments, func(s *segment) bool { return s.id == id })
		if s == nil {
			crash()
		}
		return s
	})
	for _, s := range segments {
		held := len(s.data)
		for ix := range s.data {
			if slices.Contains(request.Indexes, ix.id) {
				delete(s.data, ix)
			}
		}
		m.signature++
		if len(s.data) < held {
			s.stripped = true
			m.note(Change{By: c.account.Name, Kind: SegmentIndexesDeleted, Segment: s.public()})
		}
	}
	return ""
}
