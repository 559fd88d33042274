package sqlshape

// view finds a name that WITH has defined.
func (s *scope) view(name string) (*result, bool) {
	for ; s != nil; s = s.outer {
		if view, ok := s.views[name]; ok {
			return view, true
		}
	}
	return nil, false
}

func (b *block) soleSource() *source {
	if len(b.sources) == 1 {
		return b.sources[0]
	}
	return nil
}

// sourceOf returns the source that a column is read from, or nil if only metadata could tell.
func (r *reader) sourceOf(b *block, column span) *source {
	if column.hi-column.lo < 3 {
		return b.soleSource()
	}
	qualifier := span{column.lo, column.hi - 2}
	alias := r.nameAt(qualifier.hi - 1)
	if qualifier.hi-qualifier.lo >= 3 {
		alias = r.tableName(qualifier)
	}
	for s := &b.scope; s != nil; s = s.outer {
		if found := s.aliases[alias]; found != nil {
			return found
		}
	}
	return nil
}

func (r *reader) column(b *block, column span) Column {
	return r.sourceOf(b, column).column(r.nameAt(column.hi - 1))
}

// column follows a name through subqueries to a table. The source may be nil.
func (s *source) column(name string) Column {
	for depth := 0; s != nil && depth < MaxDepth; depth++ {
		if s.result == nil || len(s.result.branches) != 1 {
			return Column{Table: s.table, Name: name}
		}
		b := s.result.branches[0]
		if column, ok := b.outputs[name]; ok {
			return column
		}
		s = b.star
	}
	return Column{Name: name}
}
