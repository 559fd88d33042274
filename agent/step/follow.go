package step

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/load"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Follow sees the agent's jobs to their end.
type Follow struct {
	Base
	finished  []state.JobRecord
	cancelled []string        // the models, once for each job
	failed    map[string]bool // the models whose job has failed, by id
}

// AnyFinished reports whether a job has gone well.
func (s *Follow) AnyFinished() bool { return len(s.finished) > 0 }

// Run concludes the agent's jobs that have left the list of unfinished ones.
func (s *Follow) Run(ctx context.Context) error {
	f := s.Store.Facts()
	for _, id := range slices.Sorted(maps.Keys(f.OwnJobs)) {
		if slices.ContainsFunc(f.Jobs, func(j kylinapi.Job) bool { return j.ID == id }) {
			continue
		}
		job, found, err := s.Kylin.Job(ctx, id)
		switch record := f.OwnJobs[id]; {
		case err != nil:
		case record.Discarded.Exists() && s.Store.Versions.Has(id) && !job.Status.Final(): // this node has yet to see that
			job.Status = kylinapi.JobDiscarded
			err = s.conclude(ctx, record, job)
		case found && !job.Status.Final(): // it was submitted, or the list shifted, while the list was read
			s.Store.SeeJob(job)
		case !found && f.Now.Sub(record.Submitted) < 2*state.Lag: // it has yet to reach this node
			s.Store.SeeJob(kylinapi.Job{ID: id, Status: kylinapi.JobPending, ModelID: record.Model.ID, Subject: record.Model.Name,
				Created: kylinapi.Millis(record.Submitted.UnixMilli()), Name: record.Kind.JobName(), Tag: state.TagPrefix})
		default:
			err = s.conclude(ctx, record, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// conclude records the end of a job. One that has vanished is the zero job.
func (s *Follow) conclude(ctx context.Context, record state.JobRecord, job kylinapi.Job) (err error) {
	var m *state.Model
	switch {
	case record.Kind == state.Sample:
	case job.Status == kylinapi.JobFinished:
		m, err = s.Kylin.ModelAfter(ctx, job, record)
	default:
		m, err = s.Kylin.Model(ctx, record.Model.ID)
	}
	if err != nil {
		return err
	}
	e := ledger.Entry{At: s.Store.Now(), Action: state.Action{Kind: record.Kind, Model: record.Model, Job: record.ID}}
	e.Action.Outline.Estimate = record.Estimate
	e.Outcome, e.Note = load.Outcome(record, job, m)
	switch e.Outcome {
	case state.Finished:
		s.finished = append(s.finished, record)
		s.Store.NoteFinished(record)
		if bytes := record.Estimate.SourceBytes; bytes > 0 {
			s.Store.NoteJobCost(state.JobCost{Bytes: bytes, Took: job.Duration.Duration()})
		}
	case state.Cancelled:
		s.cancelled = append(s.cancelled, record.Model.ID)
	case state.Failed:
		s.fail(record.Model.ID, record.Adds, fmt.Errorf("%s of %s: %s", record.Kind, record.Model.Name, e.Note))
	}
	if load.DiscardedByPerson(record, job, m) {
		s.Store.NoteJobVetoed(record)
	}
	took := job.Duration.Duration()
	cost := workload.Payback{BuildTime: took}
	if record.Kind == state.Refresh || record.Kind != state.Sample && len(record.Days) > 0 && !record.NewWork {
		cost = workload.Payback{RefreshTime: took}
	}
	if record.NewWork {
		s.Store.Spend(state.NewWork, took)
	}
	s.Store.NoteEnded(record.ID)
	s.Store.OwnJobs.Delete(record.ID)
	s.Report.Did(e.Action, e.Outcome, e.Note, took)
	return s.Store.Save(ledger.Note(e), ledger.AddPayback(record.Model.ID, cmp.Or(job.Ended.Time(), e.At), cost))
}

func (s *Follow) fail(modelID string, addition bool, err error) {
	if s.failed == nil {
		s.failed = map[string]bool{}
	}
	s.failed[modelID] = true
	s.Store.NoteFailure(modelID, addition, err)
	s.Report.Fail(err)
}

func (s *Follow) cancellations(modelID string) (n int) {
	for _, id := range s.cancelled {
		if id == modelID {
			n++
		}
	}
	return n
}
