package state

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// TagPrefix starts the tag of every job that the agent submits.
const TagPrefix = "kylin-autopilot:"

// JobRecord is a job of the agent's whose end has not been seen.
type JobRecord struct {
	ID        string             `json:"id"`
	Model     Ref                `json:"model"`
	Kind      Kind               `json:"kind"`
	Submitted time.Time          `json:"submitted"`
	Status    kylinapi.JobStatus `json:"status"`
	Resumed   bool               `json:"resumed,omitzero"`
	Discarded Cause              `json:"discarded,omitzero"` // by the agent
}

// SeeJobs takes in the list of unfinished jobs. It adopts those of the agent's that the ledger lacks.
func (p *Project) SeeJobs(unfinished []kylinapi.Job) {
	p.jobs = unfinished
	for _, m := range p.models {
		if jobs := p.jobsOf(m.ID); !slices.Equal(jobs, m.Jobs) {
			m.Jobs = jobs
			delete(p.copies, m.ID)
		}
	}
	facts := Facts{Session: p.session}
	for _, j := range unfinished {
		if !p.OwnJobs.Has(j.ID) && facts.OwnsJob(j) {
			p.OwnJobs.Put(j.ID, JobRecord{ID: j.ID, Model: Ref{j.ModelID, j.Subject}, Kind: kindOf(j), Submitted: j.Created.Time().UTC()})
		}
		if p.OwnJobs.Get(j.ID).Status != j.Status {
			p.editJob(j.ID, func(r *JobRecord) { r.Status = j.Status })
		}
	}
}

// SeeJob takes in an unfinished job that the list left out.
func (p *Project) SeeJob(j kylinapi.Job) { p.SeeJobs(append(p.jobs, j)) }

func (p *Project) jobsOf(modelID string) (jobs []kylinapi.Job) {
	for _, j := range p.jobs {
		if j.ModelID == modelID {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func kindOf(j kylinapi.Job) Kind {
	switch j.Name {
	case kylinapi.JobRefresh:
		return Refresh
	case kylinapi.JobSampling:
		return Sample
	}
	return Build
}

func (p *Project) editJob(id string, change func(*JobRecord)) {
	if p.OwnJobs.Has(id) {
		r := p.OwnJobs.Get(id)
		change(&r)
		p.OwnJobs.Put(id, r)
	}
}

// NoteJob records the job that an action has submitted.
func (p *Project) NoteJob(a Action, at time.Time) {
	if !p.OwnJobs.Has(a.Job) {
		p.OwnJobs.Put(a.Job, JobRecord{ID: a.Job, Model: a.Model, Kind: a.Kind, Submitted: at, Status: kylinapi.JobPending})
	}
}

// NoteResumed records that a failed job has had its second chance.
func (p *Project) NoteResumed(id string) { p.editJob(id, func(r *JobRecord) { r.Resumed = true }) }

// NoteDiscarded records that the agent, and no person, discards a job.
func (p *Project) NoteDiscarded(id string, cause Cause) {
	p.editJob(id, func(r *JobRecord) { r.Discarded = cause })
}

// NoteFinished ends a model's run of failures. A refresh that left out the index that fails does not.
func (p *Project) NoteFinished(job JobRecord) {
	p.edit(job.Model.ID, func(m *Model) {
		r := m.Record
		if job.Kind != Refresh || !r.AdditionFails || len(m.ToBuild()) == 0 {
			r.Failures, r.Failure, r.AdditionFails = 0, "", false
		}
	})
}

// NoteFailure counts a job that failed, or that could not be submitted, towards backing off.
func (p *Project) NoteFailure(id string, kind Kind, failure error) {
	p.editRecord(id, func(r *ModelRecord) {
		if addition := kind == Build && r.HasData(); addition != r.AdditionFails {
			r.Failures, r.AdditionFails = 0, addition
		}
		r.Failures, r.Failure, r.FailedAt = r.Failures+1, failure.Error(), p.Now()
	})
}
