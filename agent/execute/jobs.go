package execute

import (
	"context"
	"crypto/rand"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// submission is what the kinds that start a job share.
type submission struct{}

//nolint:unparam // it implements kind
func (submission) prepare(_ context.Context, p *Live, e *entry) error {
	settings := p.Store.Facts().Settings.Build
	p.Store.NoteLoading(e.Action)
	e.Action.Tag = state.TagPrefix + rand.Text()
	e.job = kylinapi.JobOptions{Priority: settings.Priority, YarnQueue: settings.YarnQueue, Tag: e.Action.Tag}
	return nil
}

// confirm goes by the job's tag if the reply with its id was lost.
func (submission) confirm(ctx context.Context, p *Project, e *entry) (found bool, err error) {
	a := &e.Action
	if a.Job == "" {
		a.Job, err = p.Kylin.JobTagged(ctx, a.Tag, e.At)
	}
	if a.Job != "" {
		p.Store.NoteJob(*a, e.At)
	}
	return a.Job != "", err
}

type build struct{ submission }

func (build) send(ctx context.Context, w Writer, e *entry) (err error) {
	e.Action.Job, err = w.BuildIndexes(ctx, e.Action.Model.ID, e.Action.Segments, e.Action.Indexes, e.job)
	return err
}

type refresh struct{ submission }

func (refresh) send(ctx context.Context, w Writer, e *entry) (err error) {
	if a := &e.Action; len(a.Indexes) > 0 {
		a.Job, err = w.RefreshIndexes(ctx, a.Model.ID, a.Segment(), a.Indexes, e.job)
	} else {
		a.Job, err = w.Refresh(ctx, a.Model.ID, a.Segment(), a.AllIndexes, e.job)
	}
	return err
}

type merge struct{ submission }

func (merge) send(ctx context.Context, w Writer, e *entry) (err error) {
	e.Action.Job, err = w.Merge(ctx, e.Action.Model.ID, e.Action.Segments, e.job)
	return err
}

type sample struct{ submission }

func (sample) send(ctx context.Context, w Writer, e *entry) (err error) {
	e.Action.Job, err = w.Sample(ctx, e.Action.Model.Name, e.job)
	return err
}

type resume struct{}

func (resume) prepare(_ context.Context, p *Live, e *entry) error {
	p.Store.NoteResumed(e.Action.Job)
	return nil
}

func (resume) send(ctx context.Context, w Writer, e *entry) error { return w.Resume(ctx, e.Action.Job) }

func (resume) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	if e.acknowledged() {
		return true, nil
	}
	job, found, err := p.Kylin.Job(ctx, e.Action.Job)
	return found && job.Status != kylinapi.JobFailed, err
}

type discard struct{}

func (discard) prepare(_ context.Context, p *Live, e *entry) error {
	p.Store.NoteDiscarded(e.Action.Job, e.Action.Cause)
	return nil
}

func (discard) send(ctx context.Context, w Writer, e *entry) error {
	return w.Discard(ctx, e.Action.Job)
}

func (discard) confirm(ctx context.Context, p *Project, e *entry) (bool, error) {
	if e.acknowledged() {
		p.Store.NoteEnded(e.Action.Job)
		return true, nil
	}
	job, found, err := p.Kylin.Job(ctx, e.Action.Job)
	if job.Status == kylinapi.JobFinished {
		e.Note = "it had just finished"
	}
	return !found || job.Status.Final(), err
}
