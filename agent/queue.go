package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// source supplies the jobs for the sequencer.
type source interface {
	queued() bool
	submit(ctx context.Context) (bool, error)
}

// queue is a project as the sequencer sees it.
type queue struct {
	*project
	source
	waitingFor string
}

func (p *project) sequence(ctx context.Context, from source) error {
	build := p.known.Settings.Build
	sequencer := jobs.Sequencer{Clock: p.Clock, MaxConcurrent: build.MaxConcurrent, Window: build.Window.Wait, Deadline: p.deadline}
	return sequencer.Run(ctx, &queue{project: p, source: from})
}

func (q *queue) Poll(ctx context.Context) (state jobs.State, err error) {
	look, acted := q.watch, len(q.result.Actions)
	if q.checkDue() {
		look = q.guard
	}
	if err = look(ctx); err == nil && len(q.result.Actions) > acted {
		err = q.listJobs(ctx)
	}
	if err == nil {
		err = q.followJobs(ctx)
	}
	if err != nil {
		return state, err
	}
	for _, j := range q.unfinished {
		if j.Status.Active() {
			state.Active++
		}
		if record := q.jobs[j.ID]; record != nil {
			state.Own = append(state.Own, jobs.Job{Job: j, Resumed: record.Resumed})
		}
	}
	state.Queued = q.queued()
	return state, nil
}

// watch is the guard for just the models that the agent is building, which a person may switch off.
func (q *queue) watch(ctx context.Context) error {
	if err := q.listJobs(ctx); err != nil {
		return err
	}
	for _, j := range slices.Clone(q.unfinished) {
		if !q.known.OwnsJob(j) || q.known.Model(j.ModelID) == nil {
			continue
		}
		if err := q.listModels(ctx, j.ModelID); err != nil {
			return err
		}
		if m := q.known.Model(j.ModelID); m != nil {
			if err := q.protect(ctx, m); err != nil {
				return err
			}
		}
	}
	return q.settlePending(ctx)
}

func (q *queue) Submit(ctx context.Context) (bool, error) { return q.submit(ctx) }

func (q *queue) Resume(ctx context.Context, job jobs.Job) error {
	err := q.steer(ctx, plan.Resume, job)
	if q.refused(err) {
		return nil // it counts as resumed, so it is given up next
	}
	return err
}

func (q *queue) GiveUp(ctx context.Context, job jobs.Job) error {
	return q.steer(ctx, plan.Discard, job)
}

func (q *queue) steer(ctx context.Context, kind plan.Kind, job jobs.Job) error {
	failure, err := q.api.Failure(ctx, job.ID)
	if q.refused(err) {
		failure = err.Error()
	} else if err != nil {
		return err
	}
	return q.do(ctx, plan.Action{Kind: kind, Cause: plan.Cause{Reason: reason.BuildFailed, Detail: failure}, Model: q.jobs[job.ID].Model, Job: job.ID})
}

// Passing takes a refused read for an outage too: Kylin throws all kinds of errors while it starts.
func (q *queue) Passing(err error) bool {
	_, write := errors.AsType[notDone](err)
	return q.passing(err) || !write && q.refused(err) && !kylinapi.HasCode(err, kylinapi.CodeAccessDenied) && !kylinapi.HasCode(err, kylinapi.CodeProjectUnknown)
}

// passing reports whether the same request may work later.
func (p *project) passing(err error) bool {
	_, ledgerFailed := errors.AsType[*ledger.Error](err)
	stopped := errors.Is(err, context.Canceled) || errors.Is(err, jobs.ErrDeadline)
	return !ledgerFailed && !stopped && !kylinapi.Refused(err)
}

// Waiting shows progress at every poll, and logs only when the cause of the wait changes.
func (q *queue) Waiting(state jobs.State, window time.Duration, err error) {
	own := slices.IndexFunc(state.Own, func(j jobs.Job) bool { return j.Status.Active() })
	cause, before := "", q.waitingFor
	switch {
	case err != nil:
		cause = "waiting for Kylin to answer"
		q.progress("%s", cause)
	case own >= 0:
		q.progress("building %s: %.0f%%", state.Own[own].Subject, 100*state.Own[own].Progress)
	case window > 0:
		cause = "waiting for the build window"
		q.progress("%s, which opens in %s", cause, human.Duration(window))
	default:
		cause = "waiting for " + human.Count(state.Active, "running job")
		q.progress("%s", cause)
	}
	switch q.waitingFor = cause; {
	case cause == "" || cause == before:
	case err != nil:
		q.log.Warn(cause, "error", err)
	default:
		q.log.Info(cause)
	}
}
