package design

import (
	"maps"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// KnownFault says why an index is known to give a query other rows than pushdown does.
func KnownFault(sql string) state.Cause {
	switch {
	case sqlshape.FilteredAggregate(sql):
		return state.Because(reason.AnswersDiffer, "an index ignores the FILTER of an aggregate")
	case sqlshape.NeedsSketch(sql):
		return state.Cause{Reason: reason.Approximate}
	}
	return state.Cause{}
}

// Inexact says why an index with these measures and computed columns would not give exact rows.
func Inexact(measures []kylinapi.Measure, expressions []string) state.Cause {
	if slices.ContainsFunc(expressions, sqlshape.Volatile) {
		return state.Cause{Reason: reason.NotDeterministic}
	}
	for _, m := range measures {
		for _, sketch := range []string{"hllc", "percentile", "topn"} {
			if strings.HasPrefix(strings.ToLower(m.Function.ReturnType), sketch) {
				return state.Cause{Reason: reason.Approximate}
			}
		}
	}
	return state.Cause{}
}

// InexactIndex is [Inexact] for an index that a model has. It takes the model's whole definition.
func InexactIndex(m kylinapi.Model, x state.Index) state.Cause {
	measures := slices.DeleteFunc(slices.Clone(m.Measures), func(measure kylinapi.Measure) bool { return !slices.Contains(x.Measures, measure.Name) })
	return Inexact(measures, expressionsOf(m.Computed, x.Dimensions, measures))
}

// expressionsOf returns those of the computed columns that some dimensions and measures use.
func expressionsOf(computed []kylinapi.ComputedColumn, dimensions []string, measures []kylinapi.Measure) (expressions []string) {
	columns := slices.Clone(dimensions)
	for _, m := range measures {
		for _, parameter := range m.Function.Parameters {
			columns = append(columns, parameter.Value)
		}
	}
	for _, c := range computed {
		if slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, c.Alias+"."+c.Name) }) {
			expressions = append(expressions, c.Expression)
		}
	}
	return expressions
}

// Excused reports whether a query asks for the approximation that is held against its index.
func Excused(inexact state.Cause, sql string) bool {
	return inexact.Reason == reason.Approximate && sqlshape.AsksApproximation(sql)
}

// Faulty says why an index that a shape needs would answer some query wrongly.
func (p Planner) Faulty(c Candidate) state.Cause {
	for _, need := range c.Needs {
		for _, add := range need.Adds {
			if add.Inexact.Exists() && !Excused(add.Inexact, c.Sample) {
				return add.Inexact
			}
			if cause := p.banned(state.GraphOf(*need.Model).Fact, add.Index); cause.Exists() {
				return cause
			}
		}
	}
	return state.Cause{}
}

func (p Planner) banned(fact string, x indexopt.Index) state.Cause {
	for _, shape := range slices.Sorted(maps.Keys(p.Bans)) {
		if slices.ContainsFunc(p.Bans[shape], func(b state.Ban) bool { return b.Bars(fact, x) }) {
			return state.Because(reason.AnswersDiffer, "its index would also answer the shape "+shape+", and give that one wrong rows")
		}
	}
	return state.Cause{}
}

// takenBack finds the model from which an administrator took an equal index.
func (p Planner) takenBack(fact string, x indexopt.Index) (state.Cause, state.Ref) {
	for _, veto := range p.Vetoes {
		if veto.Bars(fact, x) {
			return state.Cause{Reason: reason.TakenBack}, veto.Model
		}
	}
	return state.Cause{}, state.Ref{}
}

// Bans returns the least that Kylin needs to answer a shape.
func (c Candidate) Bans() (bans []state.Ban) {
	for _, need := range c.Needs {
		for _, add := range need.Adds {
			bans = append(bans, state.BanOn(state.GraphOf(*need.Model).Fact, add.Index))
		}
	}
	return bans
}

// Blurred reports whether a preview cannot tell which of its shapes is faulty, or was taken back. For a new model, Kylin lists all columns together.
func (p Planner) Blurred(proposed []Candidate) bool {
	return len(proposed) > 1 && slices.ContainsFunc(proposed, func(c Candidate) bool {
		return slices.ContainsFunc(c.Needs, func(n Need) bool { return n.New }) && (p.Faulty(c).Exists() || p.anyTakenBack(c.Fact()))
	})
}

func (p Planner) anyTakenBack(fact string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Vetoes)), func(v state.Veto) bool { return v.Index != nil && v.Index.Fact == fact })
}
