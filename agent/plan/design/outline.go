package design

import (
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// outline describes all that a batch's shapes need, which for a union or a subquery can be more than one model.
func (p Planner) outline(b Batch) state.Outline {
	o, bytes := p.outlineModel(*b.model)
	o.PushdownSeconds = state.Seconds(b.time())
	for _, c := range b.candidates {
		if !slices.Contains(b.Action.Shapes, c.ID) {
			continue
		}
		bytes = max(bytes, c.ScannedBytes)
		for _, need := range c.Needs {
			p.outlineNeed(&o, need)
			other := strings.Join(append([]string{need.Model.Fact}, state.OutlineOf(*need.Model).Joins...), " ")
			if state.GraphOf(*need.Model).Key() != state.GraphOf(*b.model).Key() && !slices.Contains(o.Others, other) {
				o.Others = append(o.Others, other)
			}
		}
	}
	o.Estimate = p.Estimate(bytes, len(o.Adds)+len(o.Replaces))
	return o
}

// outlineModel also says about how much a build of the whole model reads.
func (p Planner) outlineModel(proposed kylinapi.Model) (o state.Outline, bytes int64) {
	if m := p.Model(proposed.ID); m != nil {
		return state.OutlineOf(m.Model), m.Source
	}
	o = state.OutlineOf(proposed)
	by, _ := p.Partition(o.Fact, proposed.StorageType)
	o.Partition, o.Undescribed = by.Column, p.Sources[o.Fact].Described.IsZero()
	for _, table := range state.TablesOf(proposed) {
		bytes += p.Bytes(o.Fact, max(p.Sources[table].RowsEach*p.Sources[table].Partitions, p.Results[plan.CountProbe(table).SQL].Rows))
	}
	return o, bytes
}

func (p Planner) outlineNeed(o *state.Outline, need Need) {
	graph := state.GraphOf(*need.Model)
	if need.New && !slices.ContainsFunc(o.NewModels, func(g state.Graph) bool { return g.Key() == graph.Key() }) {
		o.NewModels = append(o.NewModels, graph)
	}
	for _, add := range need.Adds {
		outlineAddition(o, p.Model(need.Model.ID), add)
	}
}

// outlineAddition takes a nil model for one that is yet to be created.
func outlineAddition(o *state.Outline, m *state.Model, add plan.Addition) {
	index := state.OutlineIndex(add.Index)
	if !slices.ContainsFunc(o.Adds, func(x state.IndexOutline) bool {
		return x.Table == index.Table && slices.Equal(x.Columns, index.Columns) && slices.Equal(x.Measures, index.Measures)
	}) {
		o.Adds = append(o.Adds, index)
	}
	if m == nil {
		return
	}
	if added := state.AddedTo(m.ID, add.Index); !slices.Contains(o.Extensions, added) {
		o.Extensions = append(o.Extensions, added)
	}
	for _, x := range m.Indexes {
		if add.NewColumns && x.Origin == indexopt.Base && !x.Locked && !slices.Contains(o.Replaces, x.ID) {
			o.Replaces = append(o.Replaces, x.ID)
		}
	}
}
