package step

import (
	"context"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Jobs runs a project's jobs one after another, and keeps their models under guard meanwhile.
type Jobs struct {
	*Follow
	Executor execute.Executor
	Guard    *guard.Guard
	Cluster  Cluster
	Clock    jobs.Clock
	Deadline time.Time // by that clock
	Brief    bool      // it starts what it can, and waits for nothing
}

// LookAfterBuilds shows whether the source stood still during the jobs that have ended.
func (j Jobs) LookAfterBuilds(ctx context.Context) error {
	if j.DryRun {
		return nil
	}
	return j.Guard.Look(ctx, look.Planner.AfterBuilds)
}

// supply has the jobs for the sequencer.
type supply interface {
	queued() bool
	submit(ctx context.Context) (bool, error)
	meanwhile(ctx context.Context) error // while a job runs
}

func (j Jobs) sequence(ctx context.Context, from supply) error {
	build := j.Store.Facts().Settings.Build
	sequencer := jobs.Sequencer{Clock: unlockedClock{j.Clock, j.Store}, MaxConcurrent: build.MaxConcurrent, Window: build.Window.Wait, Deadline: j.Deadline}
	if j.Brief {
		return sequencer.Advance(ctx, &queue{Jobs: j, supply: from})
	}
	return sequencer.Run(ctx, &queue{Jobs: j, supply: from})
}

// unlockedClock sleeps without the project's lock.
type unlockedClock struct {
	jobs.Clock
	store *store.Project
}

func (c unlockedClock) Sleep(ctx context.Context, d time.Duration) error {
	return c.store.Sleep(ctx, c.Clock, d)
}

// queue is a project as the sequencer sees it.
type queue struct {
	Jobs
	supply
	waitingFor string
}

func (q *queue) Poll(ctx context.Context) (s jobs.State, err error) {
	if err := q.Guard.CheckBuilds(ctx); err != nil {
		return s, err
	}
	if err := q.Executor.Settle(ctx, execute.Any); err != nil {
		return s, err
	}
	if err := q.concludeEnded(ctx); err != nil {
		return s, err
	}
	f := q.Store.Facts()
	if f.Halt.Exists() { // nothing is waited for, and a later run takes over the jobs
		return s, nil
	}
	for _, j := range f.Jobs {
		if j.Status.Active() {
			s.Active++
		}
		if record, own := f.OwnJobs[j.ID]; own {
			s.Own = append(s.Own, jobs.Job{Job: j, Resumed: record.Resumed})
		}
	}
	building := slices.ContainsFunc(s.Own, func(j jobs.Job) bool { return j.Status.Active() })
	s.Queued = building && s.Active >= f.Settings.Build.MaxConcurrent || q.queued() // planning can wait for a free slot
	if s.Active < f.Settings.Build.MaxConcurrent && (s.Queued || len(s.Own) > 0) {
		if full, err := q.clusterFull(ctx); err != nil {
			return s, err
		} else if full {
			s.Active = f.Settings.Build.MaxConcurrent
		}
	}
	if building {
		err = q.meanwhile(ctx)
	}
	return s, err
}

// concludeEnded leaves the look after a job to the look before the next one, so that the cluster idles for only one.
// If that does not come, the next poll looks.
func (q *queue) concludeEnded(ctx context.Context) error {
	before := len(q.finished)
	if err := q.Run(ctx); err != nil {
		return err
	}
	if len(q.finished) > before && q.Store.Facts().Settings.Build.Window.Wait(q.Clock.Now()) == 0 && q.queued() {
		return nil
	}
	return q.LookAfterBuilds(ctx)
}

func (q *queue) Submit(ctx context.Context) (bool, error) { return q.inTurn(ctx, q.submit) }

func (q *queue) Resume(ctx context.Context, job jobs.Job) error {
	err := q.steer(ctx, state.Resume, job)
	if fault.Refused(err) {
		return nil // it counts as resumed, so it is given up next
	}
	return err
}

func (q *queue) GiveUp(ctx context.Context, job jobs.Job) error {
	return q.steer(ctx, state.Discard, job)
}

func (q *queue) steer(ctx context.Context, kind state.Kind, job jobs.Job) error {
	failure, err := q.Kylin.Failure(ctx, job.ID)
	if err != nil {
		return err
	}
	return execute.All(ctx, q.Executor, state.Action{Kind: kind, Cause: state.Because(reason.BuildFailed, failure), Model: q.Store.OwnJobs.Get(job.ID).Model, Job: job.ID})
}

// Passing takes a refused read for an outage too: Kylin throws all kinds of errors while it starts.
func (q *queue) Passing(err error) bool {
	if execute.Withheld(err).Exists() { // the next poll sees the pause
		return true
	}
	lasting := execute.NotDone(err) || kylinapi.HasCode(err, kylinapi.CodeAccessDenied) || kylinapi.HasCode(err, kylinapi.CodeProjectUnknown)
	return fault.Temporary(err) || fault.Refused(err) && !lasting
}

// Waiting shows progress at every poll, and logs only when the cause of the wait changes.
func (q *queue) Waiting(s jobs.State, window time.Duration, err error) {
	own := slices.IndexFunc(s.Own, func(j jobs.Job) bool { return j.Status.Active() })
	cause := ""
	switch {
	case err != nil:
		cause = "waiting for Kylin to answer"
		q.progress("%s", cause)
	case own >= 0:
		q.progress("building %s: %.0f%%", s.Own[own].Subject, 100*s.Own[own].Progress)
	case window > 0:
		cause = "waiting for the build window"
		q.progress("%s, which opens in %s", cause, human.Duration(window))
	default:
		cause = "waiting for " + human.Count(s.Active, "running job")
		q.progress("%s", cause)
	}
	switch {
	case cause == "" || cause == q.waitingFor:
	case err != nil:
		q.Log.Warn(cause, "error", err)
	default:
		q.Log.Info(cause)
	}
	q.waitingFor = cause
}
