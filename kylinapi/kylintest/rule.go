package kylintest

import (
	"cmp"
	"slices"
)

// rule is a model's aggregate groups.
type rule struct {
	groups    []aggregateGroup
	dimCap    int
	blackList []string // the content of its deleted indexes
}

type aggregateGroup struct {
	Includes   []int      `json:"includes"`
	Measures   []int      `json:"measures"`
	SelectRule selectRule `json:"select_rule"`
	IndexRange string     `json:"index_range"`
}

type selectRule struct {
	Mandatory   []int   `json:"mandatory_dims"`
	Hierarchies [][]int `json:"hierarchy_dims"`
	Joints      [][]int `json:"joint_dims"`
	DimCap      int     `json:"dim_cap,omitempty"`
}

const maxCombinations = 4096

// combinations lists the sets of dimensions that a group allows.
func (g aggregateGroup) combinations(dimCap int) [][]int {
	r := g.SelectRule
	var units [][][]int // each is a list of alternatives, of which a combination takes one or none
	for _, joint := range r.Joints {
		units = append(units, [][]int{joint})
	}
	for _, hierarchy := range r.Hierarchies {
		var levels [][]int
		for i := range hierarchy {
			levels = append(levels, hierarchy[:i+1])
		}
		units = append(units, levels)
	}
	ruled := slices.Concat(r.Mandatory, slices.Concat(r.Joints...), slices.Concat(r.Hierarchies...))
	for _, id := range g.Includes {
		if !slices.Contains(ruled, id) {
			units = append(units, [][]int{{id}})
		}
	}
	dimCap = cmp.Or(r.DimCap, dimCap, len(units))
	sets, sizes := [][]int{r.Mandatory}, []int{0}
	for _, alternatives := range units {
		for i := range sets {
			for _, ids := range alternatives {
				if sizes[i] < dimCap {
					sets, sizes = append(sets, slices.Concat(sets[i], ids)), append(sizes, sizes[i]+1)
				}
			}
		}
		if len(sets) > maxCombinations {
			refuse("KE-010012001", "An aggregate group may have at most %d combinations.", maxCombinations)
		}
	}
	return keep(sets, func(set []int) bool { return len(set) > 0 })
}

// expand lists the layouts of a rule: each group's combinations, and the union of all groups.
func (m *model) expand(groups []aggregateGroup, dimCap int) (layouts []content) {
	var dimensions, measures []int
	seen := map[string]bool{}
	yield := func(dimensions, measures []int) {
		if c := (content{columns: slices.Concat(dimensions, sortedSet(measures))}); !seen[c.key()] {
			seen[c.key()], layouts = true, append(layouts, c)
		}
	}
	for _, g := range groups {
		m.checkGroup(g)
		for _, set := range g.combinations(dimCap) {
			yield(keep(g.Includes, func(id int) bool { return slices.Contains(set, id) }), g.Measures)
		}
		dimensions = append(dimensions, keep(g.Includes, func(id int) bool { return !slices.Contains(dimensions, id) })...)
		measures = append(measures, g.Measures...)
	}
	if len(groups) > 0 {
		yield(dimensions, measures)
	}
	return layouts
}

func (m *model) checkGroup(g aggregateGroup) {
	switch {
	case slices.ContainsFunc(g.Includes, func(id int) bool { return !m.dimension[id] }):
		refuse("KE-010012206", "An aggregate group names a dimension that model %q lacks.", m.name)
	case !containsAll(collect(m.measures, m.measureID), g.Measures):
		refuse("KE-010012207", "An aggregate group names a measure that model %q lacks.", m.name)
	case !containsAll(g.Includes, g.SelectRule.Mandatory):
		refuse("KE-010012208", "A mandatory dimension is not in its aggregate group.")
	}
}

// ruleChange is what saving a rule would do.
type ruleChange struct {
	added, revivable []content
	kept, removed    []*index
}

func (m *model) compareRule(groups []aggregateGroup, dimCap int) (change ruleChange) {
	for _, c := range m.expand(groups, dimCap) {
		switch ix := m.layouts[c.key()]; {
		case slices.Contains(m.rule.blackList, c.key()):
			change.revivable = append(change.revivable, c)
		case ix == nil:
			change.added = append(change.added, c)
		case ix.origin != Base:
			change.kept = append(change.kept, ix)
		}
	}
	change.removed = keep(m.indexes, func(ix *index) bool {
		return ix.origin == AggregateGroup && !ix.locked && !slices.Contains(change.kept, ix)
	})
	return change
}

func (m *model) saveRule(by string, groups []aggregateGroup, dimCap int, restore bool) {
	change := m.compareRule(groups, dimCap)
	m.rule.groups, m.rule.dimCap = groups, dimCap
	if restore {
		change.added, m.rule.blackList = append(change.added, change.revivable...), nil
	}
	for _, c := range change.added {
		m.add(by, c, AggregateGroup)
	}
	for _, ix := range change.kept {
		ix.origin, ix.modified = AggregateGroup, m.project.kylin.now
	}
	for _, ix := range change.removed {
		m.supersede(ix)
	}
}
