package step

import (
	"context"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Cluster is what the projects of one command share.
type Cluster struct {
	projects []string
	turn     chan struct{} // held from counting the jobs until one has been submitted
	last     *submission   // belongs to whoever has the turn
}

type submission struct {
	project string
	at      time.Time
}

// NewCluster returns the cluster on which these projects build.
func NewCluster(projects []string) Cluster {
	return Cluster{projects, make(chan struct{}, 1), new(submission)}
}

// clusterFull reports whether all projects together have max_concurrent_total jobs.
func (j Jobs) clusterFull(ctx context.Context) (bool, error) {
	limit := j.Store.Facts().Settings.Build.MaxConcurrentTotal
	if limit == 0 {
		return false, nil
	}
	active, err := j.Kylin.ActiveJobs(ctx, j.Cluster.projects)
	return active >= limit, err
}

// inTurn keeps two projects from taking the cluster's last free slot together.
func (j Jobs) inTurn(ctx context.Context, submit func(context.Context) (bool, error)) (bool, error) {
	if j.Store.Facts().Settings.Build.MaxConcurrentTotal == 0 {
		return submit(ctx)
	}
	select {
	case j.Cluster.turn <- struct{}{}:
		defer func() { <-j.Cluster.turn }()
	default:
		return false, nil
	}
	if last := j.Cluster.last; last.project != j.Store.Name && j.Store.Now().Sub(last.at).Abs() < state.Lag { // a node may not list that job yet
		return false, nil
	}
	if full, err := j.clusterFull(ctx); full || err != nil {
		return false, err
	}
	acted, err := submit(ctx)
	if acted && len(j.Store.Facts().OwnJobs) > 0 {
		*j.Cluster.last = submission{j.Store.Name, j.Store.Now()}
	}
	return acted, err
}

// learnJobCosts starts the estimates from the jobs that Kylin remembers. From then on, the agent's own jobs keep them up to date.
func (b Base) learnJobCosts(ctx context.Context) error {
	if b.Store.JobCosts.Has("") {
		return nil
	}
	b.Store.JobCosts.PutForNow("", nil)
	f, seen := b.Store.Facts(), 0
	for job, err := range b.Kylin.FinishedJobs(ctx) {
		seen++
		if fault.Fatal(err) {
			return err
		} else if err != nil || seen > state.KeptJobCosts { // without them, there are only no estimates yet
			break
		}
		if bytes := sourceOf(job, f.Model(job.ModelID)); bytes > 0 && job.Duration > 0 {
			b.Store.NoteJobCost(state.JobCost{Bytes: bytes, Took: job.Duration.Duration()})
		}
	}
	return nil
}

// sourceOf guesses what a job read, or is 0. Kylin keeps that figure only for segments, and an index build may cover any number.
func sourceOf(job kylinapi.Job, m *state.Model) int64 {
	if m == nil || len(m.Segments) == 0 || job.Name == kylinapi.JobMerge || job.Name == kylinapi.JobBuild && len(m.Segments) > 1 {
		return 0
	}
	return m.Source / int64(len(m.Segments))
}
