package state

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// SeeModels takes in the list of models. If only is given, the list is of that one model.
func (p *Project) SeeModels(listed []kylinapi.Model, only string) {
	p.rewind()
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
	m := p.find(listed.ID)
	if m == nil {
		m = &Model{Record: p.Records.Get(listed.ID), Jobs: p.jobsOf(listed.ID)}
		p.models = append(p.models, m)
	} else if reflect.DeepEqual(m.Model, listed) && m.Record.Online == m.Online() && !m.Record.Offline.Exists() {
		return
	}
	m.Model = listed
	delete(p.copies, m.ID)
	// Records are large, and most listings change none.
	if r := m.Record.listedAs(listed, p.session.Account, p.Now()); !reflect.DeepEqual(r, *m.Record) {
		p.editRecord(m.ID, func(kept *ModelRecord) { *kept = r })
	}
}

func (r ModelRecord) listedAs(m kylinapi.Model, account string, now time.Time) ModelRecord {
	if !r.describes(m) {
		r.Own = madeBy(account, m) && r.Partition == ""
	}
	if !m.Broken() || r.Graph.Fact == "" { // a broken model may have lost its joins
		r.Graph, r.Partition = GraphOf(m), m.Partition.Column
	}
	if now.Sub(r.LateAt).Abs() > latest {
		r.Late, r.LateAt = Cause{}, time.Time{}
	}
	late := r.Late // a write of the agent's that it had given up on may be what took the model offline
	if r.Moving != nil && strings.EqualFold(*r.Moving, r.Partition) {
		r.Moving, late = nil, Cause{Reason: reason.Recutting}
	}
	if r.Online && !m.Online() && !m.Broken() && !r.Offline.Exists() && late.Exists() {
		r.Offline, r.OfflineBuild = late, m.LastBuild
	}
	r.Ref, r.Online, r.Broken, r.Storage = Ref{m.ID, m.Name}, m.Online(), m.Broken(), m.Storage
	r.Gone, r.GoneAt, r.Cost = "", time.Time{}, 0
	if !r.Own || m.Online() || m.LastBuild > r.OfflineBuild {
		r.Offline, r.OfflineBuild = Cause{}, 0
	}
	r.noteDark(now)
	return r
}

// seeMissing notes that a model no longer exists. If the agent did not retire it, a person deleted it.
// A person's own model is forgotten.
func (p *Project) seeMissing(r *ModelRecord) {
	p.models = slices.DeleteFunc(p.models, func(m *Model) bool { return m.ID == r.ID })
	if !r.Own {
		p.Records.Delete(r.ID)
		return
	}
	if r.Gone != "" && !r.Online && len(r.Segments) == 0 {
		return
	}
	p.editRecord(r.ID, func(r *ModelRecord) {
		if r.Gone == "" {
			r.Gone, r.GoneAt = reason.ModelDeleted, p.Now()
		}
		r.Online, r.Hold, r.Watch, r.Segments = false, Cause{}, Watch{}, nil
	})
}
