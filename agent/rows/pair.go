package rows

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// A pair is two answers, read by the same rules.
type pair struct {
	columns         []column
	index, pushdown []row
}

type row []cell

// Any other label was made from an expression, and may hold its literals.
var plainLabel = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func newPair(index, pushdown kylinapi.Answer, rounds bool) (p pair, ok bool) {
	width := widthOf(index)
	if len(index.Values) == 0 {
		width = widthOf(pushdown)
	}
	for _, values := range slices.Concat(index.Values, pushdown.Values) {
		if len(values) != width {
			return p, false
		}
	}
	p.index, p.pushdown = newRows(len(index.Values), width), newRows(len(pushdown.Values), width)
	for i, there := range places(index.Columns, pushdown.Columns, width) {
		ours, theirs := columnAt(index, i), columnAt(pushdown, there)
		c := column{label: ours.Name, kind: max(kindOf(ours.Type), kindOf(theirs.Type)), rounded: rounds}
		if !plainLabel.MatchString(c.label) {
			c.label = fmt.Sprintf("column %d", i+1)
		}
		for r, values := range index.Values {
			p.index[r][i] = c.read(values[i], kindOf(ours.Type))
		}
		for r, values := range pushdown.Values {
			p.pushdown[r][i] = c.read(values[there], kindOf(theirs.Type))
		}
		p.columns = append(p.columns, c)
	}
	return p, true
}

// compareWidths finds that SELECT * on an index has also given the model's computed columns.
func compareWidths(index, pushdown kylinapi.Answer) (_ Verdict, differ bool) {
	whole := func(a kylinapi.Answer) bool { return widthOf(a) > 0 && widthOf(a) == len(a.Columns) }
	if !whole(index) || !whole(pushdown) || widthOf(index) == widthOf(pushdown) {
		return Verdict{}, false
	}
	return Verdict{Outcome: Different, Why: fmt.Sprintf("the number of columns is %d from the index and %d from pushdown", widthOf(index), widthOf(pushdown))}, true
}

func widthOf(a kylinapi.Answer) int {
	if len(a.Values) == 0 {
		return 0
	}
	return len(a.Values[0])
}

func newRows(length, width int) []row {
	rows := make([]row, length)
	for i := range rows {
		rows[i] = make(row, width)
	}
	return rows
}

func columnAt(a kylinapi.Answer, i int) kylinapi.ResultColumn {
	if i < len(a.Columns) {
		return a.Columns[i]
	}
	return kylinapi.ResultColumn{}
}

// places finds each column in the other answer, since the engines may expand * in different orders.
// Unless every name is found once, the order stands.
func places(ours, theirs []kylinapi.ResultColumn, width int) []int {
	var found []int
	for _, c := range ours {
		i := slices.IndexFunc(theirs, func(other kylinapi.ResultColumn) bool { return strings.EqualFold(c.Name, other.Name) })
		if i >= 0 && i < width && !slices.Contains(found, i) {
			found = append(found, i)
		}
	}
	if len(found) == width && len(ours) == width {
		return found
	}
	return upTo(width)
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (p pair) allColumns() []int { return upTo(len(p.columns)) }

// compare looks at those columns alone, in any order of rows.
func (p pair) compare(columns []int) Verdict {
	if len(p.index) != len(p.pushdown) {
		return Verdict{Outcome: Different, Why: fmt.Sprintf("the number of rows is %d from the index and %d from pushdown", len(p.index), len(p.pushdown))}
	}
	if p.match(columns) {
		return Verdict{Outcome: Equal}
	}
	first := sort.Search(len(columns)-1, func(i int) bool { return !p.match(columns[:i+1]) })
	label := p.columns[columns[first]].label
	return Verdict{Outcome: Different, Column: label, Why: "the values of " + label + " differ"}
}

// match gives each row a partner. Sorting puts partners close together, but not always side by side:
// numbers that count as equal may sort either way.
func (p pair) match(columns []int) bool {
	exact := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return p.columns[c].isInexact() })
	byText := func(a, b row) int {
		for _, c := range exact {
			if order := strings.Compare(a[c].text, b[c].text); order != 0 {
				return order
			}
		}
		return 0
	}
	order := func(a, b row) int {
		order := byText(a, b)
		for i := 0; order == 0 && i < len(columns); i++ {
			order = cmp.Compare(a[columns[i]].number, b[columns[i]].number)
		}
		return order
	}
	free := slices.SortedFunc(slices.Values(p.pushdown), order)
	for _, r := range slices.SortedFunc(slices.Values(p.index), order) {
		i := slices.IndexFunc(free, func(other row) bool { return p.same(r, other, columns) || byText(r, other) != 0 })
		if i < 0 || !p.same(r, free[i], columns) {
			return false
		}
		copy(free[1:], free[:i])
		free = free[1:]
	}
	return true
}

func (p pair) same(a, b row, columns []int) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return !p.columns[c].same(a[c], b[c]) })
}
