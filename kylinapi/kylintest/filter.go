package kylintest

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// filter is what a condition says about one column. A nil filter says nothing, and lets everything pass.
type filter struct {
	op      string // AND, OR, IS NULL, IS NOT NULL, or a comparison with the literal
	parts   []*filter
	literal literal
	turned  bool // the literal came first
}

type literal struct {
	text  string
	typed bool // as DATE '...' is
}

var (
	opposite = map[string]string{
		"AND": "OR", "OR": "AND", "IS NULL": "IS NOT NULL", "IS NOT NULL": "IS NULL",
		"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
	}
	mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
)

// filterOn reads conditions that all hold. The column is ALIAS.COLUMN if they are bound, and else its bare name.
func filterOn(column string, conditions ...*node) *filter {
	return &filter{op: "AND", parts: collect(conditions, func(c *node) *filter { return c.filter(column) })}
}

func (n *node) filter(column string) *filter {
	if n == nil || n.kind != operatorNode || len(n.args) == 0 {
		return nil
	}
	compare := func(op string, other *node) *filter { return operator(op, n.args[0], other).filter(column) }
	switch op := strings.Replace(n.text, "!=", "<>", 1); {
	case op == "AND" || op == "OR":
		return &filter{op: op, parts: collect(n.args, func(arg *node) *filter { return arg.filter(column) })}
	case op == "NOT":
		return n.args[0].filter(column).negated()
	case op == "BETWEEN":
		return &filter{op: "AND", parts: []*filter{compare(">=", n.args[1]), compare("<=", n.args[2])}}
	case op == "IN" && n.args[1].text == ",":
		return &filter{op: "OR", parts: collect(n.args[1].args, func(arg *node) *filter { return compare("=", arg) })}
	case op == "IN":
		return compare("=", n.args[1])
	case op == "IS" && n.args[0].names(column) && n.args[1].text == "NULL":
		return &filter{op: "IS NULL"}
	case mirrored[op] == "":
	case n.args[0].names(column):
		if l, ok := n.args[1].literal(); ok {
			return &filter{op: op, literal: l}
		}
	case n.args[1].names(column):
		if l, ok := n.args[0].literal(); ok {
			return &filter{op: mirrored[op], literal: l, turned: true}
		}
	}
	return nil
}

func (f *filter) negated() *filter {
	if f == nil {
		return nil
	}
	return &filter{opposite[f.op], collect(f.parts, (*filter).negated), f.literal, f.turned}
}

func (n *node) uncast() *node {
	for n.kind == callNode && n.text == "CAST" && len(n.args) > 0 {
		n = n.args[0]
	}
	return n
}

func (n *node) names(column string) bool {
	n = n.uncast()
	return n.kind == columnNode && n.text == column || n.kind == nameNode && n.path[len(n.path)-1] == column
}

// literal folds casts, and a date plus or minus an interval. It leaves clock functions alone, as Calcite does.
func (n *node) literal() (literal, bool) {
	switch inner := n.uncast(); {
	case inner.kind == literalNode:
		typed := inner.typed || inner != n && len(n.args) > 1 && dateTypes[n.args[1].text]
		return literal{strings.Trim(inner.text, "'"), typed}, inner.text[0] == '\'' || isDigit(inner.text[0])
	case inner.text == "-" && len(inner.args) == 1:
		l, ok := inner.args[0].literal()
		return literal{text: "-" + l.text}, ok
	case (inner.text == "-" || inner.text == "+") && len(inner.args) == 2 && inner.args[1].kind == operatorNode && inner.args[1].text == "INTERVAL":
		base, _ := inner.args[0].literal()
		amount, _ := inner.args[1].args[0].literal()
		start, isTime := base.time()
		count, isNumber := wholeNumber(inner.text + amount.text)
		unit, known := intervals[inner.args[1].args[1].text]
		moved := start.AddDate(0, unit.months*int(count), unit.days*int(count))
		return literal{moved.Format(time.DateTime), true}, isTime && isNumber && known
	}
	return literal{}, false
}

var (
	dateTypes = words("DATE TIMESTAMP")
	intervals = map[string]struct{ months, days int }{"DAY": {0, 1}, "MONTH": {1, 0}, "YEAR": {12, 0}}
)

func (l literal) time() (time.Time, bool) {
	layout := "2006-1-2"
	if strings.Contains(l.text, " ") {
		layout += " 15:04:05"
	}
	wall, err := time.Parse(layout, l.text)
	return wall, err == nil
}

var always = span{math.MinInt64, math.MaxInt64}

// spans lists, in order, the stretches that may pass. place puts a comparison's literal on that line, if it can.
func (f *filter) spans(place func(*filter) (int64, bool)) []span {
	switch {
	case f == nil || f.op == "IS NOT NULL":
		return []span{always}
	case f.op == "AND":
		left := []span{always}
		for _, part := range f.parts {
			left = intersect(left, part.spans(place))
		}
		return left
	case f.op == "OR":
		return unite(slices.Concat(collect(f.parts, func(part *filter) []span { return part.spans(place) })...))
	}
	at, ok := place(f)
	if !ok {
		return []span{always}
	}
	before, on, after := span{always.from, at}, span{at, at + 1}, span{at + 1, always.to}
	switch f.op {
	case "=":
		return []span{on}
	case "<>":
		return []span{before, after}
	case "<":
		return []span{before}
	case "<=":
		return []span{{before.from, on.to}}
	case ">":
		return []span{after}
	case ">=":
		return []span{{on.from, after.to}}
	}
	return nil // IS NULL
}

func intersect(a, b []span) (both []span) {
	for _, x := range a {
		for _, y := range b {
			if x.overlaps(y) {
				both = append(both, span{max(x.from, y.from), min(x.to, y.to)})
			}
		}
	}
	return both
}

func unite(spans []span) (united []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, s := range spans {
		if last := len(united) - 1; last >= 0 && s.from <= united[last].to {
			united[last].to = max(united[last].to, s.to)
		} else {
			united = append(united, s)
		}
	}
	return united
}

// admits reports whether NULL or a junk text may pass.
func (f *filter) admits(value string) bool {
	switch {
	case f == nil:
		return true
	case f.op == "AND":
		return !slices.ContainsFunc(f.parts, func(part *filter) bool { return !part.admits(value) })
	case f.op == "OR":
		return slices.ContainsFunc(f.parts, func(part *filter) bool { return part.admits(value) })
	case value == Null || f.op == "IS NULL":
		return value == Null && f.op == "IS NULL"
	case f.op == "IS NOT NULL":
		return true
	case f.literal.typed: // junk is cast to NULL
		return false
	}
	sign := [...]string{"<", "=", ">"}[strings.Compare(value, f.literal.text)+1]
	return strings.Contains(f.op, sign)
}
