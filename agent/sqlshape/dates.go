package sqlshape

import (
	"slices"
	"strings"
	"time"
)

// A DateComparison is a column that a query compares with a date literal.
type DateComparison struct {
	Table, Column string
	Spelling      Spelling
}

// Dates returns a query's tables, and its distinct comparisons of a column with a date literal, through
// casts and subqueries. A column whose table cannot be told counts for every table.
func Dates(sql, defaultDatabase string) (tables []string, comparisons []DateComparison) {
	r, ok := read(Runnable(sql), defaultDatabase)
	if !ok {
		return nil, nil
	}
	r.lookForDates(time.Time{})
	t := tracer{reader: r, all: r.tableNames(), seen: map[trace]bool{}}
	for _, b := range r.blocks {
		for i := range r.own(b.span) {
			if k := r.kind(i); !k.isComparison() || k == like {
				continue
			}
			c := r.comparisonAt(i)
			t.expression(b, c.left, r.constantSpellings(c.right)|r.constantSpellings(c.upper))
			t.expression(b, c.right, r.constantSpellings(c.left))
			t.expression(b, c.upper, r.constantSpellings(c.left))
		}
	}
	// A copy frees the repeats, and a name must not keep the whole query in memory.
	for _, c := range unique(t.found) {
		comparisons = append(comparisons, DateComparison{c.Table, strings.Clone(c.Column), c.Spelling})
	}
	return t.all, comparisons
}

// constantSpellings returns the spellings in an operand, or in the items of a list, that Kylin can fold into a literal.
func (q *lexed) constantSpellings(s span) (all spellings) {
	for item := range q.items(q.bare(s)) {
		if q.bare(item) != item {
			all |= q.constantSpellings(item)
			continue
		}
		spelled := q.spelledIn(item)
		for i := item.lo; i < item.hi && spelled != 0; i++ {
			isCall := q.kind(i).isName() && q.kind(i+1) == opening && q.kind(i-1) != as && q.kind(i) != interval
			switch {
			case q.is(i, "HOUR", "MINUTE", "SECOND", "SQL_TSI_HOUR", "SQL_TSI_MINUTE", "SQL_TSI_SECOND"):
				spelled |= asTimestamp
			case q.kind(i) == selects, q.startsColumn(i), isCall && !q.is(i, "CAST", "CONVERT", "TIMESTAMPADD", "DAY"):
				spelled = 0
			}
		}
		all |= spelled
	}
	return all
}

// A tracer follows compared columns down to their tables.
type tracer struct {
	*reader
	all   []string
	seen  map[trace]bool // WITH lets the number of paths double at each step
	found []DateComparison
}

type trace struct {
	source  *source
	name    string
	spelled spellings
}

// expression notes the spellings for s if it is a column, or a row of columns.
func (t *tracer) expression(b *block, s span, spelled spellings) {
	if spelled == 0 {
		return
	}
	for item := range t.items(t.bare(s)) {
		column, ok := t.asCastColumn(item)
		if !ok {
			continue
		}
		name := t.nameAt(column.hi - 1)
		if s := t.sourceOf(b, column); s != nil {
			t.follow(trace{s, name, spelled})
			continue
		}
		for _, table := range t.all {
			t.note(table, name, spelled)
		}
		for _, s := range b.sources {
			t.follow(trace{s, name, spelled})
		}
	}
}

func (t *tracer) follow(to trace) {
	if t.seen[to] {
		return
	}
	t.seen[to] = true
	if to.source.table != "" {
		t.note(to.source.table, to.name, to.spelled)
	}
	if to.source.result == nil {
		return
	}
	for _, b := range to.source.result.branches {
		if i := b.position(to.name); i >= 0 {
			t.expression(b, b.list[i].span, to.spelled)
		} else if b.hasStar() {
			for _, s := range b.sources {
				t.follow(trace{s, to.name, to.spelled})
			}
		}
	}
}

func (t *tracer) note(table, column string, spelled spellings) {
	for i, spelling := range allSpellings {
		if spelled&(1<<i) != 0 {
			t.found = append(t.found, DateComparison{table, column, spelling})
		}
	}
}

func (b *block) hasStar() bool {
	return slices.ContainsFunc(b.list, func(item selected) bool { return item.star })
}

// naming returns the block that names b's columns: in a UNION the first, unless a star hides their places.
func (b *block) naming() *block {
	first := b.result.branches[0]
	if first.hasStar() || b.hasStar() || len(first.list) != len(b.list) {
		return b
	}
	return first
}

// position returns the item of the select list that an outer query knows by that name, or -1.
func (b *block) position(name string) int {
	return slices.IndexFunc(b.naming().list, func(item selected) bool { return item.name == name })
}
