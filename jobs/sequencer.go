// Package jobs sequences builds on a shared cluster. It waits for a free slot, submits one job, watches
// it, and submits the next. What to build, and every write, belong to the [Queue].
package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// The wait between polls is an eighth of the time since the last change, within these bounds. So the
// cluster idles for a small part of a short job, and a long job costs few requests.
const (
	shortestPoll = 200 * time.Millisecond
	longestPoll  = 14 * time.Second
)

// Why a sequencer stops with work left. Running jobs are left running.
var (
	ErrDeadline     = errors.New("the deadline cut the work short")
	ErrWindowClosed = errors.New("builds are waiting, and the build window does not open before the deadline")
)

// Queue is one project's work.
type Queue interface {
	// Poll looks at the cluster, and deals with the jobs that have ended.
	Poll(ctx context.Context) (State, error)
	// Submit takes the next step towards a job. It reports false if nothing can start now.
	Submit(ctx context.Context) (bool, error)
	Resume(ctx context.Context, job Job) error
	GiveUp(ctx context.Context, job Job) error
	// Passing reports whether an error is an outage to ride out.
	Passing(err error) bool
	// Waiting is told what the sequencer waits for. err is set during an outage.
	Waiting(state State, window time.Duration, err error)
}

// State is what a poll saw.
type State struct {
	Active int   // pending and running jobs, whoever submitted them
	Own    []Job // the queue's unfinished jobs
	Queued bool  // there is more to submit
}

// Job is one of the queue's own jobs.
type Job struct {
	kylinapi.Job
	Resumed bool
}

// Sequencer runs a queue to its end.
type Sequencer struct {
	Clock         Clock
	MaxConcurrent int
	Window        func(now time.Time) time.Duration // how long until jobs may start
	Deadline      time.Time
}

// Run returns when nothing is queued and none of the queue's jobs is running. A failed job is resumed
// once, and then given up. A job that somebody paused is theirs to resume.
func (s Sequencer) Run(ctx context.Context, q Queue) error {
	state, err := q.Poll(ctx)
	if err != nil {
		return err
	}
	for changed := s.Clock.Now(); ; {
		acted, window := false, s.Window(s.Clock.Now())
		if err == nil {
			acted, err = s.step(ctx, q, state, window == 0)
		}
		now := s.Clock.Now()
		watching := slices.ContainsFunc(state.Own, func(j Job) bool { return j.Status.Active() })
		switch {
		case err != nil && !q.Passing(err):
			return err
		case err == nil && !acted && !watching && !state.Queued && failed(state) == nil:
			return nil
		case !now.Before(s.Deadline):
			return errors.Join(ErrDeadline, err)
		case err == nil && !acted && !watching && !now.Add(window).Before(s.Deadline):
			return ErrWindowClosed
		case err == nil && acted:
			changed = now
		default:
			q.Waiting(state, window, err)
			if err := s.Clock.Sleep(ctx, min(max(now.Sub(changed)/8, shortestPoll), longestPoll)); err != nil {
				return err
			}
		}
		state, err = q.Poll(ctx)
	}
}

// Advance does all that can be done without waiting.
func (s Sequencer) Advance(ctx context.Context, q Queue) error {
	for {
		state, err := q.Poll(ctx)
		if err != nil {
			return err
		}
		if acted, err := s.step(ctx, q, state, s.Window(s.Clock.Now()) == 0); err != nil || !acted {
			return err
		}
	}
}

// step makes at most one change, so that each rests on a fresh poll.
func (s Sequencer) step(ctx context.Context, q Queue, state State, open bool) (acted bool, err error) {
	job := failed(state)
	switch {
	case job != nil && job.Resumed:
		return true, q.GiveUp(ctx, *job)
	case !open || state.Active >= s.MaxConcurrent || !s.Clock.Now().Before(s.Deadline):
		return false, nil
	case job != nil:
		return true, q.Resume(ctx, *job)
	case state.Queued:
		return q.Submit(ctx)
	}
	return false, nil
}

// failed returns a failed job, for choice one that was resumed, since giving it up needs no slot.
func failed(state State) (job *Job) {
	for i, j := range state.Own {
		if j.Status == kylinapi.JobFailed && (job == nil || j.Resumed) {
			job = &state.Own[i]
		}
	}
	return job
}
