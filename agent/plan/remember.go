package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// SeeListing brings m and its record up to date with its entry in the list of models.
func (m *Model) SeeListing(listed kylinapi.Model, account string, now time.Time) {
	m.Model = listed
	if m.Record == nil {
		m.Record = &ModelRecord{FirstSeen: now, Usage: listed.Usage}
	}
	r := m.Record
	r.Ref, r.Own, r.Online, r.Broken, r.Storage = m.Ref(), owns(account, listed), m.Online(), m.Broken(), listed.Storage
	r.Gone, r.GoneAt, r.Cost = "", time.Time{}, 0
	if !m.Broken() || r.Graph.Fact == "" { // a broken model may have lost its joins
		r.Graph = GraphOf(listed)
	}
	if !r.Own || m.Online() || (!m.Broken() && listed.LastBuild != r.OfflineBuild) {
		r.Offline, r.OfflineBuild = Cause{}, 0
	}
}

// SeeMissing notes that the model no longer exists. If the agent did not retire it, a person deleted it.
func (r *ModelRecord) SeeMissing(now time.Time) {
	if r.Gone == "" {
		r.Gone, r.GoneAt = reason.ModelDeleted, now
	}
	r.Online, r.Hold = false, Cause{}
}

// SeeSegments brings m and its record up to date with its segments.
func (m *Model) SeeSegments(segments []kylinapi.Segment) {
	m.Segments = slices.DeleteFunc(segments, func(s kylinapi.Segment) bool { return !s.Ready() })
	slices.SortFunc(m.Segments, func(a, b kylinapi.Segment) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
	m.Record.Loaded, m.Record.LastBuild = m.loaded().UTC(), m.LastBuild
}

// SeeIndexes brings m and its record up to date with its indexes. It returns those that are new to the
// ledger, and whether any usage counter moved.
func (m *Model) SeeIndexes(indexes []Index, now time.Time) (added []Index, moved bool) {
	slices.SortFunc(indexes, func(a, b Index) int { return cmp.Compare(a.ID, b.ID) })
	m.Indexes = indexes
	old := m.Record.Indexes
	m.Record.Derives = derived(m.Joins, indexes)
	m.Record.Indexes = make(map[int64]IndexRecord, len(indexes))
	for _, x := range indexes {
		r, known := old[x.ID]
		if !known {
			added = append(added, x)
			// What the agent's own model was made with is the agent's to build, even if the ledger was lost.
			r = IndexRecord{Usage: x.Usage, Idle: now, Owed: old == nil && m.Own() && x.Origin == indexopt.Recommended}
		}
		if hits := x.Usage - r.Usage; hits > 0 {
			moved = true
			if hits > r.Probes {
				r.Idle, r.LastRead = now, now
			}
			r.Probes = max(r.Probes-hits, 0)
		}
		if !x.Built || !m.Online() || r.Owed {
			r.Idle, r.HitsFrom = now, now // nobody could have read it
		}
		r.Usage, r.Owed = x.Usage, r.Owed && !x.Whole()
		m.Record.Indexes[x.ID] = r
	}
	for id, r := range old {
		if m.Index(id) == nil && !r.Replaced {
			m.Record.Shrank = now
		}
	}
	return added, moved
}

// Amend changes the record of an index, if the ledger has one.
func (m *Model) Amend(id int64, change func(*IndexRecord)) {
	if r, ok := m.Record.Indexes[id]; ok {
		change(&r)
		m.Record.Indexes[id] = r
	}
}

// Claim marks as owed the new indexes that came from a, and reports whether there were any. Unless
// certain that a has just happened, it goes by their dimensions, since a person may have added others.
func (m *Model) Claim(a Action, added []Index, before map[int64]IndexRecord, certain bool) (found bool) {
	for _, x := range added {
		origin := x.Origin == indexopt.Recommended || x.Origin == indexopt.Custom && a.Kind == Restore
		if origin && (certain || slices.Contains(a.Adds, Added{m.ID, dimensionKey(x.Table, x.Dimensions)})) {
			found = true
			m.Amend(x.ID, func(r *IndexRecord) { r.Owed, r.Requested = !x.Whole(), a.Kind == Restore })
		}
	}
	for _, base := range added {
		if found && base.Origin == indexopt.Base {
			m.claimBase(base, before)
		}
	}
	return found
}

// claimBase takes on the base index that a new column brought, if the one that it replaces was built or
// about to be. Left unbuilt, the next refresh or load would leave the model with neither.
func (m *Model) claimBase(base Index, before map[int64]IndexRecord) {
	owed := false
	for id, r := range before {
		if kylinapi.IsTableIndex(id) != base.Table {
			continue
		}
		switch old := m.Index(id); {
		case old == nil:
			owed = owed || r.Owed
		case old.Locked && old.Origin == indexopt.Base:
			owed = true
			m.Amend(id, func(r *IndexRecord) { r.Replaced = true })
		}
	}
	m.Amend(base.ID, func(r *IndexRecord) { r.Owed = owed })
}

// Retire notes that the model goes by the agent's decision, so that it is not taken for a person's.
func (r *ModelRecord) Retire(a Action, at time.Time) { r.Gone, r.GoneAt, r.Cost = a.Reason, at, a.Cost }

// SeeRecentHits replaces the lifetime usage that stands in for an index's recent hits.
func (m *Model) SeeRecentHits(hits map[int64]int64) {
	for id, n := range hits {
		if x := m.Index(id); x != nil {
			x.Hits = n
		}
	}
}

// NoteFate keeps an index's fate for the report. A cover takes over the reads of an index that goes.
func (m *Model) NoteFate(id int64, fate Fate, now time.Time) {
	m.Amend(id, func(r *IndexRecord) { r.Fate, r.Due = fate.Reason, fate.Due })
	if gone := m.Record.Indexes[id]; fate.Goes && (fate.Reason == reason.Included || fate.Reason == reason.Similar) {
		m.Amend(fate.Cover, func(r *IndexRecord) {
			r.Idle, r.Returned = workload.Later(r.Idle, gone.Idle), r.Returned || gone.Returned
			if r.HitsFrom = workload.Later(r.HitsFrom, gone.HitsFrom); m.Index(id).Hits > 0 {
				r.HitsFrom = now
			}
		})
	}
}
