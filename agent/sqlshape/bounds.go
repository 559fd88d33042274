package sqlshape

import (
	"slices"
	"strings"
	"time"
)

// Bounds returns the days to which Kylin's segment pruning holds a query, by what it compares a table's
// column with. They are UTC midnights, and to is exclusive. A zero time means no known bound on that side:
// only a plain literal counts. From equals to where no day fits. If the query reads the table several
// times, the range covers them all.
func Bounds(sql, defaultDatabase, table, column string) (from, to time.Time) {
	r, ok := read(Runnable(sql), defaultDatabase)
	if !ok || !slices.Contains(r.tableNames(), strings.ToUpper(table)) {
		return from, to
	}
	f := bounder{reader: r, readers: map[*result][]*source{}, known: map[sourceColumn]period{}}
	for _, b := range r.blocks {
		for _, s := range b.sources {
			f.readers[s.result] = append(f.readers[s.result], s)
		}
	}
	days := never
	for _, s := range r.tables {
		if s.table == strings.ToUpper(table) {
			days = days.or(f.of(sourceColumn{s, strings.ToUpper(column)}))
		}
	}
	if days.isEmpty() {
		return time.Unix(0, 0).UTC(), time.Unix(0, 0).UTC()
	}
	if days.to.Before(always.to) {
		to = days.to
	}
	return days.from, to
}

type sourceColumn struct {
	source *source
	name   string
}

type bounder struct {
	*reader
	readers map[*result][]*source
	known   map[sourceColumn]period
}

// of returns the days that a column is held to by its own block, and by those that read that block.
func (f *bounder) of(c sourceColumn) period {
	if days, ok := f.known[c]; ok {
		return days
	}
	b := c.source.block
	days := f.condition(c, b.where, false)
	for _, j := range b.joins {
		if f.tokens[j.condition.lo].role == joining {
			days = days.and(f.condition(c, j.condition, false))
		}
	}
	name, passed := f.passedOn(c)
	if readers := f.readers[b.result]; passed && len(readers) > 0 {
		outside := never
		for _, s := range readers {
			outside = outside.or(f.of(sourceColumn{s, name}))
		}
		days = days.and(outside)
	}
	f.known[c] = days
	return days
}

// passedOn returns the name under which a filter of an outer query reaches the column.
func (f *bounder) passedOn(c sourceColumn) (name string, ok bool) {
	b := c.source.block
	for i := range f.own(b.span) {
		if f.kind(i) == limit || f.kind(i) == over {
			return "", false
		}
	}
	if i := slices.IndexFunc(b.list, func(item selected) bool { return f.isColumn(c, item.span) }); i >= 0 {
		return b.naming().list[i].name, true
	}
	return c.name, b.hasStar() && (b.star == nil || b.star == c.source) && b.position(c.name) < 0
}

func (f *bounder) isColumn(c sourceColumn, s span) bool {
	column, ok := f.asCastColumn(s)
	if !ok || f.nameAt(column.hi-1) != c.name {
		return false
	}
	// Without a qualifier it must be this source's, or the query would be ambiguous.
	return column.hi == column.lo+1 || f.sourceOf(c.source.block, column) == c.source
}

func (f *bounder) condition(c sourceColumn, s span, negated bool) period {
	s = f.bare(s)
	for _, connective := range []kind{or, and} {
		terms := f.split(s, connective)
		if len(terms) == 1 {
			continue
		}
		days, combine := always, period.and
		if (connective == or) != negated {
			days, combine = never, period.or
		}
		for _, term := range terms {
			days = combine(days, f.condition(c, term, negated))
		}
		return days
	}
	if s.lo < s.hi && f.kind(s.lo) == not {
		return f.condition(c, span{s.lo + 1, s.hi}, !negated)
	}
	return f.comparison(c, s, negated)
}

// comparison wants the column first, as Kylin does. Kylin also takes "after a day" to include that day.
func (f *bounder) comparison(c sourceColumn, s span, negated bool) period {
	i := f.find(s, kind.endsOperand)
	if i == s.hi || !f.kind(i).isComparison() || !f.isColumn(c, span{s.lo, i}) {
		return always
	}
	operands := f.comparisonAt(i)
	if operands.right.lo != i+1 || max(operands.right.hi, operands.upper.hi) != s.hi {
		return always
	}
	operator, inclusive := f.kind(i), strings.HasSuffix(f.text(i), "=")
	if negated {
		operator, inclusive = opposite(operator), !inclusive
	}
	value := f.constant(operands.right)
	switch {
	case operator == equal:
		return value.days()
	case operator == greater:
		return period{value.days().from, always.to}
	case operator == less && !inclusive && value != always:
		return period{always.from, value.from}.days()
	case operator == less:
		return period{always.from, value.days().to}
	case operator == between:
		return period{value.days().from, f.constant(operands.upper).days().to}
	case operator == in:
		days := never
		for item := range f.items(f.bare(operands.right)) {
			days = days.or(f.constant(item).days())
		}
		return days
	}
	return always
}

// split cuts a condition at each AND, or at each OR.
func (q *lexed) split(s span, connective kind) (terms []span) {
	for s.lo <= s.hi {
		end := q.termEnd(s, connective)
		terms, s.lo = append(terms, span{s.lo, end}), end+1
	}
	return terms
}
