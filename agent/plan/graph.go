package plan

import (
	"cmp"
	"slices"
	"strings"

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
			alias, column := splitColumn(j.On.ForeignKey[i])
			_, key := splitColumn(j.On.PrimaryKey[i])
			ends := []string{strings.ToUpper(cmp.Or(tables[alias], g.Fact) + "." + column), strings.ToUpper(j.Table + "." + key)}
			if !isLeft(j) {
				slices.Sort(ends) // an inner join reads the same from either end
			}
			pairs = append(pairs, strings.Join(ends, "="))
		}
		slices.Sort(pairs)
		text := cmp.Or(strings.Join(pairs, ","), strings.ToUpper(j.Table))
		if isLeft(j) {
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

func (g Graph) key() string {
	return g.Fact + "\n" + strings.Join(g.Inner, "\n") + "\n\n" + strings.Join(g.Left, "\n")
}

// sameCore reports whether two models would answer some of the same queries: those without their left joins.
// Kylin proposes the first table of a query as the fact table, but answers from a model whichever end of its inner joins comes first.
func (g Graph) sameCore(other Graph) bool {
	return slices.Equal(g.Inner, other.Inner) && (g.Fact == other.Fact || len(g.Inner) > 0 && slices.Equal(g.Core, other.Core))
}

// contains reports whether g fits every query that other fits.
func (g Graph) contains(other Graph) bool {
	return g.sameCore(other) && !slices.ContainsFunc(other.Left, func(j string) bool { return !slices.Contains(g.Left, j) })
}

func isLeft(j kylinapi.Join) bool { return strings.EqualFold(j.On.Type, "LEFT") }

func splitColumn(qualified string) (alias, column string) {
	i := strings.LastIndex(qualified, ".")
	return qualified[:max(i, 0)], qualified[i+1:]
}

// tablesOf lists a model's tables, the fact table first.
func tablesOf(m kylinapi.Model) []string {
	tables := []string{strings.ToUpper(m.Fact)}
	for _, j := range m.Joins {
		tables = append(tables, strings.ToUpper(j.Table))
	}
	return tables
}
