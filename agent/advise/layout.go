package advise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// use is how a shape uses a model's columns, named ALIAS.COLUMN.
type use struct {
	shape                   *Shape
	filtered, equal, joined []string
}

// findUses takes the shapes that the model was verified to answer. The queries of a person's model are
// mostly not on record, so there the pushed-down shapes on its tables stand in for them.
func (r review) findUses() (uses []use) {
	tables := slices.Collect(maps.Values(r.aliases))
	outside := func(table string) bool { return !slices.Contains(tables, table) }
	for i := range r.Shapes {
		s := &r.Shapes[i]
		answered := s.Index != 0 && s.ModelID == r.model.ID
		standsIn := s.Index == 0 && !r.model.Own() && slices.Contains(s.Query.Tables, strings.ToUpper(r.model.Fact)) && !slices.ContainsFunc(s.Query.Tables, outside)
		if !answered && !standsIn {
			continue
		}
		u := use{shape: s}
		for _, c := range s.Query.Filters {
			if u.filtered = append(u.filtered, r.names(c)...); c.Equality {
				u.equal = append(u.equal, r.names(c)...)
			}
		}
		for _, join := range s.Query.Joins {
			for _, key := range join.Keys {
				u.joined = slices.Concat(u.joined, r.names(key[0]), r.names(key[1]))
			}
		}
		uses = append(uses, u)
	}
	return uses
}

// names gives the model's names for a query's column: one for each alias of its table.
func (r review) names(c sqlshape.Column) (names []string) {
	for alias, table := range r.aliases {
		if table == c.Table || c.Table == "" && r.Tables[table].Column(c.Name).Name != "" {
			names = append(names, alias+"."+c.Name)
		}
	}
	return names
}

// misfit is a column, with the indexes that are laid out badly for it and the shapes that use it.
type misfit struct {
	column  string
	indexes []state.Index // the largest first
	shapes  int
	queries int64
	time    time.Duration // of the answers from those indexes
}

// misfits judges each wanted column with more than so many values, in each index that may be read for it.
// The most asked for comes first.
func (r review) misfits(values int64, wanted func(use) []string, bad func(u use, x state.Index, column string) bool) (found []misfit) {
	users := map[string][]use{}
	for _, u := range r.uses {
		for _, column := range slices.Compact(slices.Sorted(slices.Values(wanted(u)))) {
			users[column] = append(users[column], u)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(users)) {
		if r.values(column) <= values {
			continue
		}
		holding := where(r.built, func(x state.Index) bool { return slices.Contains(x.Dimensions, column) })
		m, faulted := misfit{column: column}, make([]bool, len(holding))
		for _, u := range users[column] {
			suffers := false
			for i := range holding {
				news := !suffers || !faulted[i]
				if news && (u.shape.Index == 0 || u.shape.Index == holding[i].ID) && bad(u, holding[i], column) {
					if suffers = true; !faulted[i] {
						faulted[i], m.indexes = true, append(m.indexes, holding[i])
					}
				}
			}
			if suffers {
				m.shapes, m.queries, m.time = m.shapes+1, m.queries+u.shape.Runs+u.shape.Hits, m.time+u.shape.HitTime
			}
		}
		if len(m.indexes) > 0 {
			slices.SortStableFunc(m.indexes, func(a, b state.Index) int { return cmp.Compare(b.Size, a.Size) })
			found = append(found, m)
		}
	}
	slices.SortStableFunc(found, func(a, b misfit) int { return cmp.Compare(b.queries, a.queries) })
	return found
}

func (m misfit) demand() string {
	return fmt.Sprintf("%s (%s)", human.Count(m.shapes, "shape"), human.Count(m.queries, "query"))
}

func (m misfit) place() string {
	text := fmt.Sprint("index ", m.indexes[0].ID)
	if len(m.indexes) > 1 {
		text += " and " + human.Count(len(m.indexes)-1, "smaller one")
	}
	return text
}

// columnOrder rests on Kylin sorting an index by its columns in order. A leading column that the query
// fixes to a value does no harm, since the rows with that value are still sorted by the next.
func (r review) columnOrder() (findings []Finding) {
	low := map[string]bool{}
	for _, x := range r.built {
		for _, column := range x.Dimensions {
			if _, seen := low[column]; !seen {
				low[column] = r.isLow(column)
			}
		}
	}
	ahead := func(x state.Index, column string) []string { return x.Dimensions[:slices.Index(x.Dimensions, column)] }
	buried := func(u use, x state.Index, column string) bool {
		return !slices.Contains(x.ShardBy, column) &&
			slices.ContainsFunc(ahead(x, column), func(c string) bool { return low[c] && !slices.Contains(u.equal, c) })
	}
	for _, m := range r.misfits(highValues, func(u use) []string { return u.filtered }, buried) {
		x := m.indexes[0]
		blocking := where(ahead(x, m.column), r.isLow)
		order := append([]string{m.column}, where(x.Dimensions, func(c string) bool { return c != m.column })...)
		findings = append(findings, Finding{Kind: PoorColumnOrder, Subject: r.model.Name, Time: m.time, Bytes: sizeOf(m.indexes),
			Evidence: fmt.Sprintf("%s, and is a filter in %s. In %s it comes after columns of few values (%s), so the filter skips little.",
				r.sampled(m.column), m.demand(), m.place(), strings.Join(blocking, ", ")),
			Next: fmt.Sprintf("Define index %d anew in the order %s.", x.ID, strings.Join(order, ", "))})
	}
	return findings
}

// shardColumn names one column at most, since a model's aggregate groups share theirs.
func (r review) shardColumn() []Finding {
	found := r.misfits(ultraHighValues, func(u use) []string { return slices.Concat(u.equal, u.joined) },
		func(_ use, x state.Index, _ string) bool { return len(x.ShardBy) == 0 })
	if len(found) == 0 {
		return nil
	}
	m := found[0]
	return []Finding{{Kind: NoShardColumn, Subject: r.model.Name, Time: m.time, Bytes: sizeOf(m.indexes),
		Evidence: fmt.Sprintf("%s, and is looked up or joined on in %s. There is no shard column in %s, so a look-up opens every file.",
			r.sampled(m.column), m.demand(), m.place()),
		Next: fmt.Sprintf("Set ShardBy to %s, and build again. An aggregate group's indexes lose their data as soon as it is set.", m.column)}}
}
