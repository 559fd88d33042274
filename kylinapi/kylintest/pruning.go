package kylintest

import (
	"cmp"
	"slices"
	"time"
)

// axis is a partition column as a line of wall times.
type axis struct {
	Column
	*calendar
}

func (t *table) axis() axis { return axis{t.column(t.PartitionColumn), t.calendar} }

// exact places a literal as Spark compares it.
func (a axis) exact(f *filter) (int64, bool) {
	if f.op == "IS NULL" {
		return 0, true
	}
	if a.date() || f.literal.typed {
		wall, ok := f.literal.time()
		return wall.UnixMilli(), ok
	}
	return a.place(f.literal.text), true
}

// planned places it as Kylin's planner does, which needs the column first, and cuts off the time of day for a DATE.
func (a axis) planned(f *filter) (int64, bool) {
	at, ok := a.exact(f)
	if a.date() {
		at = time.UnixMilli(at).Truncate(day).UnixMilli()
	}
	return at, ok && !f.turned && f.op != "IS NULL"
}

// running places it as Kylin does when it picks files, which reads any text that looks like a date as its midnight.
func (a axis) running(f *filter) (int64, bool) {
	wall, ok := f.literal.time()
	return wall.Truncate(day).UnixMilli(), ok && !a.date() && !f.literal.typed && !a.monthly
}

// matching lists the partitions in which a filter on the partition column may find rows.
func (t *table) matching(f *filter) (parts []*partition) {
	if !t.partitioned() {
		return t.odd
	}
	for _, s := range f.spans(t.axis().exact) {
		parts = append(parts, t.dated[t.firstDated(s.from):t.firstDated(s.to)]...)
	}
	return append(parts, keep(t.odd, func(p *partition) bool { return f.admits(p.value) })...)
}

func (m *model) calendar() *calendar { return calendarOf(m.partitionFormat) }

// followsSource reports whether each segment reads its own partitions. Otherwise each stands for the whole table.
func (m *model) followsSource() bool {
	return m.fact.partitioned() && m.partitionColumn == m.fact.shortName()+"."+m.fact.PartitionColumn
}

func (m *model) wall(s span) span {
	if s == allTime {
		return always
	}
	if !m.followsSource() { // a scene may give such a model any bounds
		zone := m.project.kylin.zone
		return span{wallOf(time.UnixMilli(s.from).In(zone)).UnixMilli(), wallOf(time.UnixMilli(s.to).In(zone)).UnixMilli()}
	}
	return m.calendar().wall(s, m.project.kylin.zone)
}

// loads reports whether a build of a range of wall times takes a partition's rows. NULL is in no range.
func (m *model) loads(wall span, p *partition) bool {
	switch {
	case !m.followsSource():
		return true
	case p.odd:
		return p.value != Null && m.calendar().print(wall.from) <= p.value && p.value < m.calendar().print(wall.to)
	}
	return wall.from <= p.wall && p.wall < wall.to
}

// loaded picks the partitions that a build of the range takes. The dated ones come first, in order.
func (m *model) loaded(wall span, parts []*partition) []*partition {
	if !m.followsSource() {
		return parts
	}
	dated := len(parts)
	for dated > 0 && parts[dated-1].odd {
		dated--
	}
	first := func(at int64) int {
		i, _ := slices.BinarySearchFunc(parts[:dated], at, func(p *partition, at int64) int { return cmp.Compare(p.wall, at) })
		return i
	}
	return append(slices.Clip(parts[first(wall.from):first(wall.to)]), keep(parts[dated:], func(p *partition) bool { return m.loads(wall, p) })...)
}

// prune returns the segments by which Kylin chooses an index, and those of them that it then reads.
func (m *model) prune(n *need) (planned, read []*segment, asked []span) {
	planned = m.readySegments()
	if m.partitionColumn == "" {
		return planned, planned, nil
	}
	a, f := axis{m.describe(m.partitionColumn), m.calendar()}, filterOn(m.partitionColumn, n.conditions...)
	within := func(spans []span) func(*segment) bool {
		return func(s *segment) bool { return slices.ContainsFunc(spans, s.wall.overlaps) }
	}
	if m.property("kylin.query.filter-condition-count") != "0" && m.property("kylin.query.heterogeneous-segment-enabled") != "false" {
		planned = keep(planned, within(f.spans(a.planned)))
	}
	return planned, keep(planned, within(f.spans(a.running))), f.spans(a.exact)
}
