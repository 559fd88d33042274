package sqlshape

import "slices"

// A reader finds the SELECT blocks of a query and what each reads from.
type reader struct {
	lexed
	database string
	blocks   []*block
	tables   []*source
	whole    *result
}

// A scope holds the names that a query can see.
type scope struct {
	outer   *scope
	views   map[string]*result // from WITH
	aliases map[string]*source
}

// A block is one SELECT, up to a UNION or the like.
type block struct {
	span
	scope
	where   span
	sources []*source
	joins   []joined
	list    []selected
	outputs map[string]Column // the named items of the select list
	star    *source           // what * or alias.* stands for, if it is one source
	result  *result           // of which it is a branch
}

// A selected is an item of a select list.
type selected struct {
	span        // without the alias
	name string // empty if it has none
	star bool
}

// A result is what a query or subquery returns.
type result struct {
	branches []*block
	rows     bool // some are rows of a table, with no aggregation
}

// A source is a table, a subquery, or neither, such as VALUES.
type source struct {
	table    string
	result   *result
	position int
	block    *block // that reads it
}

type joined struct {
	source    *source
	only      *source // what it is joined to, if that is one source
	left      bool
	condition span
}

// query reads a whole query: its WITH clause and each branch.
func (r *reader) query(s span, outer *scope) *result {
	whole := &result{}
	names := &scope{outer: outer, views: map[string]*result{}}
	view := ""
	for i := s.lo; i < s.hi; {
		next := r.after(i)
		switch k, before := r.kind(i), r.kind(i-1); {
		case k == selects:
			next = r.find(span{i, s.hi}, func(k kind) bool { return k == setOperator || k == semicolon })
			b := r.block(span{i, next}, names)
			whole.branches, whole.rows = append(whole.branches, b), whole.rows || b.readsRows() && !r.aggregates(b.span)
		case k.isName() && (before == with || before == comma || r.is(i-1, "RECURSIVE")):
			if view = r.nameAt(i); r.is(s.lo+1, "RECURSIVE") {
				names.views[view] = nil
			}
		case k == opening && before == as:
			names.views[view] = r.query(r.inside(i), names)
		case k == opening:
			part := r.query(r.inside(i), names)
			whole.branches, whole.rows = append(whole.branches, part.branches...), whole.rows || part.rows
		}
		i = next
	}
	for _, b := range whole.branches {
		b.result = whole
	}
	return whole
}

func (r *reader) block(s span, outer *scope) *block {
	b := &block{span: s, scope: scope{outer: outer, aliases: map[string]*source{}}, outputs: map[string]Column{}}
	r.blocks = append(r.blocks, b)
	list, tables := r.clause(s, selects), r.clause(s, from)
	b.where = r.clause(s, where)
	r.from(b, tables)
	r.subqueries(span{s.lo, tables.lo}, b)
	r.subqueries(span{tables.hi, s.hi}, b)
	r.selectList(b, list)
	return b
}

func (b *block) readsRows() bool {
	return slices.ContainsFunc(b.sources, func(s *source) bool { return s.table != "" || s.result != nil && s.result.rows })
}

// clause returns what follows the keyword in a block, up to the next clause.
func (r *reader) clause(s span, keyword kind) span {
	start := min(r.find(s, func(k kind) bool { return k == keyword })+1, s.hi)
	return span{start, r.find(span{start, s.hi}, func(k kind) bool { return k >= selects })}
}

func (r *reader) subqueries(s span, b *block) {
	for i := s.lo; i < s.hi; i++ {
		if r.isSubquery(i) {
			r.query(r.inside(i), &b.scope)
			i = r.inside(i).hi
		}
	}
}

func (r *reader) aggregates(s span) bool {
	for i := range r.own(s) {
		switch k := r.kind(i); {
		case k == groupBy, k == having, k == distinct && r.kind(i-1) == selects:
			return true
		case k == aggregate && r.kind(i+1) == opening && r.kind(r.after(i+1)) != over:
			return true
		}
	}
	return false
}

// from reads a FROM clause, or a part of one in parentheses.
func (r *reader) from(b *block, s span) {
	var last joined
	left, expectSource := false, true
	for i := s.lo; i < s.hi; {
		next := r.after(i)
		switch k := r.kind(i); {
		case k == joinType:
			left = left || r.is(i, "LEFT")
		case r.is(i, "LATERAL") && r.is(i+1, "VIEW"):
			next = r.lateralView(b, i+2, s.hi)
		case k == join, k == comma:
			expectSource = true
		case k == on, k == using:
			next = r.find(span{i + 1, s.hi}, func(k kind) bool { return k.endsClause() || k == comma })
			last.condition = span{i + 1, next}
			if r.subqueries(last.condition, b); last.source != nil {
				b.joins = append(b.joins, last)
			}
		case expectSource && (k == opening || k.isName()):
			first := len(b.sources)
			last = joined{left: left, only: b.soleSource()}
			if next = r.source(b, i); len(b.sources) > first {
				last.source = b.sources[first]
			}
			left, expectSource = false, false
		}
		i = next
	}
}

// source reads the table, subquery or nested join at i, and returns the index after it and its alias.
func (r *reader) source(b *block, i int) int {
	s, alias, next := &source{position: i, block: b}, "", r.pathAt(i).hi
	switch {
	case r.kind(i) == opening && r.holdsQuery(i):
		s.result, next = r.query(r.inside(i), &b.scope), r.after(i)
	case r.kind(i) == opening && !r.is(i+1, "VALUES"):
		r.from(b, r.inside(i))
		return r.after(i)
	case r.kind(next) == opening: // VALUES, or a function such as UNNEST
		r.subqueries(r.inside(next), b)
		next = r.after(next)
	default:
		alias = r.nameAt(next - 1)
		if view, ok := b.view(alias); ok && next == i+1 {
			s.result = view
		} else {
			s.table = r.tableName(span{i, next})
			r.tables = append(r.tables, s)
		}
	}
	if r.kind(next) == as {
		next++
	}
	if r.kind(next).isName() {
		alias = r.nameAt(next)
		next++
	} else if s.table != "" {
		b.aliases[s.table] = s
	}
	b.sources, b.aliases[alias] = append(b.sources, s), s
	return next
}

// lateralView reads Hive's [OUTER] explode(…) alias AS k, v, whose commas part columns and not tables.
func (r *reader) lateralView(b *block, i, end int) int {
	if r.is(i, "OUTER") {
		i++
	}
	if i >= end || !r.kind(i).isName() || r.kind(r.pathAt(i).hi) != opening {
		return i
	}
	i = r.source(b, i)
	for i < end && (r.kind(i) == as || r.kind(i) == comma || r.kind(i).isName()) {
		i++
	}
	return i
}

// holdsQuery tells ((SELECT …) UNION (SELECT …)) from ((SELECT …) a JOIN b ON …).
func (r *reader) holdsQuery(i int) bool {
	for ; r.kind(i+1) == opening; i++ {
		if next := r.kind(r.after(i + 1)); next != closing && next < orderBy {
			return false
		}
	}
	return r.isSubquery(i)
}

func (r *reader) tableName(path span) string {
	database := r.database
	if path.hi-path.lo > 1 {
		database = r.nameAt(path.hi - 3)
	}
	return database + "." + r.nameAt(path.hi-1)
}

func (r *reader) selectList(b *block, list span) {
	if r.kind(list.lo) == distinct || r.is(list.lo, "ALL") {
		list.lo++
	}
	if r.is(list.lo, "TOP") && r.kind(list.lo+1) == number {
		list.lo += 2
	}
	for whole := range r.items(list) {
		item := r.selected(whole)
		b.list = append(b.list, item)
		if item.star {
			b.star = r.sourceOf(b, whole)
		}
		if item.name == "" {
			continue
		}
		output := Column{Name: item.name}
		if column, ok := r.asColumn(item.span); ok {
			output = r.column(b, column)
		}
		b.outputs[item.name] = output
	}
}

func (q *lexed) selected(s span) selected {
	last := s.hi - 1
	if !q.kind(last).isName() {
		return selected{span: s, star: q.kind(last) == star}
	}
	if last > s.lo && q.kind(last-1) == as {
		s.hi -= 2
	} else if last > s.lo && q.kind(last-1).isOperand() {
		s.hi--
	}
	return selected{span: s, name: q.nameAt(last)}
}
