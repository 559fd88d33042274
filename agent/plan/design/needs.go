package design

import (
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Candidate is a shape with what Kylin proposes for it. Subqueries and unions give it several needs.
type Candidate struct {
	workload.Shape
	Needs []Need
}

// Need is a model that a shape needs, or what it needs added to one.
type Need struct {
	Model *kylinapi.Model // as proposed
	New   bool
	Adds  []plan.Addition // for a new model, one with all its columns
}

// Candidates pairs shapes with a preview of their samples, and returns apart those that it leaves out.
func Candidates(shapes []workload.Shape, preview kylinapi.Preview) (proposed []Candidate, absent []workload.Shape) {
	needs := map[string][]Need{}
	for i, proposal := range slices.Concat(preview.New, preview.Reused) {
		model := proposal.Model
		model.Columns, model.Measures = nil, nil
		for _, item := range proposal.Items {
			add := proposedAddition(item, proposal.Computed)
			for _, sql := range item.SQL {
				if own := needs[sql]; len(own) == 0 || own[len(own)-1].Model != &model {
					needs[sql] = append(own, Need{Model: &model, New: i < len(preview.New)})
				}
				need := &needs[sql][len(needs[sql])-1]
				need.Adds = append(need.Adds, add)
			}
		}
	}
	for _, s := range shapes {
		if own := needs[s.Sample]; len(own) > 0 {
			proposed = append(proposed, Candidate{s, own})
		} else {
			absent = append(absent, s)
		}
	}
	return proposed, absent
}

func proposedAddition(item kylinapi.ProposedIndex, computed []kylinapi.ComputedColumn) plan.Addition {
	add := plan.Addition{Index: indexopt.Index{Table: kylinapi.IsTableIndex(item.ID)}}
	for _, d := range item.Dimensions {
		add.Dimensions, add.NewColumns = append(add.Dimensions, d.Dimension.Column), add.NewColumns || d.New
	}
	var measures []kylinapi.Measure
	for _, m := range item.Measures {
		add.Measures, add.NewColumns, measures = append(add.Measures, m.Measure.Name), add.NewColumns || m.New, append(measures, m.Measure)
	}
	expressions := expressionsOf(computed, add.Dimensions, measures)
	for _, c := range item.Computed {
		expressions = append(expressions, c.Column.Expression)
	}
	add.Inexact = Inexact(measures, expressions)
	return add
}

func recommendedAddition(r kylinapi.Recommendation) plan.Addition {
	add := plan.Addition{Index: indexopt.Index{Table: !r.Aggregate}}
	for _, d := range r.Detail.Dimensions {
		add.Dimensions, add.NewColumns = append(add.Dimensions, d.Column()), add.NewColumns || d.New
	}
	var measures []kylinapi.Measure
	for _, m := range r.Detail.Measures {
		add.Measures, add.NewColumns, measures = append(add.Measures, m.Name), add.NewColumns || m.New, append(measures, m.Measure())
	}
	var expressions []string
	for _, c := range r.Detail.Computed {
		expressions = append(expressions, c.Expression())
	}
	add.Inexact = Inexact(measures, expressions)
	// With no columns to go by, nothing shows that it is harmless.
	add.NewColumns = add.NewColumns || len(add.Dimensions)+len(add.Measures) == 0
	return add
}

// refuseServedPart looks at the tables of a shape for which Kylin proposes nothing, because a model or a snapshot
// serves that subquery already. Completing the rest would move the whole query onto that data.
func (p Planner) refuseServedPart(c Candidate) (state.Cause, state.Ref) {
	served := sqlshape.Read(c.Sample, p.Kylin.DefaultDatabase).Tables
	for _, need := range c.Needs {
		proposed := state.TablesOf(*need.Model)
		served = slices.DeleteFunc(served, func(table string) bool { return slices.Contains(proposed, table) })
	}
	for _, m := range p.Models {
		switch {
		case !m.Online() || !slices.Contains(served, m.Record.Graph.Fact):
		case p.Excluded(m):
			return state.Cause{Reason: reason.ModelExcluded}, m.Ref()
		case !p.Trusted(m):
			return p.NeedsTrust(m, "would answer a part of queries that now read the source"), m.Ref()
		}
	}
	return p.StaleSnapshot(served), state.Ref{}
}

// derivedFor is [derived] for a new model, among the joins that it would have because of this shape.
func (n Need) derivedFor(s workload.Shape, database string) []string {
	tables := state.Derived(n.Model.Joins, []state.Index{{Index: n.Adds[0].Index}})
	if len(tables) == 0 {
		return nil
	}
	named := sqlshape.Read(s.Sample, database).Tables
	return slices.DeleteFunc(tables, func(table string) bool { return !slices.Contains(named, table) })
}
