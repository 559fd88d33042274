package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Graph is a model's tables and joins, free of aliases and order.
type Graph struct {
	Fact  string   `json:"fact"`
	Inner []string `json:"inner,omitzero"`
	Left  []string `json:"left,omitzero"`
	Core  []string `json:"core,omitzero"` // the fact table and the inner-joined ones
}

// GraphOf reads a model's joins.
func GraphOf(m kylinapi.Model) Graph {
	g := Graph{Fact: strings.ToUpper(strings.TrimSuffix(m.Fact, " deleted"))}
	g.Core = []string{g.Fact}
	tables := map[string]string{}
	for _, j := range m.Joins {
		tables[j.Alias] = j.Table
	}
	for _, j := range m.Joins {
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			alias, column := sqlshape.SplitName(j.On.ForeignKey[i])
			_, key := sqlshape.SplitName(j.On.PrimaryKey[i])
			ends := []string{strings.ToUpper(cmp.Or(tables[alias], g.Fact) + "." + column), strings.ToUpper(j.Table + "." + key)}
			if !IsLeft(j) {
				slices.Sort(ends) // an inner join reads the same from either end
			}
			pairs = append(pairs, strings.Join(ends, "="))
		}
		slices.Sort(pairs)
		text := cmp.Or(strings.Join(pairs, ","), strings.ToUpper(j.Table))
		if IsLeft(j) {
			g.Left = append(g.Left, text)
		} else {
			g.Inner, g.Core = append(g.Inner, text), append(g.Core, strings.ToUpper(j.Table))
		}
	}
	slices.Sort(g.Inner)
	slices.Sort(g.Left)
	slices.Sort(g.Core)
	return g
}

// Key is the same for equal graphs.
func (g Graph) Key() string {
	return g.Fact + "\n" + strings.Join(g.Inner, "\n") + "\n\n" + strings.Join(g.Left, "\n")
}

// SameCore reports whether two models would answer some of the same queries: those without their left joins.
// Kylin proposes the first table of a query as the fact table, but answers from a model whichever end of its inner joins comes first.
func (g Graph) SameCore(other Graph) bool {
	return slices.Equal(g.Inner, other.Inner) && (g.Fact == other.Fact || len(g.Inner) > 0 && slices.Equal(g.Core, other.Core))
}

// Contains reports whether g fits every query that other fits.
func (g Graph) Contains(other Graph) bool {
	return g.SameCore(other) && !slices.ContainsFunc(other.Left, func(j string) bool { return !slices.Contains(g.Left, j) })
}

// IsLeft tells a left join from an inner one.
func IsLeft(j kylinapi.Join) bool { return strings.EqualFold(j.On.Type, "LEFT") }

// TablesOf lists a model's tables, the fact table first.
func TablesOf(m kylinapi.Model) []string {
	tables := []string{strings.ToUpper(m.Fact)}
	for _, j := range m.Joins {
		tables = append(tables, strings.ToUpper(j.Table))
	}
	return tables
}

// Derived lists the joined tables whose foreign key one of the indexes holds. If such a table has a
// snapshot, whoever made it, Kylin answers a query on any of its columns from that index and the snapshot.
func Derived(joins []kylinapi.Join, indexes []Index) (tables []string) {
	for _, j := range joins {
		if slices.ContainsFunc(indexes, func(x Index) bool {
			return !slices.ContainsFunc(j.On.ForeignKey, func(column string) bool { return !slices.Contains(x.Dimensions, column) })
		}) {
			tables = append(tables, strings.ToUpper(j.Table))
		}
	}
	return tables
}
