package kylintest

import (
	"cmp"
	"slices"
	"time"
)

// intake is what a query or an index takes from a join graph.
type intake struct {
	graph
	columns map[string][]string // by alias
}

func (g *graph) intake(columns []string) intake {
	u := intake{*g, map[string][]string{}}
	for _, e := range g.edges {
		columns = slices.Concat(columns, e.foreign, e.primary)
	}
	for _, column := range columns {
		u.columns[aliasOf(column)] = append(u.columns[aliasOf(column)], columnOf(column))
	}
	return u
}

func (u intake) factColumns() []string { return u.columns[u.fact.shortName()] }

func (u intake) unreadable() string {
	complaint := u.fact.unreadable(u.factColumns())
	for _, e := range u.edges {
		complaint = cmp.Or(complaint, e.table.unreadable(u.columns[e.alias]))
	}
	return complaint
}

// reach is the highest key of a joined table that these partitions of the fact table may use.
func (u intake) reach(e edge, parts []*partition, load int) (key int64) {
	if len(e.primary) != 1 || columnOf(e.primary[0]) != e.table.Key {
		return anyKey
	}
	from, column := u.tableOf(aliasOf(e.foreign[0])), columnOf(e.foreign[0])
	if from != u.fact {
		return from.highest(column, load)
	}
	for _, p := range parts {
		key = max(key, from.highestIn(p.at(load), column))
	}
	return key
}

// tally is what a result follows from.
type tally struct {
	rows    int64
	content uint64            // of the fact table
	joined  map[string]uint64 // by alias
}

// tally reads partitions of the fact table, and the joined tables, each as of the load given for it.
func (u intake) tally(parts []*partition, loadOf func(*table) int) tally {
	sum, load := tally{joined: map[string]uint64{}}, loadOf(u.fact)
	sum.add(u, parts, load, 1)
	for _, e := range u.edges {
		sum.joined[e.alias] = e.table.wholeContent(loadOf(e.table), u.columns[e.alias], u.reach(e, parts, load))
	}
	return sum
}

// add counts partitions in, or with a sign of -1 out.
func (sum *tally) add(u intake, parts []*partition, load int, sign int64) {
	columns := u.factColumns()
	for _, p := range parts {
		if d := p.at(load); d != nil {
			sum.rows += sign * d.rows
			sum.content += uint64(sign) * p.own(u.fact.content(d, columns, anyKey))
		}
	}
}

func (sum tally) digest() uint64 {
	digest := sum.content
	for _, content := range sum.joined {
		digest += mix(content)
	}
	return digest
}

// audit compares what was read with the source. It starts from the source's tally, and ends with that of the rows read.
type audit struct {
	intake
	tally
	now         int
	differences []Difference
}

func (u intake) audit(parts []*partition) *audit {
	now := u.fact.project.kylin.loads
	return &audit{intake: u, now: now, tally: u.tally(parts, func(*table) int { return now })}
}

// since finds the load from which on a table's content has not been what was read.
func (t *table) since(read uint64, contentAt func(load int) uint64) time.Time {
	i := len(t.versions) - 1
	for i > 0 && contentAt(t.versions[i-1].load) != read {
		i--
	}
	return t.versions[i].at
}

// compare checks partitions that were read at some load. Joined tables were read as of the load given for them.
func (a *audit) compare(where Difference, parts []*partition, load int, loadOf func(*table) int) {
	if a.fact.changedSince(reading{load: load}) {
		columns := a.factColumns()
		for _, p := range parts {
			if p.history[len(p.history)-1].load <= load {
				continue
			}
			if read := a.fact.content(p.at(load), columns, anyKey); a.differs(where, p, read) {
				a.add(a.intake, []*partition{p}, load, 1)
			}
		}
	}
	if !slices.ContainsFunc(parts, func(p *partition) bool { return !p.at(load).empty() }) {
		return
	}
	for _, e := range a.edges {
		if !e.table.changedSince(reading{load: loadOf(e.table)}) {
			continue
		}
		reach := a.reach(e, parts, load)
		contentAt := func(load int) uint64 { return e.table.wholeContent(load, a.columns[e.alias], reach) }
		if read := contentAt(loadOf(e.table)); read != contentAt(a.now) {
			where.Table, where.Since = e.table.Name, e.table.since(read, contentAt)
			a.differences, a.joined[e.alias] = append(a.differences, where), read
		}
	}
}

// differs notes a partition whose content is not what was read, and takes its present rows out of the tally.
func (a *audit) differs(where Difference, p *partition, read uint64) bool {
	columns := a.factColumns()
	contentAt := func(load int) uint64 { return a.fact.content(p.at(load), columns, anyKey) }
	if contentAt(a.now) == read {
		return false
	}
	where.Table, where.Partition, where.Since = a.fact.Name, p.value, a.fact.since(read, contentAt)
	a.differences = append(a.differences, where)
	a.add(a.intake, []*partition{p}, a.now, -1)
	return true
}

func (a *audit) miss(where Difference, parts []*partition) {
	where.Missing = true
	for _, p := range parts {
		a.differs(where, p, 0)
	}
}

// segment checks one index of a segment. Tables that are derived come from their snapshots.
func (a *audit) segment(m *model, s *segment, read reading, parts []*partition, derived []*table) {
	where := Difference{Model: m.name, SegmentID: s.id, Range: s.bounds()}
	for _, each := range read.pieces(s.wall) {
		if each.lost {
			a.miss(where, m.loaded(each.wall, parts))
			continue
		}
		a.compare(where, m.loaded(each.wall, parts), each.load, func(t *table) int {
			if slices.Contains(derived, t) {
				return t.snapshot.load
			}
			return each.joinedLoad()
		})
	}
}

// uncovered picks the partitions that none of the segments, which are in order, loads.
func (m *model) uncovered(segments []*segment, parts []*partition) []*partition {
	if !m.followsSource() && len(segments) > 0 {
		return nil
	}
	next := 0
	return keep(parts, func(p *partition) bool {
		if p.odd {
			return !slices.ContainsFunc(segments, func(s *segment) bool { return m.loads(s.wall, p) })
		}
		for next < len(segments) && segments[next].wall.to <= p.wall {
			next++
		}
		return next == len(segments) || p.wall < segments[next].wall.from
	})
}
