package state

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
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
	Days      source.Spans       `json:"days,omitzero"` // empty if they are not known
	Segments  []string           `json:"segments,omitzero"`
	Indexes   []int64            `json:"indexes,omitzero"`
	NewWork   bool               `json:"new_work,omitzero"`
	Adds      bool               `json:"adds,omitzero"` // indexes, to data that is loaded
	Estimate  Estimate           `json:"estimate,omitzero"`
	Status    kylinapi.JobStatus `json:"status"`
	Resumed   bool               `json:"resumed,omitzero"`
	ResumedAt time.Time          `json:"resumed_at,omitzero"`
	FailedAt  kylinapi.Millis    `json:"failed_at,omitzero"` // the end that it had then
	Discarded Cause              `json:"discarded,omitzero"` // by the agent
}

// SeeJobs takes in the list of unfinished jobs. It adopts those of the agent's that the ledger lacks.
func (p *Project) SeeJobs(unfinished []kylinapi.Job) {
	// A node that lags still lists a job that has ended, and still shows one that was resumed as failed.
	unfinished = slices.DeleteFunc(slices.Clone(unfinished), func(j kylinapi.Job) bool { return p.Versions.Has(j.ID) })
	for i, j := range unfinished {
		if r := p.OwnJobs.Get(j.ID); j.Status == kylinapi.JobFailed && j.Ended == r.FailedAt && p.Now().Sub(r.ResumedAt) < Lag {
			unfinished[i].Status = kylinapi.JobPending
		}
	}
	p.jobs = unfinished
	for _, m := range p.models {
		if jobs := p.jobsOf(m.ID); !slices.Equal(jobs, m.Jobs) {
			m.Jobs = jobs
			delete(p.copies, m.ID)
		}
	}
	facts := Facts{Session: p.session, Models: p.models}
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

var jobNames = map[Kind]string{Build: kylinapi.JobBuild, Refresh: kylinapi.JobRefresh, Merge: kylinapi.JobMerge, Sample: kylinapi.JobSampling}

// JobName is what Kylin calls a job of this kind.
func (k Kind) JobName() string { return jobNames[k] }

func kindOf(j kylinapi.Job) Kind {
	for kind, name := range jobNames {
		if name == j.Name {
			return kind
		}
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
	p.editJob(a.Job, func(r *JobRecord) {
		r.Segments, r.Days, r.Indexes, r.NewWork, r.Adds = a.Segments, a.Days, a.Indexes, a.NewWork, a.AddsIndexes
		r.Estimate = a.Outline.Estimate
	})
}

// NoteResumed records that a failed job has had its second chance.
func (p *Project) NoteResumed(id string) {
	for _, j := range p.jobs {
		if j.ID == id {
			p.editJob(id, func(r *JobRecord) { r.Resumed, r.ResumedAt, r.FailedAt = true, p.Now(), j.Ended })
		}
	}
}

// NoteDiscarded records that the agent, and no person, discards a job.
func (p *Project) NoteDiscarded(id string, cause Cause) {
	p.editJob(id, func(r *JobRecord) { r.Discarded = cause })
	if cause.Reason == reason.SourceChanged {
		p.spoiled[p.OwnJobs.Get(id).Model.ID]++
	}
}

// NoteEnded records that a job is over, whatever a later list says.
func (p *Project) NoteEnded(id string) {
	p.Versions.Put(id, Version{Replaced: map[uint64]time.Time{0: p.Now()}})
	p.SeeJobs(p.jobs)
}

// NoteFinished ends a model's run of failures. A job that left out the index that fails does not.
func (p *Project) NoteFinished(job JobRecord) {
	p.edit(job.Model.ID, func(m *Model) {
		r := m.Record
		r.Hold = Cause{}
		if job.Adds || !r.AdditionFails || len(m.ToBuild()) == 0 {
			r.Failures, r.Failure, r.AdditionFails = 0, "", false
		}
	})
}

// NoteFailure counts a job that failed, or that could not be submitted, towards backing off.
func (p *Project) NoteFailure(id string, addition bool, failure error) {
	p.editRecord(id, func(r *ModelRecord) {
		if addition != r.AdditionFails {
			r.Failures, r.AdditionFails = 0, addition
		}
		r.Failures, r.Failure, r.FailedAt = r.Failures+1, failure.Error(), p.Now()
	})
}
