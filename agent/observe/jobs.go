package observe

import (
	"context"
	"iter"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Jobs reads the list of unfinished jobs.
func (o *Observer) Jobs(ctx context.Context) error {
	unfinished, err := kylinapi.Collect(o.api().Jobs(ctx, kylinapi.Unfinished))
	if err == nil {
		o.Store.SeeJobs(unfinished)
	}
	return err
}

// Job finds one job, which may have ended.
func (o *Observer) Job(ctx context.Context, id string) (job kylinapi.Job, found bool, err error) {
	return o.api().Job(ctx, id)
}

// JobTagged returns the id of the job with that tag, or "". It was submitted at about the given time.
func (o *Observer) JobTagged(ctx context.Context, tag string, at time.Time) (string, error) {
	for job, err := range o.api().Jobs(ctx, kylinapi.JobFilter{}) {
		switch {
		case err != nil, string(job.Tag) == tag:
			return job.ID, err
		case job.Created.Time().Before(at.Add(-24 * time.Hour)):
			return "", nil
		}
	}
	return "", nil
}

// FinishedJobs yields the jobs that went well, newest first.
func (o *Observer) FinishedJobs(ctx context.Context) iter.Seq2[kylinapi.Job, error] {
	return o.api().Jobs(ctx, kylinapi.JobFilter{Statuses: []kylinapi.JobStatus{kylinapi.JobFinished}})
}

// Steps returns a job's steps, or none if it has been deleted.
func (o *Observer) Steps(ctx context.Context, jobID string) ([]kylinapi.Step, error) {
	steps, err := o.api().Steps(ctx, jobID)
	if fault.Refused(err) {
		return nil, nil
	}
	return steps, err
}

// Failure says why a job failed.
func (o *Observer) Failure(ctx context.Context, jobID string) (string, error) {
	failure, err := o.api().Failure(ctx, jobID)
	if fault.Refused(err) {
		return err.Error(), nil
	}
	return failure, err
}
