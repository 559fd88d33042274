package kylintest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

const maxTagLength = 512

type buildRequest struct {
	Project    string          `json:"project"`
	IndexIDs   []int64         `json:"batch_index_ids"`
	Partial    bool            `json:"partial_build"`
	Priority   int             `json:"priority"`
	Queue      string          `json:"yarn_queue"`
	Tag        json.RawMessage `json:"tag"`
	Start      json.Number     `json:"start"`
	End        json.Number     `json:"end"`
	BuildAll   bool            `json:"build_all_indexes"`
	Type       string          `json:"type"`
	IDs        []string        `json:"ids"`
	Names      []string        `json:"names"`
	RefreshAll bool            `json:"refresh_all_indexes"`
	Table      string          `json:"qualified_table_name"`
	Rows       int64           `json:"rows"`
}

func (c *call) buildRequest(least Role) (buildRequest, *Project) {
	request := buildRequest{Priority: defaultPriority, BuildAll: true, Type: "REFRESH"}
	c.decode(&request)
	if request.Priority < 0 || request.Priority > 4 {
		refuse("KE-010043207", "The priority must be from 0 to 4.")
	}
	return request, c.project(request.Project, least)
}

func (c *call) order(r buildRequest) order {
	var tag bytes.Buffer
	if json.Compact(&tag, r.Tag) != nil || tag.String() == "null" {
		tag.Reset()
	}
	if tag.Len() > maxTagLength && !c.kylin.enterprise {
		refuse("KE-010000003", "The job's tag is too large.")
	}
	return order{c.account.Name, r.IndexIDs, r.Priority, r.Queue, tag.Bytes(), r.Partial}
}

type submittedJob struct {
	Name string  `json:"job_name"`
	ID   *string `json:"job_id"`
}

type submittedJobs struct {
	Jobs []*submittedJob `json:"jobs"`
}

// submitted has no id when there was nothing to build.
func (j *job) submitted() *submittedJob {
	if j == nil {
		return &submittedJob{Name: "INDEX_BUILD"}
	}
	return &submittedJob{j.Kind, &j.ID}
}

// span rounds the request's range down to the model's partition format.
func (r buildRequest) span(m *model) span {
	if (r.Start == "") != (r.End == "") {
		refuse("KE-010043206", "The start and end of a range come together.")
	}
	from, to := parseNumber(r.Start.String()), parseNumber(r.End.String())
	s := span{m.calendar().round(from, m.project.kylin.zone), m.calendar().round(to, m.project.kylin.zone)}
	if from < 0 || to < 0 {
		refuse("KE-010043202", "A range can't be negative.")
	} else if s.to <= s.from {
		refuse("KE-010043203", "The end of a range must be after its start.")
	}
	return s
}

func loadSegment(c *call) any {
	request, p := c.buildRequest(Operation)
	m, s := c.model(p).intact(), allTime
	if m.partitionColumn != "" {
		s = request.span(m)
	}
	switch {
	case request.BuildAll:
		return submittedJobs{[]*submittedJob{m.load(c.order(request), s).submitted()}}
	case m.partitionColumn != "":
		m.requireVacant(s)
		m.addSegment(s).ready = true
		m.signature++
		return submittedJobs{[]*submittedJob{nil}}
	case len(m.segments) == 0:
		m.addSegment(s).ready = true
	}
	return submittedJobs{[]*submittedJob{}}
}

// chosenSegments finds segments by their ids, or by their names.
func (m *model) chosenSegments(ids, names []string) []*segment {
	code := "KE-010022210"
	switch {
	case len(ids) > 0 && len(names) > 0:
		refuse("KE-010022214", "Give either the ids or the names of segments, not both.")
	case len(ids)+len(names) == 0:
		refuse("KE-010022215", "Give the ids or the names of segments.")
	case len(names) > 0:
		code = "KE-010022209"
	}
	return collect(slices.Concat(ids, names), func(key string) *segment {
		s := find(m.segments, func(s *segment) bool { return s.id == key || s.name() == key })
		if s == nil {
			refuse(code, "Can't find segment %q.", key)
		}
		return s
	})
}

func refreshSegments(c *call) any {
	request, p := c.buildRequest(Operation)
	m := c.model(p).intact()
	if strings.EqualFold(request.Type, "MERGE") {
		return submittedJobs{[]*submittedJob{m.merge(c.order(request), m.chosenSegments(request.IDs, request.Names)).submitted()}}
	} else if !strings.EqualFold(request.Type, "REFRESH") {
		refuse("KE-010043207", "The type must be REFRESH or MERGE.")
	}
	jobs := m.refresh(c.order(request), m.chosenSegments(request.IDs, request.Names), request.RefreshAll)
	return submittedJobs{collect(jobs, (*job).submitted)}
}

type buildReply struct {
	Type  string  `json:"type"`
	JobID *string `json:"job_id"`
}

func (m *model) buildMissing(o order) buildReply {
	if len(m.segments) == 0 {
		return buildReply{Type: "NO_SEGMENT"}
	}
	if j := m.completeIdle(o); j != nil {
		return buildReply{"NORM_BUILD", &j.ID}
	}
	return buildReply{Type: "NO_LAYOUT"}
}

// buildIndexes cannot be narrowed to some indexes.
func buildIndexes(c *call) any {
	request, p := c.buildRequest(Operation)
	request.IndexIDs, request.Partial = nil, false
	return c.model(p).intact().buildMissing(c.order(request))
}

type failedSegment struct {
	ID    string            `json:"id"`
	Name  string            `json:"name"`
	Error map[string]string `json:"error"`
}

// completeSegments takes query parameters, and reports a conflict as a success.
func completeSegments(c *call) any {
	m := c.model(c.queryProject(Operation)).intact()
	request := buildRequest{
		IndexIDs: collect(c.list("batch_index_ids"), parseNumber), Partial: c.flag("partial_build", false),
		Priority: c.number("priority", defaultPriority), Queue: c.query.Get("yarn_queue"),
	}
	if c.query.Has("tag") {
		request.Tag, _ = json.Marshal(c.query.Get("tag"))
	}
	o, segments := c.order(request), m.chosenSegments(c.list("ids"), c.list("names"))
	batch := len(segments)
	if c.flag("parallel", false) {
		batch = 1
	} else if batch > 100 && !c.kylin.enterprise {
		refuse("KE-010022222", "One job can build at most 100 segments.")
	}
	jobs, failed := []*submittedJob{}, []failedSegment{}
	for together := range slices.Chunk(segments, batch) {
		busy := keep(together, m.busy)
		for _, s := range busy {
			failed = append(failed, failedSegment{s.id, s.name(), map[string]string{
				"code": "KE-010032206", "msg": "Can't submit the job, as a building job for the same object already exists.",
			}})
		}
		if len(busy) == 0 {
			jobs = append(jobs, m.complete(o, together).submitted())
		}
	}
	return struct {
		submittedJobs
		Failed []failedSegment `json:"failed_segments"`
	}{submittedJobs{jobs}, failed}
}
