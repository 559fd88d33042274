package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// aggregates spells the measures that SQL can ask for.
var aggregates = map[string]string{
	"SUM": "SUM(%s)", "MIN": "MIN(%s)", "MAX": "MAX(%s)", "COUNT": "COUNT(%s)",
	"COUNT_DISTINCT": "COUNT(DISTINCT %s)", "PERCENTILE_APPROX": "PERCENTILE_APPROX(%s, 0.5)",
}

// RestoreSQL is a query that needs a dropped aggregate index. Kylin has no call that defines one
// index. An aggregate group could, but it also brings an index of all the groups' columns together.
func RestoreSQL(m kylinapi.Model, d state.Definition) string {
	columns := sqlshape.QuoteAll(d.Dimensions)
	selected := []string{"COUNT(*)"}
	for _, measure := range m.Measures {
		spelling, parameters := aggregates[measure.Function.Expression], measure.Function.Parameters
		if !measure.Deleted && slices.Contains(d.Measures, measure.Name) && spelling != "" && len(parameters) > 0 && parameters[0].Type == "column" {
			selected = append(selected, fmt.Sprintf(spelling, sqlshape.Quote(parameters[0].Value)))
		}
	}
	if columns == "" {
		return fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), plan.FromClause(m))
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s GROUP BY %[1]s", columns, strings.Join(selected, ", "), plan.FromClause(m))
}

// Restoration plans to define a dropped index again, and lists how the result will differ from it.
// For an aggregate index it takes [RestoreSQL] and Kylin's preview of it.
func (p Planner) Restoration(m *state.Model, d state.Definition, sql string, preview kylinapi.Preview) (a state.Action, differences []string, err error) {
	if cause := p.Unavailable(m); cause.Exists() {
		return a, nil, errors.New(cause.Reason.Meaning())
	}
	if i := slices.IndexFunc(m.Indexes, func(x state.Index) bool {
		return !x.Locked && m.Define(x).Signature() == d.Signature() && (!d.Table || slices.Equal(x.Dimensions, d.Dimensions))
	}); i >= 0 {
		return a, nil, fmt.Errorf("index %d has the same columns already", m.Indexes[i].ID)
	}
	add, origin := plan.Addition{Index: indexopt.Index{Table: true, Dimensions: d.Dimensions, ShardBy: d.ShardBy}}, indexopt.Custom
	a = state.Action{Kind: state.Restore, Cause: state.Because(reason.Requested, fmt.Sprintf("index %d, under a new id", d.ID)), Model: m.Ref(), Restores: &d}
	if !d.Table {
		proposed, _ := Candidates([]workload.Shape{{Sample: sql}}, preview)
		if len(proposed) == 0 {
			return a, nil, notProposed(m, d)
		}
		need := proposed[0].Needs[0]
		if len(proposed[0].Needs) > 1 || need.Model.ID != m.ID || len(need.Adds) != 1 {
			return a, nil, fmt.Errorf("it would go to the model %s; add it to an aggregate group by hand", need.Model.Name)
		}
		if add, origin, a.SQL = need.Adds[0], indexopt.Recommended, []string{sql}; add.NewColumns {
			return a, nil, errors.New("the model would gain a column or measure for it; add it to an aggregate group by hand")
		}
	}
	a.Adds = []state.Added{state.AddedTo(m.ID, add.Index)}
	return a, differ(d, add.Index, origin), nil
}

// notProposed says why Kylin proposes no index for a dropped one.
func notProposed(m *state.Model, d state.Definition) error {
	dropped := indexopt.Index{Dimensions: d.Dimensions, Measures: d.Measures}
	for _, x := range m.Indexes {
		if !x.Table && !x.Locked && len(x.Dimensions) == len(d.Dimensions) && indexopt.Covers(x.Index, dropped) {
			return fmt.Errorf("index %d has the same dimensions and all of its measures, so Kylin adds no second one; index %[1]d answers its queries", x.ID)
		}
	}
	return errors.New("Kylin proposes no index for its columns; check that the model still has them") //nolint:staticcheck // a name
}

func differ(d state.Definition, x indexopt.Index, origin indexopt.Origin) (differences []string) {
	if origin != d.Origin {
		differences = append(differences, fmt.Sprintf("it will be %s, not %s", origin, d.Origin))
	}
	if !slices.Equal(x.Dimensions, d.Dimensions) {
		differences = append(differences, fmt.Sprintf("its columns will be %s, not %s", strings.Join(x.Dimensions, ", "), strings.Join(d.Dimensions, ", ")))
	}
	if lost := slices.DeleteFunc(slices.Clone(d.Measures), func(name string) bool { return slices.Contains(x.Measures, name) }); len(lost) > 0 {
		differences = append(differences, "it will lack the measures "+strings.Join(lost, ", "))
	}
	if !slices.Equal(x.ShardBy, d.ShardBy) {
		differences = append(differences, "Kylin will choose its shard column, which was "+strings.Join(d.ShardBy, ", "))
	}
	return differences
}
