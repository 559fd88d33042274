package kylintest

import (
	"slices"
	"strings"
)

// source is something in a FROM clause that has columns.
type source struct {
	alias   string
	table   *table       // a real table,
	as      string       // with the alias that a model would give it;
	outputs []selectItem // or a plain subquery, merged into its reader;
	opaque  bool         // or a subquery that is answered apart
}

type scope struct {
	sources []source
	outer   *scope
	aliases []selectItem // what GROUP BY, HAVING and ORDER BY may name
}

// binder resolves a statement's names against a project's tables, and gathers its needs.
type binder struct {
	project *Project
	needs   []*need
	steps   int
	flaw    flaw // the worst among the aggregates
}

// step bounds the work, which WITH clauses that name each other could make exponential.
func (b *binder) step() {
	if b.steps++; b.steps > 1_000_000 {
		rejectSQL("The statement is too complex")
	}
}

func (s *selection) aggregates() bool {
	found := s.distinct || s.groupBy != nil || s.having != nil
	for _, item := range s.items {
		item.expr.walk(func(n *node) bool {
			found = found || n.kind == aggregateNode
			return !found
		})
	}
	return found
}

// answerApart gives a selection, and each other one in its UNION, a need of its own.
func (b *binder) answerApart(s *selection, outer *scope) {
	d := &draft{}
	sc, items := b.open(s, d, outer)
	sc.aliases = items
	var groups, results []*node
	for _, key := range s.groupBy {
		groups = append(groups, b.bind(ordinal(key, s.items), sc))
	}
	for _, item := range items {
		results = append(results, item.expr)
	}
	for _, key := range append([]*node{s.having}, s.orderBy...) {
		results = append(results, b.bind(key, sc))
	}
	if s.distinct && groups == nil {
		groups = results
	}
	if len(d.tables) > 0 {
		b.needs = append(b.needs, d.needs(groups, results, !s.aggregates())...)
	}
	for _, other := range s.union {
		b.answerApart(other, outer)
	}
}

// open adds a selection's tables and conditions to a draft, and binds its select list.
func (b *binder) open(s *selection, d *draft, outer *scope) (*scope, []selectItem) {
	b.step()
	sc := &scope{outer: outer}
	for _, item := range s.from {
		first := len(d.tables)
		src := source{alias: item.alias}
		switch sub := item.sub; {
		case sub == nil:
			src.table = b.project.resolveTable(item.name)
			src.as = d.add(src.table)
		case sub.aggregates() || sub.limited || sub.union != nil:
			src.opaque = true
			b.answerApart(sub, outer)
		default:
			_, src.outputs = b.open(sub, d, outer)
		}
		if first < len(d.tables) {
			d.tables[first].join = item.join
		}
		sc.sources = append(sc.sources, src)
		d.conditions = append(d.conditions, b.bind(item.on, sc).conjuncts()...)
	}
	d.conditions = append(d.conditions, b.bind(s.where, sc).conjuncts()...)

	var items []selectItem
	for _, item := range s.items {
		if item.expr.isStar() {
			items = append(items, sc.expand(item.expr.path)...)
			continue
		}
		if item.alias == "" && item.expr.kind == nameNode {
			item.alias = item.expr.path[len(item.expr.path)-1]
		}
		items = append(items, selectItem{b.bind(item.expr, sc), item.alias})
	}
	return sc, items
}

// ordinal resolves GROUP BY 1, as a server does whose SQL conformance is set to LENIENT.
func ordinal(key *node, items []selectItem) *node {
	if position, ok := wholeNumber(key.text); ok && key.kind == literalNode && 0 < position && position <= int64(len(items)) {
		return items[position-1].expr
	}
	return key
}

// bind copies an expression with its names replaced by columns.
func (b *binder) bind(n *node, sc *scope) *node {
	b.step()
	switch {
	case n == nil || n.kind == literalNode:
		return n
	case n.isStar():
		return &node{text: "1"}
	case n.kind == nameNode:
		found := sc.lookUp(n.path)
		found.walk(func(*node) bool { b.step(); return true })
		return found
	case n.kind == subqueryNode:
		b.answerApart(n.sub, sc)
		return &node{text: "?"}
	case n.kind == aggregateNode:
		b.flaw = max(b.flaw, n.flaw())
		sc = &scope{sources: sc.sources, outer: sc.outer}
	}
	bound := *n
	bound.args = make([]*node, len(n.args))
	for i, arg := range n.args {
		bound.args[i] = b.bind(arg, sc)
	}
	return &bound
}

func (src source) answersTo(path []string) bool {
	return len(path) == 1 || path[len(path)-2] == src.alias
}

func named(items []selectItem, name string) *node {
	if i := slices.IndexFunc(items, func(item selectItem) bool { return item.alias == name }); i >= 0 {
		return items[i].expr
	}
	return nil
}

func (src source) column(name string) *node {
	if src.table == nil {
		return &node{text: "?"}
	}
	return &node{kind: columnNode, text: src.as + "." + name}
}

func (sc *scope) lookUp(path []string) *node {
	name := path[len(path)-1]
	if found := named(sc.aliases, name); found != nil && len(path) == 1 {
		return found
	}
	var sure, possible []*node
	for _, src := range sc.sources {
		switch output := named(src.outputs, name); {
		case !src.answersTo(path):
		case output != nil:
			sure = append(sure, output)
		case src.table != nil && src.table.declares(name):
			sure = append(sure, src.column(name))
		case src.opaque || src.table != nil && len(src.table.Columns) == 0:
			possible = append(possible, src.column(name))
		}
	}
	switch {
	case len(sure) > 1:
		rejectSQL("Column '%s' is ambiguous", name)
	case len(sure)+len(possible) > 0:
		return append(sure, possible...)[0]
	case sc.outer == nil:
		rejectSQL("Column '%s' not found in any table", strings.Join(path, "."))
	}
	sc.outer.lookUp(path)
	return &node{text: "?"}
}

// expand lists what * or T.* stands for.
func (sc *scope) expand(path []string) (items []selectItem) {
	for _, src := range sc.sources {
		if !src.answersTo(path) {
			continue
		}
		items = append(items, src.outputs...)
		if src.table == nil {
			continue
		}
		if len(src.table.Columns) == 0 {
			items = append(items, selectItem{src.column("ALL_COLUMNS"), ""})
		}
		for _, c := range src.table.Columns {
			items = append(items, selectItem{src.column(c.Name), c.Name})
		}
	}
	return items
}
