package kylinapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
)

// Limits of one call to [Project.BuildIndexes]. The ids travel in the URL, which Kylin caps at 32 KB.
const (
	MaxSegments = 100
	MaxIndexIDs = 1500
)

// JobOptions are common to the calls that submit a job.
type JobOptions struct {
	Priority  int    `json:"priority"` // 0 (first) to 4
	YarnQueue string `json:"yarn_queue,omitzero"`
	Tag       string `json:"tag,omitzero"` // comes back in [Job.Tag]
}

type submission struct {
	Jobs []struct {
		ID string `json:"job_id"`
	} `json:"jobs"`
	Conflicts []struct {
		Error struct {
			Code    string `json:"code"`
			Message string `json:"msg"`
		} `json:"error"`
	} `json:"failed_segments"`
}

// submit turns the refusals that Kylin sends as successes into errors.
func (p *Project) submit(ctx context.Context, r request) (jobID string, err error) {
	reply, err := call[submission](ctx, p.client, r)
	if err != nil {
		return "", err
	}
	for _, job := range reply.Jobs {
		if job.ID != "" {
			return job.ID, nil
		}
	}
	refusal := &Error{Status: http.StatusOK, FromKylin: true, Message: "Kylin found nothing to build"}
	for _, c := range reply.Conflicts {
		refusal.Code, refusal.Message = c.Error.Code, p.client.options.Scrub(c.Error.Code+": "+c.Error.Message)
	}
	return "", refusal
}

// BuildIndexes submits one job that builds those indexes, and no others, in those segments.
func (p *Project) BuildIndexes(ctx context.Context, modelID string, segmentIDs []string, indexIDs []int64, o JobOptions) (jobID string, err error) {
	return p.submit(ctx, request{method: http.MethodPost, path: modelPath(modelID, "/segments/completion"), public: true,
		query: p.params("ids", strings.Join(segmentIDs, ","), "batch_index_ids", commaList(indexIDs),
			"priority", strconv.Itoa(o.Priority), "yarn_queue", o.YarnQueue, "tag", o.Tag)})
}

// Refresh submits a job that rebuilds a segment from the source: the indexes that it holds, less
// locked ones, or with all set, every index of the model.
func (p *Project) Refresh(ctx context.Context, modelID, segmentID string, all bool, o JobOptions) (jobID string, err error) {
	return p.submit(ctx, request{method: http.MethodPut, path: modelPath(modelID, "/segments"), body: struct {
		Project  string   `json:"project"`
		Type     string   `json:"type"`
		Segments []string `json:"ids"`
		All      bool     `json:"refresh_all_indexes"`
		JobOptions
	}{p.name, "REFRESH", []string{segmentID}, all, o}})
}

// RefreshIndexes submits a job that rebuilds a segment from the source. The new segment holds those indexes
// and no others. Kylin skips an id that is unknown or locked.
func (p *Project) RefreshIndexes(ctx context.Context, modelID, segmentID string, indexIDs []int64, o JobOptions) (jobID string, err error) {
	if len(indexIDs) == 0 {
		return "", emptyList("index")
	}
	return p.submit(ctx, request{method: http.MethodPut, path: modelPath(modelID, "/segments"), body: struct {
		Project  string   `json:"project"`
		Type     string   `json:"type"`
		Segments []string `json:"ids"`
		Indexes  []int64  `json:"batch_index_ids"`
		JobOptions
	}{p.name, "REFRESH", []string{segmentID}, indexIDs, o}})
}

// Merge submits a job that joins adjacent segments, which must hold the same indexes. It reads no source.
func (p *Project) Merge(ctx context.Context, modelID string, segmentIDs []string, o JobOptions) (jobID string, err error) {
	return p.submit(ctx, request{method: http.MethodPut, path: modelPath(modelID, "/segments"), body: struct {
		Project  string   `json:"project"`
		Type     string   `json:"type"`
		Segments []string `json:"ids"`
		JobOptions
	}{p.name, "MERGE", segmentIDs, o}})
}
