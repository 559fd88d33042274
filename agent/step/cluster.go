package step

import (
	"context"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Cluster is what the projects of one command share.
type Cluster struct {
	projects []string
	turn     chan struct{} // held from counting the jobs until one has been submitted
}

// NewCluster returns the cluster on which these projects build.
func NewCluster(projects []string) Cluster { return Cluster{projects, make(chan struct{}, 1)} }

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
	if full, err := j.clusterFull(ctx); full || err != nil || j.justSubmitted() {
		return false, err
	}
	return submit(ctx)
}

// justSubmitted reports whether another project has a job so new that a node may not list it yet.
func (j Jobs) justSubmitted() bool {
	for _, name := range j.Cluster.projects {
		jobs, _ := ledger.Jobs.All(j.Store.Ledger.Project(name)) // a ledger that fails stops the submission too
		for _, job := range jobs {
			if !j.Store.OwnJobs.Has(job.ID) && j.Store.Now().Sub(job.Submitted).Abs() < state.Lag {
				return true
			}
		}
	}
	return false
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
