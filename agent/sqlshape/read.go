package sqlshape

import (
	"cmp"
	"slices"
	"strings"
)

// A Query is what can be told about SQL without Kylin's metadata. All names are in upper case.
type Query struct {
	Select  bool     // a single query; nothing else, not even EXPLAIN, may be sent for modelling
	Tables  []string // DATABASE.TABLE, distinct, in order of appearance
	Detail  bool     // it returns rows with no aggregation, and so would need a table index
	Joins   []Join   // those with ON or USING
	Filters []Column // the distinct columns in WHERE clauses
}

// A Join is a table joined to those before it.
type Join struct {
	Left  bool
	Table string // empty for a subquery
	// Keys are the columns that must be equal. The joined table's comes second, where qualifiers tell.
	Keys         [][2]Column
	OnExpression bool // the condition compares an expression of columns with another column
}

// A Column is a column of a table, followed through aliases and subqueries.
type Column struct {
	Table    string // empty if unknown
	Name     string
	Equality bool // in Filters: the plain column is compared by = or IN
}

// Read finds the tables, joins and filters of a query. One past a limit yields the zero Query.
func Read(sql, defaultDatabase string) Query {
	r, ok := read(sql, defaultDatabase)
	if !ok {
		return Query{}
	}
	query := Query{Select: r.isSelect(), Tables: r.tableNames(), Detail: r.whole.rows}
	for _, b := range r.blocks {
		for _, j := range b.joins {
			query.Joins = append(query.Joins, r.join(b, j))
		}
	}
	query.Filters = r.filters()
	return query
}

func (r *reader) tableNames() (names []string) {
	for _, s := range r.tables {
		names = append(names, s.table)
	}
	return unique(names)
}

func (r *reader) isSelect() bool {
	return r.startsQuery(1) && !slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind == semicolon || t.kind == into })
}

func (r *reader) join(b *block, j joined) Join {
	result := Join{Left: j.left, Table: j.source.table}
	if r.kind(j.condition.lo-1) == using {
		for i := range r.own(j.condition) {
			if r.kind(i).isName() {
				key := r.nameAt(i)
				result.Keys = append(result.Keys, [2]Column{j.only.column(key), j.source.column(key)})
			}
		}
		return result
	}
	optional := false
	for i := range r.own(j.condition) {
		if optional = optional || r.kind(i) == or && !r.startsNullTest(i+1); !r.kind(i).isComparison() {
			continue
		}
		c := r.comparisonAt(i)
		left, leftIsPlain := r.asColumn(c.left)
		right, rightIsPlain := r.asColumn(c.right)
		switch {
		case !r.hasColumn(c.left) || !r.hasColumn(c.right): // a filter
		case !leftIsPlain || !rightIsPlain:
			result.OnExpression = true
		case c.operator == equal:
			if other := r.sourceOf(b, right); r.sourceOf(b, left) == j.source || other != nil && other != j.source {
				left, right = right, left
			}
			result.Keys = append(result.Keys, [2]Column{r.column(b, left), r.column(b, right)})
		}
	}
	if optional { // With an OR, no pair has to be equal.
		result.Keys = nil
	}
	return result
}

// startsNullTest recognises the rest of a = b OR (a IS NULL AND b IS NULL), which BI tools write for a key.
func (r *reader) startsNullTest(i int) bool {
	for r.kind(i) == opening {
		i++
	}
	end := r.pathAt(i).hi
	return r.is(end, "IS") && r.kind(end+1) == null
}

func (r *reader) filters() []Column {
	var columns []Column
	equality := map[Column]bool{}
	for _, b := range r.blocks {
		for i := range r.own(b.where) {
			switch {
			case r.startsColumn(i):
				columns = append(columns, r.column(b, r.pathAt(i)))
			case r.kind(i).isComparison():
				c := r.comparisonAt(i)
				if column, ok := r.asColumn(c.left); ok && (c.operator == equal || c.operator == in) {
					equality[r.column(b, column)] = true
				}
				if column, ok := r.asColumn(c.right); ok && c.operator == equal {
					equality[r.column(b, column)] = true
				}
			}
		}
	}
	columns = unique(columns)
	for i, column := range columns {
		columns[i].Equality = equality[column]
	}
	return columns
}

// unique drops repeats, keeping the order.
func unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func read(sql, defaultDatabase string) (*reader, bool) {
	r := &reader{database: strings.ToUpper(defaultDatabase)}
	if len(sql) > MaxLength || r.lex(sql) != nil {
		return nil, false
	}
	r.whole = r.query(r.all(), nil)
	slices.SortFunc(r.blocks, func(a, b *block) int { return cmp.Compare(a.lo, b.lo) })
	slices.SortFunc(r.tables, func(a, b *source) int { return cmp.Compare(a.position, b.position) })
	return r, true
}
