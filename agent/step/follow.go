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
	finished bool            // some job went well
	failed   map[string]bool // the models whose job has failed, by id
}

// AnyFinished reports whether a job has gone well.
func (s *Follow) AnyFinished() bool { return s.finished }

// Run concludes the agent's jobs that have left the list of unfinished ones.
func (s *Follow) Run(ctx context.Context) error {
	f := s.Store.Facts()
	for _, id := range slices.Sorted(maps.Keys(f.OwnJobs)) {
		if slices.ContainsFunc(f.Jobs, func(j kylinapi.Job) bool { return j.ID == id }) {
			continue
		}
		job, found, err := s.Kylin.Job(ctx, id)
		if found && !job.Status.Final() { // it was submitted, or the list shifted, while the list was read
			s.Store.SeeJob(job)
		} else if err == nil {
			err = s.conclude(ctx, f.OwnJobs[id], job)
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
	if record.Kind != state.Sample {
		if m, err = s.Kylin.Model(ctx, record.Model.ID); err != nil {
			return err
		}
	}
	e := ledger.Entry{At: s.Store.Now(), Action: state.Action{Kind: record.Kind, Model: record.Model, Job: record.ID}}
	e.Outcome, e.Note = load.Outcome(record, job, m)
	switch e.Outcome {
	case state.Finished:
		s.finished = true
		s.Store.NoteFinished(record)
	case state.Failed:
		s.fail(record.Model.ID, record.Kind, fmt.Errorf("%s of %s: %s", record.Kind, record.Model.Name, e.Note))
	}
	took := job.Duration.Duration()
	cost := workload.Payback{BuildTime: took}
	if record.Kind == state.Refresh {
		cost = workload.Payback{RefreshTime: took}
	}
	s.Store.OwnJobs.Delete(record.ID)
	s.Report.Did(e.Action, e.Outcome, e.Note, took)
	return s.Store.Save(ledger.Note(e), ledger.AddPayback(record.Model.ID, cmp.Or(job.Ended.Time(), e.At), cost))
}

func (s *Follow) fail(modelID string, kind state.Kind, err error) {
	if s.failed == nil {
		s.failed = map[string]bool{}
	}
	s.failed[modelID] = true
	s.Store.NoteFailure(modelID, kind, err)
	s.Report.Fail(err)
}
