package kylintest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// need is what one scan in a statement asks of a model: a join graph, and a layout on it.
type need struct {
	graph
	layout
	conditions []*node  // all hold
	columns    []string // all that it reads
	computed   []computed
}

// partitions lists those of the fact table in which the conditions may find rows.
func (n *need) partitions() []*partition {
	if !n.fact.partitioned() {
		return n.fact.odd
	}
	return n.fact.matching(filterOn(n.fact.shortName()+"."+n.fact.PartitionColumn, n.conditions...))
}

// span is a half-open range of epoch milliseconds.
type span struct{ from, to int64 }

var allTime = span{0, math.MaxInt64}

func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

// draft is a need while its FROM clause is being read.
type draft struct {
	tables     []draftTable
	conditions []*node
}

type draftTable struct {
	*table
	alias, join string
}

func (d *draft) add(t *table) string {
	alias := freeAlias(t, func(alias string) bool {
		return slices.ContainsFunc(d.tables, func(other draftTable) bool { return other.alias == alias })
	})
	d.tables = append(d.tables, draftTable{table: t, alias: alias})
	return alias
}

// needs sorts what a selection uses into join keys, dimensions and measures. The fact table is the first one named.
func (d *draft) needs(groups, results []*node, detail bool) []*need {
	if len(d.tables) == 2 && d.tables[1].join == "RIGHT" && d.tables[0].table != d.tables[1].table {
		d.tables[0], d.tables[1] = d.tables[1], d.tables[0]
		d.tables[1].join = "LEFT"
	}
	used := slices.Concat(groups, results, d.conditions)
	n := &need{graph: graph{fact: d.tables[0].table}, layout: layout{detail: detail}}
	for _, t := range d.tables[1:] {
		if !d.join(n, t) {
			return collect(d.tables, func(t draftTable) *need { return t.rowsOf(used) })
		}
	}
	strength := map[string]int{}
	for _, key := range groups {
		for _, column := range plainColumns(key) {
			strength[column] = 0
		}
	}
	for _, result := range results {
		for _, column := range plainColumns(result) {
			if _, grouped := strength[column]; !grouped && !detail {
				rejectSQL("Expression '%s' is not being grouped", column)
			}
			strength[column] = 0
		}
		result.walk(func(e *node) bool {
			if e.kind == aggregateNode {
				n.addMeasures(e)
			}
			return e.kind != aggregateNode
		})
	}
	for _, condition := range d.conditions {
		for _, column := range plainColumns(condition) {
			strength[column] = max(strength[column], filterStrength(condition))
		}
	}
	n.order(strength)
	n.conditions, n.columns = d.conditions, slices.Clone(n.dimensions)
	for _, m := range n.measures {
		n.columns = append(n.columns, m.inputs()...)
	}
	return []*need{n}
}

// rowsOf is what a table must supply to a join that no model can hold, and that Kylin does at query time:
// every row of the columns that are used, however few rows the query returns.
func (t draftTable) rowsOf(used []*node) *need {
	n, columns := &need{graph: graph{fact: t.table}, layout: layout{detail: true}}, map[string]int{}
	for _, e := range used {
		e.walk(func(e *node) bool {
			if e.kind == columnNode && aliasOf(e.text) == t.alias {
				columns[t.shortName()+"."+columnOf(e.text)] = 0
			}
			return true
		})
	}
	n.order(columns)
	n.columns = n.dimensions
	return n
}

// join takes the equalities that tie t to one earlier table out of the conditions, and reports whether a model can hold the join.
func (d *draft) join(n *need, t draftTable) bool {
	j := edge{table: t.table, alias: t.alias, left: t.join == "LEFT"}
	d.conditions = slices.DeleteFunc(d.conditions, func(c *node) bool {
		if c.kind != operatorNode || c.text != "=" || c.args[0].kind != columnNode || c.args[1].kind != columnNode {
			return false
		}
		foreign, primary := c.args[0].text, c.args[1].text
		if aliasOf(foreign) == t.alias {
			foreign, primary = primary, foreign
		}
		isKey := aliasOf(primary) == t.alias && n.tableOf(aliasOf(foreign)) != nil &&
			(j.foreign == nil || aliasOf(j.foreign[0]) == aliasOf(foreign))
		if isKey {
			j.foreign, j.primary = append(j.foreign, foreign), append(j.primary, primary)
		}
		return isKey
	})
	n.link(j)
	return j.foreign != nil && t.join != "RIGHT" && t.join != "FULL"
}

// plainColumns lists the columns that an expression uses outside aggregates.
func plainColumns(e *node) (columns []string) {
	e.walk(func(e *node) bool {
		if e.kind == columnNode {
			columns = append(columns, e.text)
		}
		return e.kind != aggregateNode
	})
	return columns
}

func filterStrength(condition *node) int {
	if condition.text == "=" || condition.text == "IN" {
		return 2
	}
	return 1
}

// order arranges dimensions as the proposer does: by strength of filter, then cardinality, and the rest by name.
func (n *need) order(strength map[string]int) {
	weight := func(column string) int64 { return int64(min(strength[column], 1)) * n.sampledCardinality(column) }
	n.dimensions = slices.SortedFunc(maps.Keys(strength), func(a, b string) int {
		return cmp.Or(cmp.Compare(strength[b], strength[a]), cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b))
	})
	if len(n.dimensions) > 0 && weight(n.dimensions[0]) > 1_000_000 {
		n.shardBy = n.dimensions[:1]
	}
}

func (n *need) addMeasures(call *node) {
	m := measure{function: call.text, column: call.args[0].text}
	switch arg := call.args[0]; {
	case plainColumns(arg) == nil:
		return // COUNT_ALL, which every aggregate index has, answers it
	case arg.kind != columnNode:
		m.expression, m.reads = arg.String(), strings.Join(plainColumns(arg), " ")
		m.column = fmt.Sprintf("%s.CC_AUTO_%X", n.fact.shortName(), uint32(hash(0, m.expression)))
		n.computed = append(n.computed, computed{call.argument, m.column})
	}
	if m.sketch = call.countsTuples(); m.sketch {
		m.reads = strings.Join(plainColumns(operator(",", call.args...)), " ")
	}
	functions := []string{m.function}
	switch {
	case m.function == "AVG":
		functions = []string{"SUM", "COUNT"}
	case m.function == "COUNT" && call.distinct || m.function == "APPROX_COUNT_DISTINCT":
		functions = []string{"COUNT_DISTINCT"}
	case m.function == "PERCENTILE":
		functions = []string{"PERCENTILE_APPROX"}
	}
	for _, m.function = range functions {
		if !slices.Contains(n.measures, m) {
			n.measures = append(n.measures, m)
		}
	}
}
