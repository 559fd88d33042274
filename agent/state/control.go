package state

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// SeePause takes in whether an administrator has paused the project.
func (p *Project) SeePause(paused bool) { p.paused = paused }

// NoteStandDown halts the commands that are under way, which would bring the models back.
func (p *Project) NoteStandDown() { p.Times.Put(StoodDown, p.Now()) }

// Halt says why this command must start nothing more.
func (p *Project) Halt() Cause {
	switch at := p.Times.Get(StoodDown); {
	case p.paused:
		return Cause{Reason: reason.Paused}
	case at.After(p.session.Started) && !at.After(p.Now()): // one in the future comes of a wrong clock
		return Because(reason.StoodDown, "`stand-down` was run meanwhile")
	}
	return Cause{}
}

// Halted says why an action must not happen now. What keeps answers right, and needs no job, always goes on.
func (f Facts) Halted(a Action) Cause {
	wrongRows := a.Reason == reason.AnswersDiffer || a.Reason == reason.Approximate || a.Reason == reason.NotDeterministic
	switch m := f.Model(a.Model.ID); {
	case a.Protective(), a.Kind == Configure, a.Kind == Tile, a.Kind == Drop && wrongRows:
		return Cause{}
	case a.Kind == BringOnline && f.Halt.Reason == reason.Paused && m != nil && m.Record.Offline.Reason != reason.StoodDown:
		return Cause{}
	}
	return f.Halt
}

// Veto is work that a person took back, and that stays away until `retry`. It has either a Job or an Index.
type Veto struct {
	Model Ref    `json:"model"`
	Job   string `json:"job,omitzero"`  // that a person discarded
	Adds  bool   `json:"adds,omitzero"` // the job added indexes to data that is loaded, so refreshes go on
	Index *Ban   `json:"index,omitzero"`
}

// Bars reports whether an index on a fact table is the one that was taken back.
func (v Veto) Bars(fact string, x indexopt.Index) bool {
	return v.Index != nil && v.Index.Bars(fact, x) &&
		BanOn(fact, x).Bars(fact, indexopt.Index{Table: v.Index.Table, Dimensions: v.Index.Dimensions, Measures: v.Index.Measures})
}

// NoteTakenBack keeps dropped indexes from being made again.
func (p *Project) NoteTakenBack(dropped []Definition) {
	for _, d := range dropped {
		index := BanOn(d.Fact, indexopt.Index{Table: d.Table, Dimensions: d.Dimensions, Measures: d.Measures})
		p.Vetoes.Put(d.Signature(), Veto{Model: d.Model, Index: &index})
	}
}

// NoteJobVetoed keeps a job that a person discarded from being submitted again.
func (p *Project) NoteJobVetoed(job JobRecord) {
	p.Vetoes.Put(job.Model.ID, Veto{Model: job.Model, Job: job.ID, Adds: job.Adds})
}

// Retry forgets what held a shape back: a person's veto, failed builds, the deletion of its model, or the size of its table.
func (p *Project) Retry(s workload.Shape) {
	p.RetryModel(s.ModelID, s.Reason == reason.TakenBack)
	p.Bans.Delete(s.ID.String())
	if s.Reason == reason.TooLarge || s.Reason == reason.ProbeFailed {
		for sql := range p.Results.all() {
			p.Results.Delete(sql)
		}
	}
}

// RetryModel forgets a model's deletion and its failed or discarded jobs, and if asked to, the indexes that were taken back.
func (p *Project) RetryModel(id string, indexes bool) {
	if r := p.Records.Get(id); r != nil && r.Gone != "" {
		p.Records.Delete(id)
	}
	p.editRecord(id, func(r *ModelRecord) { r.Failures = 0 })
	for key, v := range p.Vetoes.all() {
		if v.Model.ID == id && (indexes || v.Index == nil) {
			p.Vetoes.Delete(key)
		}
	}
}

// Change is something that a run created, added or dropped, as `undo` needs it.
type Change struct {
	Run      int64         `json:"run"`
	Entry    int64         `json:"entry"` // in the journal
	At       time.Time     `json:"at"`
	Kind     Kind          `json:"kind"`
	Model    Ref           `json:"model"`
	Indexes  []int64       `json:"indexes,omitzero"`
	Replaced []int64       `json:"replaced,omitzero"` // base indexes
	Shapes   []sqlshape.ID `json:"shapes,omitzero"`
	Note     string        `json:"note,omitzero"`
	Undone   bool          `json:"undone,omitzero"`
}

// JobCost is how long a past job took, and about how much of the source it read.
type JobCost struct {
	Bytes int64         `json:"bytes"`
	Took  time.Duration `json:"took"`
}

// KeptJobCosts is how many of the latest jobs an estimate goes by.
const KeptJobCosts = 50

// NoteJobCost learns from a job that went well.
func (p *Project) NoteJobCost(cost JobCost) {
	costs := append(slices.Clone(p.JobCosts.Get("")), cost)
	p.JobCosts.Put("", costs[max(len(costs)-KeptJobCosts, 0):])
}
