package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Project is what is known of one project. It is not safe for concurrent use.
type Project struct {
	Name   string // as Kylin spells it, which writes need
	Server Server

	// The ledger keeps these.
	Records   Table[*ModelRecord] // of existing and gone models, by id
	OwnJobs   Table[JobRecord]    // by id
	Live      Table[workload.Live]
	Results   Table[ProbeResult]
	Snapshots Table[map[string]time.Time] // one, with an empty key
	Times     Table[time.Time]

	session Session
	clock   func() time.Time
	models  []*Model          // by name
	copies  map[string]*Model // what the facts hold, until the model changes
	jobs    []kylinapi.Job
}

// New returns a project of which nothing is known. clock tells Kylin's time.
func New(name string, session Session, clock func() time.Time) *Project {
	return &Project{Name: name, session: session, clock: clock, copies: map[string]*Model{}}
}

// Now is the time by Kylin's clock, which stamps everything that the agent compares it with.
func (p *Project) Now() time.Time { return p.clock() }

// Facts returns a copy of what is known now.
func (p *Project) Facts() Facts {
	f := Facts{Session: p.session, Now: p.Now(), Kylin: p.Server, Models: make([]*Model, len(p.models)), Jobs: slices.Clone(p.jobs),
		OwnJobs: p.OwnJobs.all(), Live: p.Live.all(), Snapshots: maps.Clone(p.Snapshots.Get("")), Results: p.Results.all(), Times: p.Times.all()}
	for i, m := range p.models {
		f.Models[i] = p.copyOf(m)
	}
	for _, r := range p.Records.rows {
		if r.Gone != "" && r.Own {
			f.Gone = append(f.Gone, r.clone())
		}
	}
	slices.SortFunc(f.Gone, func(a, b *ModelRecord) int { return cmp.Or(b.GoneAt.Compare(a.GoneAt), cmp.Compare(a.ID, b.ID)) })
	return f
}

// Model returns a copy of the model with that id, or nil.
func (p *Project) Model(id string) *Model {
	if m := p.find(id); m != nil {
		return p.copyOf(m)
	}
	return nil
}

func (p *Project) find(id string) *Model {
	return Find(p.models, func(m *Model) bool { return m.ID == id })
}

func (p *Project) copyOf(m *Model) *Model {
	if p.copies[m.ID] == nil {
		p.copies[m.ID] = m.clone()
	}
	return p.copies[m.ID]
}

// edit changes a model or its record, if the model exists.
func (p *Project) edit(id string, change func(*Model)) {
	if m := p.find(id); m != nil {
		p.editRecord(id, func(*ModelRecord) { change(m) })
	}
}

// editRecord changes the record of a model, which may be gone.
func (p *Project) editRecord(id string, change func(*ModelRecord)) {
	if r := p.Records.Get(id); r != nil {
		change(r)
		p.Records.Put(id, r)
		delete(p.copies, id)
	}
}

// Reloaded follows a new load of the tables, which another process has changed.
func (p *Project) Reloaded() {
	clear(p.copies)
	p.models = slices.DeleteFunc(p.models, func(m *Model) bool { return !p.Records.Has(m.ID) })
	for _, m := range p.models {
		m.Record = p.Records.Get(m.ID)
	}
}

// SeeModels takes in the list of models. If only is given, the list is of that one model.
func (p *Project) SeeModels(listed []kylinapi.Model, only string) {
	missing := maps.Clone(p.Records.rows)
	for _, entry := range listed {
		delete(missing, entry.ID)
		p.Name = cmp.Or(entry.Project, p.Name)
		p.seeModel(entry)
	}
	for id, r := range missing {
		if only == "" || only == id {
			p.seeMissing(r)
		}
	}
	slices.SortFunc(p.models, func(a, b *Model) int { return cmp.Compare(a.Name, b.Name) })
}

func (p *Project) seeModel(listed kylinapi.Model) {
	if !p.Records.Has(listed.ID) {
		p.Records.Put(listed.ID, &ModelRecord{FirstSeen: p.Now(), Usage: listed.Usage})
	}
	if p.find(listed.ID) == nil {
		p.models = append(p.models, &Model{Model: listed, Record: p.Records.Get(listed.ID), Jobs: p.jobsOf(listed.ID)})
	}
	p.edit(listed.ID, func(m *Model) {
		m.Model = listed
		r := m.Record
		if r.Name != listed.Name || r.Partition != listed.Partition.Column {
			r.Own = madeBy(p.session.Account, listed)
		}
		r.Ref, r.Partition, r.Online, r.Broken, r.Storage = m.Ref(), listed.Partition.Column, m.Online(), m.Broken(), listed.Storage
		r.Gone, r.GoneAt, r.Cost = "", time.Time{}, 0
		if !m.Broken() || r.Graph.Fact == "" { // a broken model may have lost its joins
			r.Graph = GraphOf(listed)
		}
		if !r.Own || m.Online() || (!m.Broken() && listed.LastBuild != r.OfflineBuild) {
			r.Offline, r.OfflineBuild = Cause{}, 0
		}
	})
}

// seeMissing notes that a model no longer exists. If the agent did not retire it, a person deleted it.
// A person's own model is forgotten.
func (p *Project) seeMissing(r *ModelRecord) {
	p.models = slices.DeleteFunc(p.models, func(m *Model) bool { return m.ID == r.ID })
	if !r.Own {
		p.Records.Delete(r.ID)
		return
	}
	p.editRecord(r.ID, func(r *ModelRecord) {
		if r.Gone == "" {
			r.Gone, r.GoneAt = reason.ModelDeleted, p.Now()
		}
		r.Online, r.Hold = false, Cause{}
	})
}

// SeeSegments takes in a model's segments.
func (p *Project) SeeSegments(id string, segments []kylinapi.Segment) {
	p.edit(id, func(m *Model) {
		m.Segments = slices.DeleteFunc(segments, func(s kylinapi.Segment) bool { return !s.Ready() })
		slices.SortFunc(m.Segments, func(a, b kylinapi.Segment) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
		m.Record.LastBuild, m.Record.Segments = m.LastBuild, nil
		for _, s := range m.Segments {
			m.Record.Segments = append(m.Record.Segments, recordOf(s))
		}
	})
}

// SeeRecommendations takes in what Kylin recommends for a model.
func (p *Project) SeeRecommendations(id string, pending []kylinapi.Recommendation) {
	p.edit(id, func(m *Model) { m.Recommended = pending })
}

// Hide notes that Kylin does not show a model's segments or indexes.
func (p *Project) Hide(id string) { p.edit(id, func(m *Model) { m.Hidden = true }) }

// NoteOffline records that the agent, and no person, takes a model offline.
func (p *Project) NoteOffline(id string, cause Cause) {
	p.edit(id, func(m *Model) { m.Record.Offline, m.Record.OfflineBuild = cause, m.LastBuild })
}

// NoteRetired records that a model goes by the agent's decision.
func (p *Project) NoteRetired(a Action, at time.Time) {
	p.editRecord(a.Model.ID, func(r *ModelRecord) { r.Gone, r.GoneAt, r.Cost = a.Reason, at, a.Cost })
}

// NoteHold keeps why work on a model is held back. A cause that needs a person outranks later ones.
func (p *Project) NoteHold(id string, cause Cause) {
	p.editRecord(id, func(r *ModelRecord) {
		if !r.Hold.Reason.NeedsPerson() {
			r.Hold = cause
		}
	})
}

// ClearHold comes before a run decides on a model again.
func (p *Project) ClearHold(id string) { p.editRecord(id, func(r *ModelRecord) { r.Hold = Cause{} }) }

// NoteSubmitted lifts the ban on the agent's model for a live table.
func (p *Project) NoteSubmitted(id string) {
	p.editRecord(id, func(r *ModelRecord) { r.Submitted = true })
}

// Retry forgets what held a shape back: failed builds, the deletion of its model, or the size of its table.
func (p *Project) Retry(s workload.Shape) {
	if r := p.Records.Get(s.ModelID); r != nil && r.Gone != "" {
		p.Records.Delete(r.ID)
	}
	p.editRecord(s.ModelID, func(r *ModelRecord) { r.Failures = 0 })
	if s.Reason == reason.TooLarge {
		for sql := range p.Results.all() {
			p.Results.Delete(sql)
		}
	}
}
