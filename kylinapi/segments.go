package kylinapi

import (
	"context"
	"iter"
	"net/http"
	"strings"
)

// SegmentStatus says whether queries use a segment. It is an alias, so any string can be used as one.
type SegmentStatus = string

// The values of [Segment.Status].
const (
	SegmentNew     SegmentStatus = "NEW" // a job is still making it
	SegmentReady   SegmentStatus = "READY"
	SegmentWarning SegmentStatus = "WARNING" // ready, but its indexes read the source at different times
)

// Range is the time from Start up to, but not including, End.
type Range = struct {
	Start Millis `json:"date_range_start"`
	End   Millis `json:"date_range_end"`
}

// Segment is a range of a model's data. A full-load model has one, and a second while it is refreshed.
type Segment struct {
	ID         string        `json:"id"`
	Status     SegmentStatus `json:"status"`
	Range      Range         `json:"segRange"`
	Indexes    int           `json:"index_count"`
	SourceRows int64         `json:"source_count"`
	Created    Millis        `json:"create_time_utc"` // no row in it was read earlier, unless it came from a merge
	LastBuild  Millis        `json:"last_build_time"` // when its last job, of any kind, was done with it
	Size       int64         `json:"bytes_size"`
	SourceSize int64         `json:"source_bytes_size"` // estimated before the build
}

// Ready reports whether queries use the segment. It may still be empty.
func (s Segment) Ready() bool { return s.Status != SegmentNew }

// Segments yields a model's segments.
func (p *Project) Segments(ctx context.Context, modelID string) iter.Seq2[Segment, error] {
	r := request{path: modelPath(modelID, "/segments"), query: p.params()}
	return pages[list[Segment]](ctx, p.client, r, 5000, func(s Segment) string { return s.ID })
}

// AddSegment adds a segment that holds no index, and starts no job. Queries that may touch it are pushed down.
// Kylin rounds the bounds down to the partition format. An end of 0 adds the one segment of a full-load model.
func (p *Project) AddSegment(ctx context.Context, modelID string, start, end Millis) error {
	body := struct {
		Project string  `json:"project"`
		Start   *Millis `json:"start,string,omitzero"`
		End     *Millis `json:"end,string,omitzero"`
		Build   bool    `json:"build_all_indexes"`
	}{Project: p.name}
	if end != 0 {
		body.Start, body.End = &start, &end
	}
	return write(ctx, p.client, request{method: http.MethodPost, path: modelPath(modelID, "/segments"), body: body})
}

// DeleteSegments removes segments with their data. Queries then miss the rows of those ranges.
func (p *Project) DeleteSegments(ctx context.Context, modelID string, segmentIDs []string) error {
	if len(segmentIDs) == 0 {
		return emptyList("segment")
	}
	return write(ctx, p.client, request{method: http.MethodDelete, path: modelPath(modelID, "/segments"),
		query: p.params("purge", "false", "ids", strings.Join(segmentIDs, ","))})
}

// DeleteSegmentIndexes removes the data of those indexes from those segments, and keeps their definitions.
// Kylin does not look for running jobs. It keeps the flat table, from which a later index build takes the old rows.
func (p *Project) DeleteSegmentIndexes(ctx context.Context, modelID string, segmentIDs []string, indexIDs []int64) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: modelPath(modelID, "/model_segments/indexes/deletion"), body: struct {
		Project  string   `json:"project"`
		Segments []string `json:"segment_ids"`
		Indexes  []int64  `json:"index_ids"`
	}{p.name, segmentIDs, indexIDs}})
}
