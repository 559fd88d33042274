package kylintest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// proposal is what the proposer would do to one model. It is worked out on a draft.
type proposal struct {
	draft    *model
	original *model // nil for a new model
	items    []*proposedIndex
	defined  []*proposedIndex // indexes that the model had already
}

type proposedIndex struct {
	*index
	layout layout
	sqls   []string
}

// proposer gathers the proposals for one request.
type proposer struct {
	project       *Project
	owner, prefix string
	reuse, create bool
	proposals     []*proposal
	constants     []string // SQL that neither failed nor needs an index
}

func (pr *proposer) propose(sqls []string) {
	p := pr.project
	p.requireRecommendations()
	if limit := p.limit("kylin.model.suggest-model-sql-limit"); len(sqls) > limit {
		refuse("KE-010017005", "Up to %d SQLs can be imported at a time.", limit)
	}
	seen := map[string]bool{}
	for _, sql := range sqls {
		if crash := p.kylin.faults.CrashProposer; crash != nil && crash(sql) {
			refuse("KE-010020004", "%s", quoteSQL("Failed to propose models", sql))
		}
		if !seen[sql] {
			seen[sql] = true
			pr.place(sql)
		}
	}
	for _, pp := range pr.proposals {
		pp.reduce()
	}
}

var unknownName = regexp.MustCompile(`^(Object|Column) '([^']*)' not found`)

// rejection words a statement's error as the proposer does, without the SQL.
func (st *statement) rejection() string {
	if match := unknownName.FindStringSubmatch(st.err); match != nil {
		kind := map[string]string{"Object": "table", "Column": "column"}[match[1]]
		return fmt.Sprintf("Can’t find %s %q. Please check and try again.", kind, match[2])
	}
	fault, _, _ := strings.Cut(st.err, "\n")
	return "The SQL has syntax error: " + fault
}

func (pr *proposer) place(sql string) {
	st := pr.project.read(sql)
	if st.err != "" {
		return
	}
	needs := keep(st.needs, func(n *need) bool {
		return !pr.reuse || !n.fitsSnapshot() || !slices.ContainsFunc(pr.project.models, (*model).serving)
	})
	if len(needs) == 0 {
		pr.constants = append(pr.constants, sql)
	}
	for _, n := range needs {
		if target := pr.proposalFor(n); target != nil {
			target.add(sql, target.draft.translate(n))
		}
	}
}

// fitting lists the models that reuse and validation can see for a need: never an offline one.
func (p *Project) fitting(n *need) []*model {
	return keep(p.models, func(m *model) bool { return m.serving() && m.serves(n) })
}

func (pr *proposer) proposalFor(n *need) *proposal {
	if fitting := pr.project.fitting(n); pr.reuse && len(fitting) > 0 {
		original := slices.MinFunc(fitting, func(a, b *model) int { return len(a.edges) - len(b.edges) })
		if known := find(pr.proposals, func(known *proposal) bool { return known.original == original }); known != nil {
			return known
		}
		return pr.begin(original.draft(), original)
	}
	if !pr.create {
		return nil
	}
	target := find(pr.proposals, func(known *proposal) bool {
		return known.original == nil && n.within(&known.draft.graph, true) && known.draft.within(&n.graph, true)
	})
	if target == nil {
		target = pr.begin(pr.project.newModel(pr.freeName(n.fact), pr.owner, n.fact), nil)
	}
	target.draft.absorb(n)
	target.draft.nameColumns()
	return target
}

func (pr *proposer) begin(draft, original *model) *proposal {
	begun := &proposal{draft: draft, original: original}
	pr.proposals = append(pr.proposals, begun)
	return begun
}

func (pr *proposer) freeName(fact *table) string {
	prefix := pr.prefix
	if prefix == "" {
		prefix = "AUTO_MODEL_" + fact.shortName()
	}
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s_%d", prefix, n)
		if pr.project.modelNamed(name) == nil && find(pr.proposals, func(other *proposal) bool { return other.draft.name == name }) == nil {
			return name
		}
	}
}

// add proposes an index unless an equal one is defined.
func (pp *proposal) add(sql string, l layout) {
	ix, added := pp.draft.define(pp.draft.admit(l), Recommended)
	if added {
		pp.items = append(pp.items, &proposedIndex{index: ix, layout: l})
	}
	pp.assign(ix, sql)
}

func (pp *proposal) assign(ix *index, sql string) {
	item := find(slices.Concat(pp.items, pp.defined), func(item *proposedIndex) bool { return item.index == ix })
	if item == nil {
		item = &proposedIndex{index: ix}
		pp.defined = append(pp.defined, item)
	}
	if !slices.Contains(item.sqls, sql) {
		item.sqls = append(item.sqls, sql)
	}
}

// reduce withdraws each new index that another includes, built or not, and gives its SQL to the widest of those.
// One that merely covers it does not count.
func (pp *proposal) reduce() {
	m := pp.draft
	for _, item := range slices.Clone(pp.items) {
		wider := keep(m.indexes, func(ix *index) bool { return ix.includes(item.content) })
		if len(wider) == 0 {
			continue
		}
		pp.items = slices.DeleteFunc(pp.items, func(other *proposedIndex) bool { return other == item })
		m.indexes = slices.DeleteFunc(m.indexes, func(ix *index) bool { return ix == item.index })
		delete(m.layouts, item.key())
		widest := slices.MaxFunc(wider, func(a, b *index) int { return len(a.columns) - len(b.columns) })
		for _, sql := range item.sqls {
			pp.assign(widest, sql)
		}
	}
}

// adopt writes recommended indexes into a model. It returns them, and any base indexes that had to be replaced.
func (m *model) adopt(by string, layouts []layout) (indexes []*index, baseAggregate, baseTable *index) {
	dimensions, measures := len(m.dimension), len(m.measures)
	indexes = collect(layouts, func(l layout) *index {
		ix, _ := m.add(by, m.admit(l), Recommended)
		return ix
	})
	if len(m.dimension) == dimensions && len(m.measures) == measures {
		return indexes, nil, nil
	}
	return indexes, m.replaceBaseIndex(by, false), m.replaceBaseIndex(by, true)
}
