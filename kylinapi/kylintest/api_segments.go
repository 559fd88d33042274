package kylintest

import "cmp"

type segmentRange struct {
	Class string `json:"@class"`
	Start int64  `json:"date_range_start"`
	End   int64  `json:"date_range_end"`
}

func (s span) reply() segmentRange {
	return segmentRange{"org.apache.kylin.metadata.model.SegmentRange$TimePartitionedSegmentRange", s.from, s.to}
}

type segmentReply struct {
	ID            string       `json:"id"`
	Name          string       `json:"name"`
	Status        string       `json:"status"`
	DisplayStatus string       `json:"status_to_display"`
	Range         segmentRange `json:"segRange"`
	Indexes       int          `json:"index_count"`
	TotalIndexes  int          `json:"index_count_total"`
	LockedIndexes int          `json:"locked_index_count"`
	Bytes         int64        `json:"bytes_size"`
	SourceRows    int64        `json:"source_count"`
	SourceBytes   int64        `json:"source_bytes_size"`
	Created       int64        `json:"create_time_utc"`
	LastBuild     int64        `json:"last_build_time"`
	Modified      int64        `json:"last_modified_time"`
}

func (s *segment) modified() int64 { return millis(cmp.Or(s.lastBuilt, s.created)) }

func (m *model) segmentReply(s *segment) segmentReply {
	r := segmentReply{
		ID: s.id, Name: s.name(), Status: s.status(), DisplayStatus: m.displayStatus(s), Range: s.reply(),
		Indexes: len(s.data), TotalIndexes: len(m.indexes), SourceRows: s.sourceRows, SourceBytes: s.sourceBytes,
		Created: millis(s.created), LastBuild: millis(s.lastBuilt), Modified: s.modified(),
	}
	for ix := range s.data {
		if r.Bytes += ix.bytes; ix.locked {
			r.LockedIndexes++
		}
	}
	return r
}

// listSegments sorts descending unless it is told to reverse.
func listSegments(c *call) any {
	m, statuses := c.model(c.queryProject(Read)).intact(), append(c.list("status"), c.list("statuses")...)
	segments := keep(m.segments, func(s *segment) bool { return passes(statuses, m.displayStatus(s)) })
	sortBy(segments, !c.flag("reverse", false), (*segment).modified)
	return pageOf(c, segments, m.segmentReply)
}
