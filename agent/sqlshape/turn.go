package sqlshape

// Turn swaps the first two tables of a query that begins with an inner join of them, which changes none of its rows.
// Kylin takes the first table for the fact table. It returns "" for any other query.
func Turn(sql string) string {
	r, ok := read(sql, "")
	if !ok || len(r.blocks) != 1 || len(r.tables) < 2 {
		return ""
	}
	first, second := r.tableSpan(r.tables[0]), r.tableSpan(r.tables[1])
	between := first.hi
	if r.is(between, "INNER") {
		between++
	}
	if r.kind(first.lo-1) != from || r.kind(between) != join || between+1 != second.lo || r.kind(second.hi) != on {
		return ""
	}
	a, b, c, d := r.tokens[first.lo].start, r.tokens[first.hi-1].end, r.tokens[second.lo].start, r.tokens[second.hi-1].end
	return sql[:a] + sql[c:d] + " " + sql[b:c] + " " + sql[a:b] + " " + sql[d:]
}

// tableSpan returns a table's name with its alias.
func (r *reader) tableSpan(s *source) span {
	end := r.pathAt(s.position).hi
	if r.kind(end) == as {
		end++
	}
	if r.kind(end).isName() {
		end++
	}
	return span{s.position, end}
}
