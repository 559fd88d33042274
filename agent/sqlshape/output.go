package sqlshape

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// NoLimit is the [Output.Limit] of a query that returns all its rows.
const NoLimit = math.MaxInt

// An Output says how far two right answers to a query can differ. Columns count from 0.
type Output struct {
	Unlimited string // the query without its final LIMIT, OFFSET or FETCH
	Limit     int
	Offset    bool
	SortedBy  []int // the columns of the final ORDER BY; nil if there is none, or if it sorts by anything else
	Estimated []int // the columns that hold an approximation
	Rounds    bool  // it rounds numbers, which can turn a tiny difference into one in the last digit
	// Arbitrary is set if the engine may choose among rows or values in any other way, as with
	// ROW_NUMBER or a subquery's LIMIT.
	Arbitrary bool
}

// ReadOutput reads a query that has no parameters. One past a limit is Arbitrary.
func ReadOutput(sql string) Output {
	r, ok := read(sql, "")
	if !ok {
		return Output{Unlimited: sql, Limit: NoLimit, Arbitrary: true}
	}
	body := r.withoutLimit()
	out := Output{
		Unlimited: strings.TrimRight(sql[:r.tokens[body.hi].start], "; \t\r\n"),
		Rounds:    r.holds(body, (*lexed).rounds),
		Arbitrary: r.holds(body, (*lexed).isArbitrary),
	}
	out.Limit, out.Offset = r.limits(span{body.hi, r.all().hi})
	elsewhere := r.holds(body, (*lexed).isApproximation)
	if branches := r.whole.branches; len(branches) > 0 && !branches[0].hasStar() {
		b := branches[0]
		out.SortedBy = r.sortedBy(b, body)
		if elsewhere && len(r.blocks) == 1 && r.kind(b.lo+1) != distinct && r.clause(b.span, having).lo == b.hi {
			for i, item := range b.list {
				if r.holds(item.span, (*lexed).isApproximation) {
					out.Estimated = append(out.Estimated, i)
				}
			}
			elsewhere = false
		}
	}
	out.Arbitrary = out.Arbitrary || elsewhere
	return out
}

// limits reads LIMIT n OFFSET m, LIMIT m, n and OFFSET m FETCH NEXT n.
func (q *lexed) limits(s span) (rows int, offset bool) {
	rows = NoLimit
	for i := s.lo; i < s.hi; i++ {
		n, err := strconv.Atoi(q.text(i))
		switch {
		case q.is(i, "FETCH"):
			rows = 1
		case err != nil:
		case q.is(i-1, "OFFSET"), q.kind(i+1) == comma:
			offset = n > 0
		default:
			rows = n
		}
	}
	return rows, offset
}

func (q *lexed) sortedBy(b *block, body span) (columns []int) {
	start := q.find(body, func(k kind) bool { return k == orderBy })
	if q.kind(start+1) != by {
		return nil
	}
	for key := range q.items(span{start + 2, body.hi}) {
		for key.hi > key.lo+1 && q.is(key.hi-1, "ASC", "DESC", "NULLS", "FIRST", "LAST") {
			key.hi--
		}
		column := q.selectedAs(b, key)
		if column < 0 || column >= len(b.list) {
			return nil
		}
		columns = append(columns, column)
	}
	return columns
}

// selectedAs finds a sort key in the select list, by position, by name or by spelling.
func (q *lexed) selectedAs(b *block, key span) int {
	if key.hi == key.lo+1 {
		if position, err := strconv.Atoi(q.text(key.lo)); err == nil {
			return position - 1
		}
		if i := b.position(q.nameAt(key.lo)); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(b.list, func(item selected) bool {
		return slices.EqualFunc(q.tokens[item.lo:item.hi], q.tokens[key.lo:key.hi], func(a, b token) bool { return a.hash == b.hash })
	})
}

func (q *lexed) rounds(i int) bool {
	return q.calls(i, "ROUND", "BROUND", "TRUNCATE") || q.kind(i-1) == as && q.calls(i, "DECIMAL", "NUMERIC")
}

func (q *lexed) isArbitrary(i int) bool {
	isFrame := q.is(i, "ROWS") && (q.kind(i+1) == between || q.kind(i+1) == number || q.is(i+1, "UNBOUNDED"))
	return isFrame || q.isLimit(i) || q.calls(i, "ROW_NUMBER", "NTILE", "LAG", "LEAD", "FIRST", "LAST", "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE",
		"ANY_VALUE", "MAX_BY", "MIN_BY", "MODE", "COLLECT", "COLLECT_LIST", "COLLECT_SET", "ARRAY_AGG", "LISTAGG", "STRING_AGG", "GROUP_CONCAT")
}
