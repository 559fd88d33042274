package kylintest

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// slice is the rows of a partition that a branch finds.
type slice struct {
	*partition
	*data
	upTo int64
}

func (b *branch) slices() (found []slice) {
	t, upTo := b.table, int64(anyKey)
	if complaint := t.unreadable(b.columns); complaint != "" {
		rejectSQL("%s", complaint)
	} else if t.Storage == JDBC {
		rejectSQL("The database behind %s does not have Spark's functions", t.Name)
	}
	if t.Key != "" {
		keys := filterOn(t.Key, b.where).spans(func(f *filter) (int64, bool) {
			key, ok := wholeNumber(f.literal.text)
			return key, ok || f.op == "IS NULL"
		})
		if upTo = 0; len(keys) > 0 {
			upTo = keys[len(keys)-1].to - 1
		}
	}
	t.list()
	for _, p := range t.matching(filterOn(t.PartitionColumn, b.where)) {
		if d := t.seen(p); t.rowsUpTo(d, upTo) > 0 {
			found = append(found, slice{p, d, upTo})
		}
	}
	return found
}

// rows evaluates the branch. blocks is the number of pieces into which Spark splits each file.
func (b *branch) rows(found []slice, blocks int64) [][]string {
	groups := [][]slice{found}
	if b.split || b.grouped && len(found) == 0 {
		groups = slices.Collect(slices.Chunk(found, 1))
	}
	return collect(groups, func(group []slice) []string {
		return collect(b.items, func(n *node) string { return b.value(n.uncast(), group, blocks) })
	})
}

func (b *branch) value(n *node, group []slice, blocks int64) string {
	t := b.table
	switch {
	case n.kind == literalNode && n.text == "NULL":
		return Null
	case n.kind == literalNode:
		return strings.Trim(n.text, "'")
	case t == nil:
	case b.split && n.names(t.PartitionColumn) && t.partitioned():
		return group[0].value
	case b.split && n.names(t.PartitionColumn): // the table was declared with no partitions
		return Null
	case isCountAll(n):
		var rows int64
		for _, s := range group {
			rows += t.rowsUpTo(s.data, s.upTo)
		}
		return strconv.FormatInt(rows, 10)
	case isArithmetic(n):
		return calculate(n, func(operand *node) *big.Int {
			number, ok := new(big.Int).SetString(b.value(operand, group, blocks), 10)
			if !ok {
				rejectSQL("The simulated Kylin can't calculate with %s in a fingerprint", operand)
			}
			return number
		}).String()
	case n.kind != aggregateNode:
	case len(group) == 0:
		return Null
	case n.text == "SUM":
		sum := new(big.Int)
		for _, s := range group {
			sum.Add(sum, b.sum(n.args[0].uncast(), s, blocks))
		}
		return sum.String()
	case n.text == "MAX" && n.args[0].uncast().kind == literalNode:
		return b.value(n.args[0].uncast(), group, blocks)
	case n.text == "MAX" && len(n.namedColumns()) == 1:
		return b.highest(n.namedColumns()[0], group)
	}
	rejectSQL("The simulated Kylin can't evaluate %s in a fingerprint", n)
	return ""
}

func (b *branch) highest(column string, group []slice) string {
	var highest int64
	for _, s := range group {
		if key := b.table.highestIn(s.data, column); column == b.table.Key {
			highest = max(highest, min(key, s.upTo))
		} else {
			highest = max(highest, key)
		}
	}
	if !b.table.column(column).integer() {
		return "k" + strconv.FormatInt(highest, 10)
	}
	return strconv.FormatInt(highest, 10)
}

// sum adds an expression up over a partition's rows. Like the real sums, it can be negative and exceed 64 bits.
func (b *branch) sum(n *node, s slice, blocks int64) *big.Int {
	rows := b.table.rowsUpTo(s.data, s.upTo)
	if n.namedColumns() != nil {
		each := calculate(n, func(operand *node) *big.Int {
			if columns := operand.namedColumns(); columns != nil {
				return big.NewInt(int64(hash(s.own(b.table.content(s.data, columns, s.upTo)), strings.Join(columns, ","))))
			}
			return big.NewInt(b.ofFile(operand, 0, 0))
		})
		return each.Mul(each, big.NewInt(rows))
	}
	sum := new(big.Int)
	for _, f := range s.files {
		counted := min(f.rows, rows)
		each := calculate(n, func(operand *node) *big.Int { return big.NewInt(b.ofFile(operand, s.id+f.name, f.bytes/blocks)) })
		sum.Add(sum, each.Mul(each, big.NewInt(counted)))
		rows -= counted
	}
	return sum
}

var arithmetic = map[string]func(z, x, y *big.Int) *big.Int{
	"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
}

func isArithmetic(n *node) bool {
	return n.kind == operatorNode && len(n.args) == 2 && arithmetic[n.text] != nil
}

// calculate works on whole numbers, and never overflows.
func calculate(n *node, operand func(*node) *big.Int) *big.Int {
	if n = n.uncast(); !isArithmetic(n) {
		return operand(n)
	}
	x, y := calculate(n.args[0], operand), calculate(n.args[1], operand)
	if y.Sign() == 0 && (n.text == "/" || n.text == "%") {
		rejectSQL("Division by zero")
	}
	return arithmetic[n.text](x, x, y)
}

// ofFile evaluates an expression that is the same for all rows of a file.
func (b *branch) ofFile(n *node, name uint64, length int64) int64 {
	if b.table.Storage == View {
		name, length = 0, -1
	}
	switch n.text {
	case "INPUT_FILE_NAME":
		return int64(name)
	case "INPUT_FILE_BLOCK_LENGTH":
		return length
	case "XXHASH64":
		var sum uint64
		for _, arg := range n.args {
			sum = mix(sum + uint64(b.ofFile(arg, name, length)))
		}
		return int64(sum)
	}
	constant, _ := wholeNumber(n.text)
	return constant
}
