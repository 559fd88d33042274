package kylintest

import "slices"

// branch is one SELECT of a look: a query that fingerprints tables with Spark's functions. Unlike other SQL,
// it is evaluated. It may hold constants, the partition column, COUNT(*), MAX of a column, and SUM of a constant,
// of the block length, or of xxhash64 over the file name or over columns. It may calculate with those.
type branch struct {
	table   *table // nil for a row of constants
	items   []*node
	where   *node
	columns []string
	grouped bool // it has a GROUP BY,
	split   bool // on the partition column
	hashes  bool // it reads the content of columns
}

var sparkFunctions = words("XXHASH64 INPUT_FILE_NAME INPUT_FILE_BLOCK_LENGTH")

func isLook(tokens []token) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.kind == wordToken && sparkFunctions[t.text] })
}

// branches reads a union, or a SELECT * around one. Rows come in the order of the branches.
func (p *Project) branches(s *selection) (all []*branch) {
	if len(s.from) == 1 && s.from[0].sub != nil && len(s.items) == 1 && s.items[0].expr.isStar() {
		all = p.branches(s.from[0].sub)
	} else {
		all = []*branch{p.branch(s)}
	}
	for _, other := range s.union {
		all = append(all, p.branches(other)...)
	}
	if slices.ContainsFunc(all, func(b *branch) bool { return len(b.items) != len(all[0].items) }) {
		rejectSQL("Union can only be performed on tables with the same number of columns")
	}
	return all
}

func (p *Project) branch(s *selection) *branch {
	b, rows := &branch{grouped: s.groupBy != nil}, s
	inline := func(n *node) *node { return n }
	if len(s.from) == 1 && s.from[0].sub != nil {
		rows = s.from[0].sub
		inline = func(n *node) *node { return n.inlined(rows.items) }
	}
	b.items, b.where = collect(s.items, func(item selectItem) *node { return inline(item.expr) }), rows.where
	if len(rows.from) == 0 {
		return b
	}
	if len(rows.from) > 1 || rows.from[0].sub != nil {
		rejectSQL("The simulated Kylin can only fingerprint one plain table in a SELECT")
	}
	b.table = p.resolveTable(rows.from[0].name)
	for _, n := range append(collect(rows.items, func(item selectItem) *node { return item.expr }), b.where) {
		b.columns = append(b.columns, n.namedColumns()...)
		n.walk(func(n *node) bool {
			b.hashes = b.hashes || n.kind == callNode && n.text == "XXHASH64" && n.namedColumns() != nil
			return true
		})
	}
	for _, column := range b.columns {
		if len(b.table.Columns) > 0 && !b.table.declares(column) {
			rejectSQL("Column '%s' not found in any table", column)
		}
	}
	b.split = slices.ContainsFunc(s.groupBy, func(key *node) bool { return inline(key).names(b.table.PartitionColumn) })
	return b
}

// inlined replaces names with what a subquery selects under them.
func (n *node) inlined(items []selectItem) *node {
	if n.kind == nameNode && !n.isStar() {
		name := n.path[len(n.path)-1]
		for _, item := range items {
			if item.alias == name || item.alias == "" && item.expr.names(name) {
				return item.expr
			}
		}
		rejectSQL("Column '%s' not found in any table", name)
	}
	copied := *n
	copied.args = collect(n.args, func(arg *node) *node { return arg.inlined(items) })
	return &copied
}

func (n *node) namedColumns() (columns []string) {
	n.walk(func(n *node) bool {
		if n.kind == nameNode && !n.isStar() {
			columns = append(columns, n.path[len(n.path)-1])
		}
		return true
	})
	return columns
}
