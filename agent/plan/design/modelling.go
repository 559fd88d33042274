// Package design decides which shapes get an index, and on which model.
package design

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Modelling is the plan for some shapes: each is in one batch, or refused.
type Modelling struct {
	Batches []Batch // extensions, then new models by falling pushdown time
	Refused map[sqlshape.ID]workload.Verdict
	Probes  []plan.Probe
}

// Batch is the shapes that one action serves.
type Batch struct {
	Action     state.Action
	Shapes     []workload.Shape
	model      *kylinapi.Model
	candidates []Candidate
}

func (b Batch) time() (total time.Duration) {
	for _, s := range b.Shapes {
		total += s.Time
	}
	return total
}

// Creating returns the batch as it is to be saved, given the models that Kylin would make of its SQL. Any but the
// planned one would be a twin or a stray, with the wrong name, so then only the joins are made at first.
func (b Batch) Creating(models []kylinapi.Proposal) Batch {
	if len(models) > 1 {
		b.Action.Seed, b.Action.SQL = true, []string{seedSQL(*b.model)}
	}
	return b
}

// Modelling applies the rules to what Kylin proposes. created is how many models this run has made.
func (p Planner) Modelling(candidates []Candidate, created int) Modelling {
	m := modeller{Planner: p, refused: map[sqlshape.ID]workload.Verdict{}, scans: scansOf(candidates), created: created, planned: map[string]bool{}}
	var extensions, creations []*Batch
	batches := map[string]*Batch{}
	for _, c := range candidates {
		if cause, model := m.refuse(c); cause.Exists() {
			m.refused[c.ID] = p.Verdict(cause, model)
			continue
		}
		// Kylin's call that creates never reuses, so a shape with several needs gets its models one by one.
		need := c.Needs[max(slices.IndexFunc(c.Needs, func(n Need) bool { return n.New }), 0)]
		action, key, list := state.Action{Kind: state.Extend, Model: state.Ref{ID: need.Model.ID, Name: need.Model.Name}}, need.Model.ID, &extensions
		if need.New {
			action = state.Action{Kind: state.Create, Model: state.Ref{Name: state.NamePrefix(need.Model.Fact)}, Seed: len(c.Needs) > 1}
			key, list = fmt.Sprint(state.GraphOf(*need.Model).Key(), action.Seed), &creations
		}
		if batches[key] == nil {
			batches[key] = &Batch{Action: action, model: need.Model}
			*list = append(*list, batches[key])
		}
		batches[key].add(c)
	}
	slices.SortStableFunc(creations, func(a, b *Batch) int {
		return cmp.Or(plan.First(a.Action.Submitted, b.Action.Submitted), cmp.Compare(b.time(), a.time()))
	})
	var planned Modelling
	for _, b := range slices.Concat(extensions, creations) {
		if b.Action.Kind == state.Extend || m.admit(b) {
			planned.Batches = append(planned.Batches, p.complete(*b))
		}
	}
	planned.Refused, planned.Probes = m.refused, m.Probes
	return planned
}

func (b *Batch) add(c Candidate) {
	b.Shapes, b.candidates = append(b.Shapes, c.Shape), append(b.candidates, c)
	b.Action.Submitted = b.Action.Submitted || c.Submitted
	if b.Action.Kind != state.Extend {
		return
	}
	for _, need := range c.Needs {
		for _, add := range need.Adds {
			b.Action.Adds = append(b.Action.Adds, state.AddedTo(need.Model.ID, add.Index))
		}
	}
}

func (p Planner) complete(b Batch) Batch {
	a := &b.Action
	a.Fact = state.GraphOf(*b.model).Fact
	tables := []string{a.Fact}
	for _, j := range b.model.Joins {
		tables = append(tables, j.Alias) // tells models of one fact table apart before they have names
	}
	demand := human.Count(len(b.Shapes), "shape") + " on " + strings.Join(tables, " + ")
	a.Cause = state.Because(reason.Demand, demand+", with "+human.Duration(b.time())+" of pushdown time")
	if b.time() == 0 && a.Submitted {
		a.Cause = state.Because(reason.Requested, demand)
	}
	for _, s := range b.Shapes {
		a.Shapes, a.SQL = append(a.Shapes, s.ID), append(a.SQL, s.Sample)
	}
	if a.Seed {
		a.SQL = []string{seedSQL(*b.model)}
	}
	for _, m := range p.Models {
		if a.Kind == state.Create && m.Record.Graph.Fact == a.Fact {
			a.Existing = append(a.Existing, m.ID)
		}
	}
	a.Outline = p.outline(b)
	return b
}

type modeller struct {
	Planner
	refused map[sqlshape.ID]workload.Verdict
	scans   map[string]int64
	created int
	planned map[string]bool // graphs that have their share of the budget
}

// refuse applies the rules that concern one shape, and names the model in the way.
func (m *modeller) refuse(c Candidate) (state.Cause, state.Ref) {
	if cause := m.Faulty(c); cause.Exists() {
		return cause, state.Ref{}
	}
	for _, need := range c.Needs {
		graph := state.GraphOf(*need.Model)
		for _, add := range need.Adds {
			if cause, model := m.takenBack(graph.Fact, add.Index); cause.Exists() && !c.Submitted {
				return cause, model
			}
		}
		if need.New {
			if cause, twin := m.twin(graph); cause.Exists() {
				return cause, twin
			}
			if cause := m.StaleSnapshot(need.derivedFor(c.Shape, m.Kylin.DefaultDatabase)); cause.Exists() {
				return cause, state.Ref{}
			}
			if cause := m.WronglyJoined(graph); cause.Exists() {
				return cause, state.Ref{}
			}
			continue
		}
		model := m.Model(need.Model.ID)
		if model == nil {
			return state.Cause{Reason: reason.ModelExcluded}, state.Ref{ID: need.Model.ID, Name: need.Model.Name}
		}
		if cause := m.openEnded(c.Shape, graph.Fact); cause.Exists() && model.Own() && model.Partitioned() {
			return cause, model.Ref()
		}
		for _, add := range need.Adds {
			// A server can be set to append left joins to a model that it reuses.
			add.NewColumns = add.NewColumns || len(need.Model.Joins) > len(model.Joins)
			if cause := m.RefuseAddition(model, add, max(c.ScannedBytes, m.scans[graph.Fact])); cause.Exists() {
				return cause, model.Ref()
			}
		}
	}
	return m.refuseServedPart(c)
}

// twin finds a model, which the preview could not see, that a new one would duplicate or overrule.
func (p Planner) twin(graph state.Graph) (state.Cause, state.Ref) {
	for _, m := range p.Models {
		if _, adopted := p.Adoptions[m.ID]; adopted && !m.Online() || !m.Record.Graph.SameCore(graph) {
			continue
		}
		if cause := p.Closed(m); cause.Exists() {
			return cause, m.Ref()
		}
		if m.Record.Graph.Contains(graph) {
			return state.Cause{Reason: reason.SameJoins}, m.Ref()
		}
	}
	if r := state.Find(p.Gone, func(r *state.ModelRecord) bool { return r.Gone == reason.ModelDeleted && r.Graph.SameCore(graph) }); r != nil {
		return state.Cause{Reason: r.Gone}, r.Ref
	}
	return state.Cause{}, state.Ref{}
}

// admit applies the rules that concern a new model as a whole, and removes the shapes that it must not serve.
// Probes read the source, so they come after all that costs nothing.
func (m *modeller) admit(b *Batch) bool {
	graph := state.GraphOf(*b.model)
	cause, model := m.notWorthIt(b, graph)
	if !cause.Exists() && !m.planned[graph.Key()] {
		cause = m.overBudget()
	}
	partitioned := false
	if !cause.Exists() {
		cause, partitioned = m.refuseSource(*b.model)
	}
	b.Shapes = slices.DeleteFunc(b.Shapes, func(s workload.Shape) bool {
		cause := cause
		if !cause.Exists() && partitioned {
			cause = m.openEnded(s, graph.Fact)
		}
		if !cause.Exists() {
			cause = m.RepeatedKey(*b.model, sqlshape.Read(s.Sample, m.Kylin.DefaultDatabase).Tables)
		}
		if cause.Exists() {
			m.refused[s.ID] = m.Verdict(cause, model)
		}
		return cause.Exists()
	})
	if len(b.Shapes) > 0 {
		m.planned[graph.Key()] = true
	}
	return len(b.Shapes) > 0
}

func (m *modeller) overBudget() state.Cause {
	own := 0
	for _, model := range m.Models {
		if model.Own() {
			own++
		}
	}
	switch budget := m.Settings.Pushdown; {
	case own+len(m.planned) >= budget.MaxModels:
		return state.Cause{Reason: reason.MaxModels}
	case m.created+len(m.planned) >= budget.MaxNewModels:
		return state.Because(reason.OverBudget, "max_new_models")
	}
	return state.Cause{}
}

// seedSQL is the least that makes Kylin create a model with m's joins.
func seedSQL(m kylinapi.Model) string { return "SELECT COUNT(*) FROM " + plan.FromClause(m) }
