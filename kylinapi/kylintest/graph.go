package kylintest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// graph is a fact table and its joins, in a query or in a model. Columns on it are named ALIAS.COLUMN.
type graph struct {
	fact  *table
	edges []edge
}

type edge struct {
	table            *table
	alias            string
	left             bool
	foreign, primary []string
	// route is the way from the fact table to this one, whatever the aliases and the order of keys.
	route string
}

// layout is the content of an index, by name.
type layout struct {
	dimensions []string
	measures   []measure
	shardBy    []string
	detail     bool
}

type measure struct {
	function, column string
	expression       string // of a computed column
	reads            string // the columns in it, with spaces between
	sketch           bool   // a distinct count of several columns
}

func (m measure) inputs() []string { return strings.Fields(cmp.Or(m.reads, m.column)) }

var countAll = measure{function: "COUNT"}

func freeAlias(t *table, taken func(string) bool) string {
	alias := t.shortName()
	for n := 1; taken(alias); n++ {
		alias = fmt.Sprintf("%s_%d", t.shortName(), n)
	}
	return alias
}

func (g *graph) link(e edge) {
	var keys []string
	for i := range e.foreign {
		keys = append(keys, columnOf(e.foreign[i])+"="+columnOf(e.primary[i]))
	}
	slices.Sort(keys)
	parent := ""
	for _, other := range g.edges {
		if e.foreign != nil && other.alias == aliasOf(e.foreign[0]) {
			parent = other.route
		}
	}
	e.route = fmt.Sprint(parent, "/", e.table.Name, e.left, keys)
	g.edges = append(g.edges, e)
}

func (g *graph) tableOf(alias string) *table {
	if alias == g.fact.shortName() {
		return g.fact
	}
	for _, e := range g.edges {
		if e.alias == alias {
			return e.table
		}
	}
	return nil
}

func (g *graph) tables() []*table {
	return append([]*table{g.fact}, collect(g.edges, func(e edge) *table { return e.table })...)
}

func (g *graph) describe(column string) Column {
	return g.tableOf(aliasOf(column)).column(columnOf(column))
}

// sampledCardinality is what Kylin knows of a column: 0 before sampling, and never more than the sample's size.
func (g *graph) sampledCardinality(column string) int64 {
	return min(g.describe(column).Cardinality, g.tableOf(aliasOf(column)).sampledRows)
}

// groups is the number of distinct combinations of columns among so many rows.
func (g *graph) groups(columns []string, rows int64) int64 {
	groups := 1.0
	for _, column := range columns {
		if c := g.describe(column); c.DeterminedBy == "" || !slices.Contains(columns, aliasOf(column)+"."+c.DeterminedBy) {
			groups *= float64(c.Cardinality)
		}
	}
	return int64(min(groups, float64(rows)))
}

func (g *graph) follow(route string) *edge {
	for i := range g.edges {
		if g.edges[i].route == route {
			return &g.edges[i]
		}
	}
	return nil
}

// within reports whether other has all of g's joins, or with innerOnly its inner ones.
func (g *graph) within(other *graph, innerOnly bool) bool {
	if g.fact != other.fact {
		return false
	}
	for _, e := range g.edges {
		if (!e.left || !innerOnly) && other.follow(e.route) == nil {
			return false
		}
	}
	return true
}

// serves reports whether a model's graph can answer a need: it has the same joins, and any others are left joins.
func (g *graph) serves(n *need) bool {
	return g.fact == n.fact && n.within(g, false) && g.within(&n.graph, true)
}

// serves also lets a need leave out inner joins, if the model's settings allow that.
func (m *model) serves(n *need) bool {
	return m.graph.serves(n) || n.within(&m.graph, false) && m.property("kylin.query.match-partial-inner-join-model") == "true"
}

// rootedAt is the need with another of its tables as the fact table, if inner joins lead there, and else the need itself.
// Queries are matched to models this way. The proposer does not do it.
func (n *need) rootedAt(fact *table) *need {
	if n.fact == fact || n.tableOf(fact.shortName()) != fact {
		return n
	}
	turned, rest := &need{graph{fact: fact}, n.layout, n.conditions, n.columns, n.computed}, slices.Clone(n.edges)
	for alias := fact.shortName(); alias != n.fact.shortName(); {
		i := slices.IndexFunc(rest, func(e edge) bool { return e.alias == alias })
		if rest[i].left {
			return n
		}
		alias = aliasOf(rest[i].foreign[0])
		turned.link(edge{table: n.tableOf(alias), alias: alias, foreign: rest[i].primary, primary: rest[i].foreign})
		rest = slices.Delete(rest, i, i+1)
	}
	for _, e := range rest {
		turned.link(e)
	}
	return turned
}

// absorb adds the joins of a need that g lacks.
func (g *graph) absorb(n *need) {
	for _, e := range n.edges {
		if g.follow(e.route) != nil {
			continue
		}
		e.alias = freeAlias(e.table, func(alias string) bool { return g.tableOf(alias) != nil })
		e.foreign = collect(e.foreign, func(column string) string { return g.rename(n, column) })
		e.primary = collect(e.primary, func(column string) string { return e.alias + "." + columnOf(column) })
		g.link(e)
	}
}

// rename gives a need's column the alias that its table has in g.
func (g *graph) rename(n *need, column string) string {
	alias := aliasOf(column)
	for _, e := range n.edges {
		if e.alias == alias {
			return g.follow(e.route).alias + strings.TrimPrefix(column, alias)
		}
	}
	return column
}

// translate gives a need's layout in g's aliases.
func (g *graph) translate(n *need) layout {
	rename := func(column string) string { return g.rename(n, column) }
	return layout{
		dimensions: collect(n.dimensions, rename),
		shardBy:    collect(n.shardBy, rename),
		measures:   collect(n.measures, func(m measure) measure { m.column = rename(m.column); return m }),
		detail:     n.detail,
	}
}
