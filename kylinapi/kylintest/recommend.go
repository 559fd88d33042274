package kylintest

import (
	"reflect"
	"slices"
	"time"
)

// recommendation is a pending item: to add a layout, or to remove an index.
type recommendation struct {
	id      int
	layout  layout
	removes *index
	source  string
	usage   int64
	created time.Time
}

// RecommendAdd files a recommendation from history to add an index, with spec.Usage queries behind it. It returns the item's id.
func (p *Project) RecommendAdd(model string, spec IndexSpec) int {
	defer p.kylin.enter().Unlock()
	m := p.model(model)
	return m.recommend(recommendation{layout: m.layoutOf(spec), source: "QUERY_HISTORY", usage: spec.Usage})
}

// RecommendRemove files a recommendation to remove an index, for the reason INCLUDED, LOW_FREQUENCY or SIMILAR.
// Like Kylin's own, it stays pending however the facts change. It returns the item's id.
func (p *Project) RecommendRemove(model string, indexID int64, reason string) int {
	defer p.kylin.enter().Unlock()
	m := p.model(model)
	ix := m.index(indexID)
	return m.recommend(recommendation{layout: layout{detail: ix.detail}, removes: ix, source: reason})
}

func (m *model) recommend(r recommendation) int {
	r.created = m.project.kylin.now
	if equal := find(m.pending, func(other *recommendation) bool {
		return other.removes == r.removes && reflect.DeepEqual(other.layout, r.layout)
	}); equal != nil {
		equal.source, equal.usage = r.source, r.usage
		return equal.id
	}
	m.project.lastItemID++
	r.id = m.project.lastItemID
	m.pending = append(m.pending, &r)
	return r.id
}

// recommendations lists the pending items, and forgets those whose index is gone.
func (m *model) recommendations() []*recommendation {
	m.project.requireRecommendations()
	m.pending = keep(m.pending, func(r *recommendation) bool { return r.removes == nil || slices.Contains(m.indexes, r.removes) })
	return m.pending
}

// choose finds the items of one kind. One stale id fails them all.
func (m *model) choose(ids []int, removals bool) []*recommendation {
	pending := m.recommendations()
	return collect(ids, func(id int) *recommendation {
		r := find(pending, func(r *recommendation) bool { return r.id == id && (r.removes != nil) == removals })
		if r == nil {
			refuse("KE-010020002", "Recommendation %d is out of date. Please refresh the list.", id)
		}
		return r
	})
}

func (r *recommendation) kind() string {
	action, index := "ADD", "_AGG_INDEX"
	if r.removes != nil {
		action = "REMOVE"
	}
	if r.layout.detail {
		index = "_TABLE_INDEX"
	}
	return action + index
}
