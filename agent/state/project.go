package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Project is what is known of one project. It is not safe for concurrent use.
type Project struct {
	Name string // as Kylin spells it, which writes need

	// The ledger keeps these.
	Records   Table[*ModelRecord] // of existing and gone models, by id
	OwnJobs   Table[JobRecord]    // by id
	Sources   Table[Source]       // by table
	Spent     Table[Spending]
	Bans      Table[[]Ban]     // by the shape whose rows were wrong
	Vetoes    Table[Veto]      // by model id for a job, and by signature for an index
	Adoptions Table[Adoption]  // by model id
	JobCosts  Table[[]JobCost] // one, with an empty key
	Names     Table[[]string]  // one, with an empty key
	Versions  Table[Version]
	Servers   Table[Server] // one, with an empty key
	Results   Table[ProbeResult]
	Snapshots Table[map[string]time.Time] // one, with an empty key
	Times     Table[time.Time]

	session   Session
	clock     func() time.Time
	models    []*Model          // by name
	copies    map[string]*Model // what the facts hold, until the model changes
	jobs      []kylinapi.Job
	spoiled   map[string]int
	unsettled map[string]bool
	paused    bool
}

// New returns a project of which nothing is known. clock tells Kylin's time.
func New(name string, session Session, clock func() time.Time) *Project {
	return &Project{Name: name, session: session, clock: clock, copies: map[string]*Model{}, spoiled: map[string]int{}, unsettled: map[string]bool{}}
}

// Now is the time by Kylin's clock, which stamps everything that the agent compares it with.
func (p *Project) Now() time.Time { return p.clock() }

// Server is how Kylin was set up when that was last read.
func (p *Project) Server() Server { return p.Servers.Get("") }

// SeeServer takes in how Kylin is set up.
func (p *Project) SeeServer(s Server) {
	before := p.Server()
	p.Servers.Put("", s)
	for _, m := range p.models {
		if s.ZoneName != before.ZoneName && len(m.Segments) > 0 { // their days depend on it
			p.SeeSegments(m.ID, m.Segments)
		}
	}
	if before.ProjectID == "" || before.ProjectID == s.ProjectID {
		return
	}
	// This is another project under the same name, so no person has deleted the models of the old one.
	for id, r := range p.Records.all() {
		if r.Gone != "" {
			p.Records.Delete(id)
		}
	}
}

// Facts returns a copy of what is known now.
func (p *Project) Facts() Facts {
	f := Facts{Session: p.session, Now: p.Now(), Kylin: p.Server(), Models: make([]*Model, len(p.models)), Jobs: slices.Clone(p.jobs),
		OwnJobs: p.OwnJobs.all(), Sources: p.Sources.all(), Bans: p.Bans.all(), Spent: p.Spent.all(), Spoiled: maps.Clone(p.spoiled), Snapshots: maps.Clone(p.Snapshots.Get("")), Results: p.Results.all(), Times: p.Times.all(),
		Halt: p.Halt(), Vetoes: p.Vetoes.all(), Adoptions: p.Adoptions.all(), JobCosts: p.JobCosts.Get("")}
	for i, m := range p.models {
		f.Models[i] = p.copyOf(m)
	}
	for _, r := range p.Records.rows {
		if r.Gone != "" && r.Own {
			f.Gone = append(f.Gone, r.Clone())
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

// SeeRecommendations takes in what Kylin recommends for a model.
func (p *Project) SeeRecommendations(id string, pending []kylinapi.Recommendation) {
	p.edit(id, func(m *Model) { m.Recommended = pending })
}

// NoteWatch records that something looks at the sources between runs.
func (p *Project) NoteWatch() {
	p.Times.Put(Watched, p.Now())
	p.Times.Delete(Unwatched)
}

// NoteUnsettled records whether a write to some models has yet to be confirmed.
func (p *Project) NoteUnsettled(a Action, unsettled bool) {
	for _, id := range a.Subjects() {
		p.unsettled[id] = unsettled
	}
}

// Unsettled reports whether an action must wait for an earlier write to be confirmed.
func (p *Project) Unsettled(a Action) bool {
	return slices.ContainsFunc(a.Subjects(), func(id string) bool { return p.unsettled[id] })
}

// Hide notes that Kylin does not show a model's segments or indexes.
func (p *Project) Hide(id string) { p.edit(id, func(m *Model) { m.Hidden = true }) }

// NoteOffline records that the agent, and no person, takes a model offline.
func (p *Project) NoteOffline(id string, cause Cause) {
	p.edit(id, func(m *Model) { m.Record.Offline, m.Record.OfflineBuild = cause, m.LastBuild })
}

// NoteWentOffline stands in for a list that cannot be read.
func (p *Project) NoteWentOffline(id string) {
	p.edit(id, func(m *Model) {
		m.Status, m.Record.Online = kylinapi.ModelOffline, false
		// Its last build is not known. Any that has ended by now came before the write.
		m.Record.OfflineBuild = kylinapi.Millis(p.Now().Add(p.session.Clock.Doubt + ClockTolerance).UnixMilli())
	})
}

// RecallModels stands in for a list that cannot be read, with the agent's own models as they were last seen.
func (p *Project) RecallModels() {
	for id, r := range p.Records.rows {
		if r.Own && r.Gone == "" && p.find(id) == nil {
			m := kylinapi.Model{ID: id, Name: r.Name, Fact: r.Graph.Fact, Status: kylinapi.ModelOffline, LastBuild: r.LastBuild, Partition: kylinapi.Partition{Column: r.Partition}}
			if r.Online {
				m.Status = kylinapi.ModelOnline
			}
			p.models = append(p.models, &Model{Model: m, Record: r, Jobs: p.jobsOf(id)})
		}
	}
	slices.SortFunc(p.models, func(a, b *Model) int { return cmp.Compare(a.Name, b.Name) })
}

// NoteMoving records that the agent, and no person, changes a model's partition column. That takes the model offline.
func (p *Project) NoteMoving(id, column string, cause Cause) {
	p.NoteOffline(id, cause)
	p.editRecord(id, func(r *ModelRecord) { r.Moving = &column })
}

// NoteVoided records that a model's cached answers have been voided.
func (p *Project) NoteVoided(id string) {
	p.editRecord(id, func(r *ModelRecord) { r.Voided = p.Now() })
}

// NoteReach records that a model's queries go back to a day.
func (p *Project) NoteReach(id string, day source.Day) {
	if r := p.Records.Get(id); r != nil && (r.Reach == nil || day < *r.Reach) {
		p.editRecord(id, func(r *ModelRecord) { r.Reach = &day })
	}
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
