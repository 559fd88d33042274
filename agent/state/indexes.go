package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// SeeIndexes takes in a model's indexes, and returns those that are new to the ledger.
// dropped has the signatures of the indexes that the agent dropped for want of use.
func (p *Project) SeeIndexes(id string, indexes []Index, dropped map[string]bool) (added []Index) {
	slices.SortFunc(indexes, func(a, b Index) int { return cmp.Compare(a.ID, b.ID) })
	p.edit(id, func(m *Model) {
		old, now := m.Record.Indexes, p.Now()
		m.Indexes, m.Record.Derives = indexes, Derived(m.Joins, indexes)
		m.Record.Indexes = make(map[int64]IndexRecord, len(indexes))
		for _, x := range indexes {
			r, known := old[x.ID]
			if !known {
				added = append(added, x)
				r = IndexRecord{Usage: x.Usage, Idle: now, Returned: dropped[m.Define(x).Signature()]}
				// What the agent's own model was made with is the agent's, even if the ledger was lost.
				r.ByAgent = old == nil && m.Own() && x.Origin == indexopt.Recommended
				r.ToBuild = r.ByAgent
			}
			if x.Usage > r.Usage {
				p.Times.Put(UsageMoved, now)
			}
			m.Record.Indexes[x.ID] = r.seen(x, m.couldAnswer(x, r, now), now)
		}
		for id, r := range old {
			if m.Index(id) == nil && !r.Replaced {
				m.Record.Shrank = now
			}
		}
	})
	return added
}

// couldAnswer overlooks a pause of less than a day that the agent made, or a nightly load would keep every index from being unread.
func (m *Model) couldAnswer(x Index, r IndexRecord, now time.Time) bool {
	paused := m.Own() && r.WasBuilt && (m.Online() || m.Record.Offline.Exists()) && now.Sub(cmp.Or(m.Record.Dark, now)) < 24*time.Hour
	return !r.ToBuild && (paused || x.Built && m.Online())
}

func (r IndexRecord) seen(x Index, couldAnswer bool, now time.Time) IndexRecord {
	if hits := x.Usage - r.Usage; hits > 0 {
		if hits > r.Probes {
			r.Idle, r.LastRead = now, now
		}
		r.Probes = max(r.Probes-hits, 0)
	}
	if !couldAnswer {
		r.Idle, r.HitsFrom = now, now // nobody could have read it
	}
	r.Columns, r.Size = strings.Join(slices.Concat(x.Dimensions, x.Measures), ", "), x.Size
	r.Usage, r.ToBuild, r.WasBuilt = x.Usage, r.ToBuild && !x.Whole(), r.WasBuilt || x.Built
	return r
}

// editIndex changes the record of an index, if the ledger has one.
func (m *Model) editIndex(id int64, change func(*IndexRecord)) {
	if r, ok := m.Record.Indexes[id]; ok {
		change(&r)
		m.Record.Indexes[id] = r
	}
}

// Claim takes as the agent's those of the added indexes that came from a, and reports whether there were any.
// Unless a is certain to have just happened, it goes by their dimensions, since a person may have added others.
func (p *Project) Claim(id string, a Action, added []Index, before map[int64]IndexRecord, certain bool) (found bool) {
	p.edit(id, func(m *Model) {
		for _, x := range added {
			origin := x.Origin == indexopt.Recommended || x.Origin == indexopt.Custom && a.Kind == Restore
			if origin && (certain || slices.Contains(a.Adds, AddedTo(id, x.Index))) {
				found = true
				m.editIndex(x.ID, func(r *IndexRecord) { r.ByAgent, r.ToBuild, r.Requested = true, !x.Whole(), a.Kind == Restore })
			}
		}
		for _, base := range added {
			if found && base.Origin == indexopt.Base {
				m.claimBase(base, before)
			}
		}
	})
	return found
}

// claimBase takes on the building of a base index that a new column brought, if the one that it replaces was
// built or about to be. Left unbuilt, the next refresh or load would leave the model with neither.
func (m *Model) claimBase(base Index, before map[int64]IndexRecord) {
	toBuild := false
	for id, r := range before {
		if kylinapi.IsTableIndex(id) != base.Table {
			continue
		}
		switch old := m.Index(id); {
		case old == nil:
			toBuild = toBuild || r.ToBuild
		case old.Locked && old.Origin == indexopt.Base:
			toBuild = true
			m.editIndex(id, func(r *IndexRecord) { r.Replaced = true })
		}
	}
	m.editIndex(base.ID, func(r *IndexRecord) { r.ToBuild = toBuild })
}

// SeeRecentHits replaces the lifetime usage that stands in for an index's recent hits.
func (p *Project) SeeRecentHits(id string, hits map[int64]int64) {
	p.edit(id, func(m *Model) {
		for index, n := range hits {
			if x := m.Index(index); x != nil {
				x.Hits = n
			}
		}
	})
}

// NoteOwnHits keeps the agent's own queries from counting as reads when Kylin's counters show them.
func (p *Project) NoteOwnHits(hits []kylinapi.Hit) {
	for _, hit := range hits {
		p.edit(hit.ModelID, func(m *Model) { m.editIndex(hit.Index, func(r *IndexRecord) { r.Probes++ }) })
	}
}

// SeeUsage notes that the usage counters of all models have been read. It returns how far each has moved, by id.
func (p *Project) SeeUsage() map[string]int64 {
	reads, started := map[string]int64{}, p.session.Started
	for _, m := range p.models {
		if m.Usage > m.Record.Usage {
			reads[m.ID] = m.Usage - m.Record.Usage
			p.Times.Put(UsageMoved, p.Now())
		}
		p.edit(m.ID, func(m *Model) { m.Record.Usage = m.Usage })
	}
	if !p.Times.Get(UsageMoved).Before(started) {
		p.Times.Put(UsageCounted, p.Times.Get(UsageSeen))
	}
	p.Times.Put(UsageSeen, started)
	if p.Times.Get(UsageMoved).IsZero() {
		p.Times.Put(UsageMoved, started.Add(-1)) // the counters are watched from here on
	}
	return reads
}

// Decision says whether an index goes, and why.
type Decision struct {
	Cause
	Goes  bool
	Cover int64     // takes over its queries
	Due   time.Time // for one that stays: when it goes, unless it is read
}

// NoteDecisions keeps the decisions on a model's indexes, by id. A cover takes over the reads of an index that goes.
func (p *Project) NoteDecisions(id string, decisions map[int64]Decision) {
	p.edit(id, func(m *Model) {
		for _, x := range m.Indexes {
			d, gone := decisions[x.ID], m.Record.Indexes[x.ID]
			m.editIndex(x.ID, func(r *IndexRecord) { r.Reason, r.Due = d.Reason, d.Due })
			if !d.Goes || d.Reason != reason.Included && d.Reason != reason.Similar {
				continue
			}
			m.editIndex(d.Cover, func(r *IndexRecord) {
				r.Idle, r.Returned = workload.Later(r.Idle, gone.Idle), r.Returned || gone.Returned
				r.HitsFrom = workload.Later(r.HitsFrom, gone.HitsFrom)
				if x.Hits > 0 {
					r.HitsFrom = p.Now()
				}
			})
		}
	})
}
