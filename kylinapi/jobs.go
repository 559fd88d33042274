package kylinapi

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// JobStatus is where a job stands.
type JobStatus string

// A failed or paused job is unfinished: it blocks its segments until it is resumed or discarded.
const (
	JobPending   JobStatus = "PENDING"
	JobRunning   JobStatus = "RUNNING"
	JobFailed    JobStatus = "ERROR"
	JobPaused    JobStatus = "STOPPED"
	JobFinished  JobStatus = "FINISHED"
	JobDiscarded JobStatus = "DISCARDED"
)

// Active reports whether the job is using the cluster or waiting for it.
func (s JobStatus) Active() bool { return s == JobPending || s == JobRunning }

// Final reports whether the job will never run again.
func (s JobStatus) Final() bool { return s == JobFinished || s == JobDiscarded }

// Some values of [Job.Name].
const (
	JobBuild    = "INDEX_BUILD"
	JobMerge    = "INDEX_MERGE"
	JobRefresh  = "INDEX_REFRESH"
	JobSampling = "TABLE_SAMPLING"
)

// Job is a build, refresh, merge or sampling.
type Job struct {
	ID        string    `json:"id"`
	Name      string    `json:"job_name"` // INDEX_BUILD, INDEX_REFRESH, INC_BUILD, TABLE_SAMPLING and so on
	Status    JobStatus `json:"job_status"`
	ModelID   string    `json:"target_model"`
	Subject   string    `json:"target_subject"` // a model's or table's name, for display
	Submitter string    `json:"submitter"`
	Created   Millis    `json:"create_time"`
	Ended     Millis    `json:"exec_end_time"`
	Duration  Elapsed   `json:"duration"` // without the wait
	Progress  float64   `json:"step_ratio"`
	Tag       Tag       `json:"tag"`
}

// Tag is a job's marker. Other clients may store any JSON value; one that is not a string is kept as JSON.
type Tag string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Tag) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, (*string)(t), lenient) != nil {
		*t = Tag(value)
	}
	return nil
}

// JobFilter selects jobs on the server.
type JobFilter struct {
	Statuses []JobStatus
	Key      string // a part of the subject's name or, if no name has it, of the id
}

// Unfinished selects the jobs that hold segments.
var Unfinished = JobFilter{Statuses: []JobStatus{JobPending, JobRunning, JobFailed, JobPaused}}

// Jobs yields the project's jobs, newest first.
func (p *Project) Jobs(ctx context.Context, f JobFilter) iter.Seq2[Job, error] {
	statuses := make([]string, len(f.Statuses))
	for i, status := range f.Statuses {
		statuses[i] = string(status)
	}
	r := request{path: "jobs", moved: p.client.options.Paths.Jobs,
		query: p.params("time_filter", "4", "sort_by", "create_time", "reverse", "true", "statuses", strings.Join(statuses, ","), "key", f.Key)}
	return pages[list[Job]](ctx, p.client, r, 200, func(j Job) string { return j.ID })
}

// Job finds one job. Final jobs vanish after 30 days, or when somebody deletes them.
func (p *Project) Job(ctx context.Context, id string) (job Job, found bool, err error) {
	for job, err := range p.Jobs(ctx, JobFilter{Key: id}) {
		if err != nil || job.ID == id {
			return job, err == nil, err
		}
	}
	return Job{}, false, nil
}

// Step is a step of a job, or a stage of a step.
type Step struct {
	Name        string    `json:"name"`
	Status      JobStatus `json:"step_status"`
	Duration    Elapsed   `json:"duration"`
	Stages      []Step    `json:"sub_stages"`
	FailedStage string    `json:"failed_step_name"`
	Reason      string    `json:"failed_reason"`
	Message     string    `json:"failed_msg"`
	Stack       string    `json:"failed_stack"`
}

// why adds the innermost exception to Kylin's reason. Kylin takes any fault in Spark for a lack of
// resources, so that its reason mostly says only that it has stopped retrying.
func (s Step) why() string {
	why, causes := cmp.Or(s.Reason, s.Message, "no reason given"), strings.Split(s.Stack, "\nCaused by: ")
	if cause, _, _ := strings.Cut(causes[len(causes)-1], "\n"); cause != "" {
		why += " Cause: " + cause
	}
	return why
}

// Steps returns a job's steps in order.
func (p *Project) Steps(ctx context.Context, jobID string) ([]Step, error) {
	return call[[]Step](ctx, p.client, request{path: "jobs/" + url.PathEscape(jobID) + "/detail", query: p.params()})
}

// Failure says at which stage a job failed, and why.
func (p *Project) Failure(ctx context.Context, jobID string) (string, error) {
	steps, err := p.Steps(ctx, jobID)
	for _, s := range steps {
		if s.Status == JobFailed {
			return cmp.Or(s.FailedStage, s.Name) + ": " + p.client.options.Scrub(s.why()), nil
		}
	}
	return "no failing step is on record", err
}

// Resume continues a failed or paused job from the step where it stopped.
func (p *Project) Resume(ctx context.Context, jobID string) error {
	return p.steer(ctx, "RESUME", jobID)
}

// Discard ends a job for good. The data that it was to replace stays.
func (p *Project) Discard(ctx context.Context, jobID string) error {
	return p.steer(ctx, "DISCARD", jobID)
}

// steer takes exactly one id, because Kylin reads an empty list as every job of the project.
func (p *Project) steer(ctx context.Context, action, jobID string) error {
	return write(ctx, p.client, request{method: http.MethodPut, path: "jobs/status", body: struct {
		Project string   `json:"project"`
		Action  string   `json:"action"`
		Jobs    []string `json:"job_ids"`
	}{p.name, action, []string{jobID}}})
}
