package sqlshape

import (
	"slices"
	"strings"
)

// AsksApproximation reports a call such as APPROX_COUNT_DISTINCT or PERCENTILE_APPROX.
func AsksApproximation(sql string) bool { return holds(sql, (*lexed).isApproximation) }

// NeedsSketch reports an exact aggregate that Kylin can only keep as a sketch: PERCENTILE, or a
// distinct count over several columns.
func NeedsSketch(sql string) bool { return holds(sql, (*lexed).needsSketch) }

// FilteredAggregate reports an aggregate with FILTER (WHERE …). An index ignores that filter.
func FilteredAggregate(sql string) bool { return holds(sql, (*lexed).isAggregateFilter) }

// Volatile reports a clock or random function in a query, or in an expression such as a computed column's.
func Volatile(sql string) bool { return holds(sql, (*lexed).isVolatile) }

// holds reports whether any token passes the test. Of a query past a limit it sees the start.
func holds(sql string, test func(*lexed, int) bool) bool {
	var q lexed
	_ = q.lex(sql)
	return q.holds(q.all(), test)
}

func (q *lexed) holds(s span, test func(*lexed, int) bool) bool {
	for i := s.lo; i < s.hi; i++ {
		if test(q, i) {
			return true
		}
	}
	return false
}

// function returns the name that is called at i, if any. Kylin's rewrites may have quoted it.
func (q *lexed) function(i int) string {
	if !q.kind(i).isName() || q.kind(i+1) != opening {
		return ""
	}
	return q.nameAt(i)
}

func (q *lexed) calls(i int, functions ...string) bool {
	return slices.Contains(functions, q.function(i))
}

func (q *lexed) isApproximation(i int) bool {
	name := q.function(i)
	return strings.HasPrefix(name, "APPROX_") || strings.HasSuffix(name, "_APPROX")
}

func (q *lexed) needsSketch(i int) bool {
	if !q.calls(i, "COUNT", "COUNT_DISTINCT") {
		return q.calls(i, "PERCENTILE")
	}
	arguments := q.inside(i + 1)
	if q.kind(arguments.lo) == distinct {
		arguments.lo++
	} else if q.calls(i, "COUNT") {
		return false
	}
	_, rest := q.item(q.bare(arguments))
	return rest.lo < rest.hi
}

func (q *lexed) isAggregateFilter(i int) bool {
	return q.kind(i) == aggregateFilter && q.kind(i+1) == opening && q.kind(i+2) == where
}

func (q *lexed) isVolatile(i int) bool {
	if q.isClock(i) || q.is(i, "TABLESAMPLE") {
		return true
	}
	// Spark reads the clock for `CURRENT_DATE` too, unless a column has that name.
	if q.kind(i) == name && q.kind(i-1) != dot && q.kind(i-1) != as && isOneOf(q.value(i), "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP") {
		return true
	}
	return q.calls(i, "UNIX_TIMESTAMP") && q.kind(i+2) == closing ||
		q.calls(i, "NOW", "RAND", "RANDN", "RANDOM", "RAND_INTEGER", "UUID", "NEWID", "SHUFFLE", "MONOTONICALLY_INCREASING_ID")
}

func (q *lexed) isLimit(i int) bool {
	return q.kind(i) == limit || q.is(i, "TOP") && q.kind(i+1) == number
}
