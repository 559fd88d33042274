package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var word = regexp.MustCompile(`[\pL\pN_$]+`)

// TablesOf says what to look at for a model: of each table, the columns that the model uses. indexed has the columns of
// its indexes, as ALIAS.COLUMN, and loaded describes the project's tables.
func TablesOf(m kylinapi.Model, indexed []string, loaded map[string]kylinapi.Table) Tables {
	tables := []*Table{{Name: strings.ToUpper(m.Fact)}}
	_, short := sqlshape.SplitName(m.Fact)
	byAlias := map[string]*Table{strings.ToUpper(cmp.Or(m.FactAlias, short)): tables[0]}
	for _, j := range m.Joins {
		i := 1 + slices.IndexFunc(tables[1:], func(t *Table) bool { return strings.EqualFold(t.Name, j.Table) })
		if i == 0 {
			i, tables = len(tables), append(tables, &Table{Name: strings.ToUpper(j.Table)})
		}
		byAlias[strings.ToUpper(j.Alias)] = tables[i]
	}
	for _, qualified := range used(m, indexed) {
		if alias, column := sqlshape.SplitName(qualified); byAlias[alias] != nil {
			byAlias[alias].Columns = append(byAlias[alias].Columns, column)
		}
	}
	if _, column := sqlshape.SplitName(strings.ToUpper(m.Partition.Column)); column != "" {
		tables[0].Partition = Partition{column, m.Partition.Format, TypeOf(loaded[tables[0].Name].Column(column).Type)}
	}
	addKeys(m.Joins, tables[0], byAlias, loaded)
	all := Tables{Fact: *tables[0]}
	for _, t := range tables[1:] {
		all.Joined = append(all.Joined, *t)
	}
	return all
}

// used lists in order the columns that a model reads from the source, as ALIAS.COLUMN.
func used(m kylinapi.Model, indexed []string) []string {
	columns := slices.Clone(indexed)
	for _, j := range m.Joins {
		columns = slices.Concat(columns, j.On.ForeignKey, j.On.PrimaryKey)
	}
	for _, measure := range m.Measures {
		for _, parameter := range measure.Function.Parameters {
			if parameter.Type == "column" && !measure.Deleted {
				columns = append(columns, parameter.Value)
			}
		}
	}
	// Any word of an expression that names a column is taken to mean that column, in each table that has it.
	words, computed := map[string]bool{}, map[string]bool{}
	for _, c := range m.Computed {
		computed[strings.ToUpper(c.Name)] = true
		for _, w := range word.FindAllString(strings.ToUpper(c.Expression), -1) {
			words[w] = true
		}
	}
	for _, c := range m.Columns {
		if _, name := sqlshape.SplitName(strings.ToUpper(c.Column)); c.Status == "DIMENSION" || c.Status != "TOMB" && words[name] {
			columns = append(columns, c.Column)
		}
	}
	for i, column := range columns {
		columns[i] = strings.ToUpper(column)
	}
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column string) bool {
		_, name := sqlshape.SplitName(column)
		return computed[name]
	})
}

// addKeys finds the joined tables that only the fact table refers to, and only by one integer key.
func addKeys(joins []kylinapi.Join, fact *Table, byAlias map[string]*Table, loaded map[string]kylinapi.Table) {
	keyless := map[*Table]bool{}
	for _, j := range joins {
		t := byAlias[strings.ToUpper(j.Alias)]
		from, foreign := sqlshape.SplitName(strings.ToUpper(strings.Join(j.On.ForeignKey, ",")))
		_, key := sqlshape.SplitName(strings.ToUpper(strings.Join(j.On.PrimaryKey, ",")))
		integer := func(t *Table, name string) bool {
			column := loaded[t.Name].Column(name)
			return TypeOf(column.Type) == Integer && !column.Computed
		}
		keyless[t] = keyless[t] || byAlias[from] != fact || !integer(fact, foreign) || !integer(t, key) || len(t.Keys) > 0 && t.Keys[0] != key
		if keyless[t] {
			t.Keys, t.Via = nil, nil
		} else {
			t.Keys, t.Via, fact.Keys = []string{key}, append(t.Via, len(fact.Keys)), append(fact.Keys, foreign)
		}
	}
}
