package sqlshape

import (
	"iter"
	"strings"
)

// A comparison is an operator with its operands. A NOT is folded into the operator.
// For BETWEEN, right is the lower bound.
type comparison struct {
	operator           kind
	left, right, upper span
}

// comparisonAt reads the operands around the operator at i.
func (q *lexed) comparisonAt(i int) comparison {
	c := comparison{operator: q.kind(i), left: span{i, i}, right: span{i + 1, i + 1}}
	// Step over the words before the operator in NOT IN and IS NOT DISTINCT FROM.
	for k := q.kind(i - 1); k == not || k == distinct || q.is(i-1, "IS"); k = q.kind(i - 1) {
		if i--; k == not {
			c.operator = opposite(c.operator)
		}
		c.left = span{i, i}
	}
	for k := q.kind(c.left.lo - 1); !k.endsOperand() && k != opening; k = q.kind(c.left.lo - 1) {
		if c.left.lo--; k == closing {
			c.left.lo = int(q.tokens[c.left.lo].partner)
		}
	}
	isRange := q.kind(c.right.lo-1) == between
	if isRange && q.is(c.right.lo, "SYMMETRIC", "ASYMMETRIC") {
		c.right.lo++
	}
	c.right = q.operandAt(c.right.lo)
	whole := span{c.left.lo, c.right.hi}
	if isRange && q.kind(whole.hi) == and {
		c.upper = q.operandAt(whole.hi + 1)
		whole.hi = c.upper.hi
	}
	for q.kind(whole.lo-1) == opening && q.kind(whole.hi) == closing {
		whole = span{whole.lo - 1, whole.hi + 1}
	}
	if q.kind(whole.lo-1) == not {
		c.operator = opposite(c.operator)
	}
	return c
}

func (q *lexed) operandAt(i int) span {
	end := i
	for !q.kind(end).endsOperand() && q.kind(end) != closing {
		end = q.after(end)
	}
	return span{i, end}
}

func opposite(operator kind) kind {
	switch operator {
	case less:
		return greater
	case greater:
		return less
	case unequal:
		return equal
	default:
		return unequal
	}
}

// own yields the index of each token of s that is not in a subquery.
func (q *lexed) own(s span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.lo; i < s.hi; i++ {
			if q.isSubquery(i) {
				i = q.inside(i).hi
			} else if !yield(i) {
				return
			}
		}
	}
}

// isSubquery reports whether token i is a parenthesis that directly holds a query.
func (q *lexed) isSubquery(i int) bool {
	return q.kind(i) == opening && (q.kind(i+1) == selects || q.kind(i+1) == with)
}

// pathAt returns the dotted name that starts at i, which is empty if there is none.
func (q *lexed) pathAt(i int) span {
	if !q.kind(i).isName() {
		return span{i, i}
	}
	end := i + 1
	for q.kind(end) == dot && q.kind(end+1).isName() {
		end += 2
	}
	return span{i, end}
}

// nameAt returns token i as Kylin's metadata spells names.
func (q *lexed) nameAt(i int) string { return strings.ToUpper(q.value(i)) }

// startsColumn tells a column from the other words in an expression: functions, types and units of time.
func (q *lexed) startsColumn(i int) bool {
	before := q.kind(i - 1)
	if !q.kind(i).isName() || before == dot || before == as || before.isOperand() && q.kind(i-1) != interval {
		return false
	}
	after := q.kind(q.pathAt(i).hi)
	switch {
	case after == opening, after == text, after == parameter, q.kind(i) == interval:
		return false
	case q.is(i-1, "TO"), q.is(i, "CURRENT_USER"):
		return false
	case before == opening:
		return !q.is(i-2, "EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "DATEADD")
	case before == comma && after == closing:
		return !q.is(int(q.tokens[q.pathAt(i).hi].partner)-1, "CONVERT")
	}
	return true
}

// hasColumn reports whether s mentions a column outside subqueries.
func (q *lexed) hasColumn(s span) bool {
	for i := range q.own(s) {
		if q.startsColumn(i) {
			return true
		}
	}
	return false
}

// asColumn returns the column if s is nothing else.
func (q *lexed) asColumn(s span) (column span, ok bool) {
	s = q.bare(s)
	return s, s.lo < s.hi && q.startsColumn(s.lo) && q.pathAt(s.lo) == s
}

// asCastColumn returns the column if s is nothing else but for casts, which Kylin ignores when it prunes.
func (q *lexed) asCastColumn(s span) (column span, ok bool) {
	s = q.bare(s)
	if s.lo < s.hi && q.is(s.lo, "CAST", "CONVERT") && q.kind(s.lo+1) == opening && q.after(s.lo+1) == s.hi {
		return q.asCastColumn(q.operandAt(s.lo + 2))
	}
	return q.asColumn(s)
}

// items yields the items of a comma-separated list.
func (q *lexed) items(list span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for item, rest := q.item(list); item.lo < item.hi; item, rest = q.item(rest) {
			if !yield(item) {
				return
			}
		}
	}
}
