package plan

import (
	"cmp"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// FromClause writes a model's tables and joins.
func FromClause(m kylinapi.Model) string {
	_, table := sqlshape.SplitName(m.Fact)
	words := []string{sqlshape.Quote(m.Fact), sqlshape.Quote(cmp.Or(m.FactAlias, table))}
	for _, j := range m.Joins {
		kind := "INNER JOIN"
		if state.IsLeft(j) {
			kind = "LEFT JOIN"
		}
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			pairs = append(pairs, sqlshape.Quote(j.On.ForeignKey[i])+" = "+sqlshape.Quote(j.On.PrimaryKey[i]))
		}
		words = append(words, kind, sqlshape.Quote(j.Table), sqlshape.Quote(j.Alias), "ON", strings.Join(pairs, " AND "))
	}
	return strings.Join(words, " ")
}
