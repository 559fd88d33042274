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
}

// GraphOf reads a model's joins.
func GraphOf(m kylinapi.Model) Graph {
	g := Graph{Fact: strings.ToUpper(strings.TrimSuffix(m.Fact, " deleted"))}
	tables := map[string]string{}
	for _, j := range m.Joins {
		tables[j.Alias] = j.Table
	}
	for _, j := range m.Joins {
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			alias, column := splitColumn(j.On.ForeignKey[i])
			_, key := splitColumn(j.On.PrimaryKey[i])
			pairs = append(pairs, cmp.Or(tables[alias], g.Fact)+"."+column+"="+key)
		}
		slices.Sort(pairs)
		text := strings.ToUpper(j.Table + " ON " + strings.Join(pairs, ","))
		if isLeft(j) {
			g.Left = append(g.Left, text)
		} else {
			g.Inner = append(g.Inner, text)
		}
	}
	slices.Sort(g.Inner)
	slices.Sort(g.Left)
	return g
}

func (g Graph) key() string {
	return g.Fact + "\n" + strings.Join(g.Inner, "\n") + "\n\n" + strings.Join(g.Left, "\n")
}

// sameCore reports whether two models would answer some of the same queries: those without their left joins.
func (g Graph) sameCore(other Graph) bool {
	return g.Fact == other.Fact && slices.Equal(g.Inner, other.Inner)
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
