package kylintest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

type jobReply struct {
	ID             string          `json:"id"`
	Project        string          `json:"project"`
	Name           string          `json:"job_name"`
	Status         string          `json:"job_status"`
	SchedulerState string          `json:"scheduler_state,omitempty"`
	Model          string          `json:"target_model"`
	Subject        string          `json:"target_subject"`
	SubjectError   bool            `json:"target_subject_error"`
	Segments       []string        `json:"target_segments"`
	RangeStart     int64           `json:"data_range_start"`
	RangeEnd       int64           `json:"data_range_end"`
	Submitter      string          `json:"submitter"`
	Created        int64           `json:"create_time"`
	Modified       int64           `json:"last_modified"`
	Started        int64           `json:"exec_start_time"`
	Ended          int64           `json:"exec_end_time"`
	Waited         int64           `json:"wait_time"`
	Duration       int64           `json:"duration"`
	TotalDuration  int64           `json:"total_duration"`
	StepRatio      float64         `json:"step_ratio"`
	DiscardSafety  bool            `json:"discard_safety"`
	Tag            json.RawMessage `json:"tag"`
}

var schedulerStates = map[string]string{"STOPPED": "PAUSED", "FINISHED": "SUCCEED"}

func (j *job) subject() string { return cmp.Or(j.Model, j.Tables[0].Name) }

// modified is the job's last update, which a running job makes all the time.
func (j *job) modified() int64 { return millis(j.since.Add(j.running(j.project.kylin.now))) }

func (j *job) reply() jobReply {
	k := j.project.kylin
	r := jobReply{
		ID: j.ID, Project: j.Project, Name: j.Kind, Status: j.Status, Model: j.ModelID, Subject: j.subject(),
		Segments: j.SegmentIDs, Submitter: j.Submitter, Created: millis(j.Created), Modified: j.modified(),
		Started: millis(j.Started), Ended: millis(j.Ended), Duration: (j.Worked + j.running(k.now)).Milliseconds(),
		TotalDuration: k.orNow(j.Ended).Sub(j.Created).Milliseconds(), DiscardSafety: true, Tag: json.RawMessage(cmp.Or(j.Tag, "null")),
	}
	r.Waited = r.TotalDuration - r.Duration
	if !k.enterprise {
		r.SchedulerState = cmp.Or(schedulerStates[j.Status], j.Status)
	}
	if j.model != nil {
		r.RangeStart, r.RangeEnd = j.segments[0].from, j.segments[len(j.segments)-1].to
		if r.SubjectError = !slices.Contains(j.project.models, j.model); r.SubjectError {
			r.Subject = "The model is deleted"
		}
	}
	if total := totalDuration(j.stages); j.Status == "FINISHED" {
		r.StepRatio = 1
	} else if total > 0 {
		r.StepRatio = min(float64(100*(j.progress+j.running(k.now))/total), 99) / 100
	}
	return r
}

var (
	jobStatuses = words("PENDING RUNNING FINISHED ERROR DISCARDED STOPPED")
	timeFilters = []time.Duration{day, 7 * day, 30 * day, 365 * day, 100 * 365 * day}
)

func listJobs(c *call) any {
	if !c.query.Has("time_filter") {
		refuseWith(http.StatusBadRequest, "KE-010043201", "'time_filter' is required.")
	}
	filter := c.number("time_filter", 0)
	if filter < 0 || filter >= len(timeFilters) {
		refuse("KE-010000003", "The time filter must be from 0 to 4.")
	}
	since, projects := millis(c.kylin.now.Add(-timeFilters[filter])), c.kylin.projects
	if c.query.Has("project") {
		projects = []*Project{c.queryProject(Operation)}
	}
	statuses, names, subject := c.choices("statuses", jobStatuses, "KE-010032212"), c.list("job_names"), c.query.Get("subject")
	var jobs []*job
	for _, p := range projects {
		jobs = append(jobs, keep(p.jobs, func(j *job) bool {
			target := j.subject()
			if c.kylin.enterprise {
				target = j.ModelID
			}
			return passes(statuses, j.Status) && passes(names, j.Kind) && (subject == "" || subject == target) && j.listed() && j.modified() >= since
		})...)
	}
	if key := c.query.Get("key"); key != "" {
		jobs = c.searchJobs(jobs, key)
	}
	if c.query.Get("sort_by") == "create_time" {
		sortBy(jobs, c.flag("reverse", true), func(j *job) int64 { return millis(j.Created) })
	} else {
		sortBy(jobs, c.flag("reverse", true), (*job).modified)
	}
	return pageOf(c, jobs, (*job).reply)
}

// searchJobs looks at ids only if no subject matches.
func (c *call) searchJobs(jobs []*job, key string) []*job {
	named := nameFilter(key, c.flag("exact", false))
	if found := keep(jobs, func(j *job) bool { return named(j.subject()) }); len(found) > 0 {
		return found
	}
	return keep(jobs, func(j *job) bool { return strings.Contains(j.ID, key) })
}

// steerJobs acts on every job of the project when it is given no ids.
func steerJobs(c *call) any {
	var request struct {
		Project  string   `json:"project"`
		Action   string   `json:"action"`
		IDs      []string `json:"job_ids"`
		Statuses []string `json:"statuses"`
	}
	if c.decode(&request); request.Project == "" && len(request.IDs) == 0 {
		refuse("KE-010032213", "Give a project or job ids.")
	}
	p := c.project(request.Project, Operation)
	jobs := collect(request.IDs, p.job)
	if len(jobs) == 0 {
		jobs = keep(p.unfinished, func(j *job) bool { return steerable[request.Action][j.Status] && passes(request.Statuses, j.Status) })
	}
	c.kylin.steer(c.account.Name, request.Action, jobs)
	return ""
}
