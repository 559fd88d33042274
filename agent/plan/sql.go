package plan

import (
	"cmp"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// FromClause writes a model's tables and joins.
func FromClause(m kylinapi.Model) string {
	_, table := state.SplitColumn(m.Fact)
	words := []string{Quote(m.Fact), Quote(cmp.Or(m.FactAlias, table))}
	for _, j := range m.Joins {
		kind := "INNER JOIN"
		if state.IsLeft(j) {
			kind = "LEFT JOIN"
		}
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			pairs = append(pairs, Quote(j.On.ForeignKey[i])+" = "+Quote(j.On.PrimaryKey[i]))
		}
		words = append(words, kind, Quote(j.Table), Quote(j.Alias), "ON", strings.Join(pairs, " AND "))
	}
	return strings.Join(words, " ")
}

var quoter = strings.NewReplacer(`"`, `""`, `.`, `"."`)

// Quote writes a name with its qualifiers so that SQL can read it only as a name.
func Quote(name string) string { return `"` + quoter.Replace(name) + `"` }

// QuoteAll writes a list of names.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}
