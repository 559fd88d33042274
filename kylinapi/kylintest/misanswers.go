package kylintest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Hit is a query that an index is about to answer.
type Hit struct {
	SQL, Model string
	Index      int64
}

// HitFault is what goes wrong with a hit. The zero value is nothing.
type HitFault struct {
	// Wrong changes the values of the last column.
	Wrong bool
	// Reversed turns the order of the rows round, which does not make them wrong.
	Reversed bool
	// Duration, if set, is how long the query takes.
	Duration time.Duration
}

// flaw is how an index's value for a column departs from pushdown's, on the same data.
type flaw int

const (
	flawless flaw = iota
	// approximate is what the query asked for.
	approximate
	// frozenDay has the day of the build for CURRENT_DATE.
	frozenDay
	// inexact ignores a FILTER, holds a sketch, or has RAND() frozen in it.
	inexact
)

// flaw looks at an item of a select list.
func (n *node) flaw() (worst flaw) {
	n.walk(func(n *node) bool {
		if n.kind != aggregateNode {
			return true
		}
		switch {
		case n.filtered || n.text == "PERCENTILE" || n.countsTuples() || n.mentions(words("RAND")):
			worst = inexact
		case n.mentions(clockFunctions):
			worst = max(worst, frozenDay)
		case n.text == "PERCENTILE_APPROX":
			worst = max(worst, approximate)
		}
		return false
	})
	return worst
}

func (n *node) countsTuples() bool { return n.text == "COUNT" && n.distinct && len(n.args) > 1 }

func (n *node) mentions(functions map[string]bool) (found bool) {
	n.walk(func(n *node) bool {
		found = found || (n.kind == literalNode || n.kind == callNode) && functions[n.text]
		return !found
	})
	return found
}

// flaws has one for each column of a selection. One that lies in a subquery, a HAVING or a union shows in the last.
func (s *selection) flaws(worst flaw) []flaw {
	flaws := collect(s.items, func(item selectItem) flaw { return item.expr.flaw() })
	if slices.Max(flaws) < worst {
		flaws[len(flaws)-1] = worst
	}
	return flaws
}

// misanswer applies Kylin's own faults, and then the hook's, to the rows that an index gave.
func (p *Project) misanswer(o *outcome, st *statement, sql string) {
	k, flaws := p.kylin, slices.Clone(st.flaws)
	var fault HitFault
	if k.faults.Hit != nil {
		fault = k.faults.Hit(Hit{sql, o.Model, o.Index})
	}
	if fault.Wrong {
		flaws[len(flaws)-1] = inexact
	}
	nextDay := k.midnightAfter(wallOf(o.ReadAt.In(k.zone)))
	for column, f := range flaws {
		if f == flawless || f == frozenDay && k.now.Before(nextDay) {
			continue
		}
		for _, row := range o.Rows {
			row[column] += "1"
			switch f {
			case frozenDay:
				o.wrongFrom(nextDay)
			case inexact:
				o.wrongFrom(o.ReadAt)
			}
		}
	}
	if fault.Reversed {
		slices.Reverse(o.Rows)
	}
	o.Duration = cmp.Or(fault.Duration, o.Duration)
}

// computed is where a statement's text has an expression that a model stores as a column.
type computed struct {
	text   [2]int
	column string
}

// withComputedColumns is the text as Kylin rewrites it once a model holds those columns.
func (st *statement) withComputedColumns(sql string) string {
	var all []computed
	for _, n := range st.needs {
		all = append(all, n.computed...)
	}
	slices.SortFunc(all, func(a, b computed) int { return a.text[0] - b.text[0] })
	var rewritten strings.Builder
	done := 0
	for _, c := range all {
		if c.text[0] >= done { // a WITH clause can be bound twice
			rewritten.WriteString(sql[done:c.text[0]] + `"` + aliasOf(c.column) + `"."` + columnOf(c.column) + `"`)
			done = c.text[1]
		}
	}
	if done == 0 {
		return sql
	}
	return rewritten.String() + sql[done:]
}
