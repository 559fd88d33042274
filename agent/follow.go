package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// jobRecord returns the record of one of the agent's unfinished jobs. It adopts one that the ledger lacks.
func (p *project) jobRecord(id string) *plan.JobRecord {
	if p.jobs[id] == nil {
		j := p.unfinished[slices.IndexFunc(p.unfinished, func(j kylinapi.Job) bool { return j.ID == id })]
		p.jobs[id] = &plan.JobRecord{ID: id, Model: plan.Ref{ID: j.ModelID, Name: j.Subject}, Kind: plan.KindOf(j), Submitted: j.Created.Time().UTC()}
	}
	return p.jobs[id]
}

// followJobs compares the agent's jobs with the list of unfinished ones, and concludes those that have left it.
func (p *project) followJobs(ctx context.Context) error {
	ended := maps.Clone(p.jobs)
	for _, j := range p.unfinished {
		if delete(ended, j.ID); !p.known.OwnsJob(j) && p.jobs[j.ID] == nil {
			continue
		}
		if record := p.jobRecord(j.ID); record.Status != j.Status {
			record.Status = j.Status
			if err := p.book.Save(ledger.Jobs.Put(j.ID, record)); err != nil {
				return err
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ended)) {
		job, found, err := p.api.Job(ctx, id)
		switch {
		case err != nil:
			return err
		case found && !job.Status.Final(): // it was submitted, or the list shifted, while the list was read
			p.unfinished = append(p.unfinished, job)
			p.assignJobs()
		default:
			if err := p.conclude(ctx, ended[id], job); err != nil {
				return err
			}
		}
	}
	return nil
}

// conclude records the end of a job. One that has vanished is the zero job, and did not finish.
func (p *project) conclude(ctx context.Context, record *plan.JobRecord, job kylinapi.Job) (err error) {
	var m *plan.Model
	if record.Kind != plan.Sample {
		if m, _, err = p.look(ctx, record.Model.ID); err != nil {
			return err
		}
	}
	now, took := p.now(), job.Duration.Duration()
	e := ledger.Entry{At: now, Action: plan.Action{Kind: record.Kind, Model: record.Model, Job: record.ID}, State: summary.Failed}
	switch why := record.Discarded; {
	case job.Status == kylinapi.JobFinished:
		e.State, e.Note = summary.Finished, "took "+human.Duration(took)
	case why.Reason == reason.BuildFailed:
		e.Note = why.Detail
	case why.Is():
		e.State, e.Note = summary.Cancelled, summary.Explain(why)
	case m == nil && record.Kind != plan.Sample:
		e.State, e.Note = summary.Cancelled, "its model was deleted"
	case job.Status == kylinapi.JobDiscarded:
		e.Note = "somebody discarded the job"
	default:
		e.Note = "the job has vanished from Kylin"
	}
	cost := workload.Payback{BuildTime: took}
	if record.Kind == plan.Refresh {
		cost = workload.Payback{RefreshTime: took}
	}
	changes := []ledger.Change{ledger.Note(e), ledger.Jobs.Remove(record.ID), ledger.AddPayback(record.Model.ID, cmp.Or(job.Ended.Time(), now), cost)}
	switch {
	case m == nil && e.State == summary.Failed:
		p.fail(fmt.Errorf("%s of %s: %s", record.Kind, record.Model.Name, e.Note))
	case m == nil:
	case e.State == summary.Finished && record.Kind == plan.Refresh && m.Record.AdditionFails && len(m.Owed()) > 0:
	case e.State == summary.Finished:
		m.Record.Failures, m.Record.Failure, m.Record.AdditionFails = 0, "", false
	case e.State == summary.Failed:
		p.buildFailed(m, record.Kind, fmt.Errorf("%s of %s: %s", record.Kind, m.Name, e.Note))
	}
	if m != nil {
		changes = append(changes, remember(m)...)
		p.nextCheck = earliest(p.nextCheck, p.known.Expires(m))
	}
	delete(p.jobs, record.ID)
	p.tell(e, took)
	return p.book.Save(changes...)
}

// buildFailed counts towards backing off, and ends this run's tries on the model if it made any.
func (p *project) buildFailed(m *plan.Model, kind plan.Kind, err error) {
	r := m.Record
	if addition := kind == plan.Build && !r.Loaded.IsZero(); addition != r.AdditionFails {
		r.Failures, r.AdditionFails = 0, addition
	}
	r.Failures, r.Failure, r.FailedAt = r.Failures+1, err.Error(), p.now()
	if tries := p.builds[m.ID]; tries != nil {
		tries.failed = true
	}
	p.fail(err)
}
