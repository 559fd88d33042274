package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Modelling is the plan for some shapes: each is in one batch, or refused.
type Modelling struct {
	Batches []Batch // extensions, then new models by falling pushdown time
	Refused map[sqlshape.ID]workload.Verdict
	Probes  []Probe
}

// Batch is the shapes that one action serves.
type Batch struct {
	Action Action
	Shapes []workload.Shape
	model  *kylinapi.Model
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
func (f Facts) Modelling(candidates []Candidate, created int) Modelling {
	m := modeller{asking: asking{Facts: f}, refused: map[sqlshape.ID]workload.Verdict{}, scans: scansOf(candidates), created: created, planned: map[string]bool{}}
	var extensions, creations []*Batch
	batches := map[string]*Batch{}
	for _, c := range candidates {
		if cause, model := m.refuse(c); cause.Is() {
			m.refused[c.ID] = f.verdict(cause, model)
			continue
		}
		// Kylin's call that creates never reuses, so a shape with several needs gets its models one by one.
		need := c.Needs[max(slices.IndexFunc(c.Needs, func(n Need) bool { return n.New }), 0)]
		action, key, list := Action{Kind: Extend, Model: Ref{need.Model.ID, need.Model.Name}}, need.Model.ID, &extensions
		if need.New {
			action = Action{Kind: Create, Model: Ref{Name: NamePrefix(need.Model.Fact)}, Seed: len(c.Needs) > 1}
			key, list = fmt.Sprint(GraphOf(*need.Model).key(), action.Seed), &creations
		}
		if batches[key] == nil {
			batches[key] = &Batch{Action: action, model: need.Model}
			*list = append(*list, batches[key])
		}
		batches[key].add(c)
	}
	slices.SortStableFunc(creations, func(a, b *Batch) int {
		return cmp.Or(first(a.Action.Submitted, b.Action.Submitted), cmp.Compare(b.time(), a.time()))
	})
	var plan Modelling
	for _, b := range slices.Concat(extensions, creations) {
		if b.Action.Kind == Extend || m.admit(b) {
			plan.Batches = append(plan.Batches, f.complete(*b))
		}
	}
	plan.Refused, plan.Probes = m.refused, m.probes
	return plan
}

// first orders true before false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (b *Batch) add(c Candidate) {
	b.Shapes = append(b.Shapes, c.Shape)
	b.Action.Submitted = b.Action.Submitted || c.Submitted
	if b.Action.Kind != Extend {
		return
	}
	for _, need := range c.Needs {
		for _, add := range need.Adds {
			b.Action.Adds = append(b.Action.Adds, add.on(need.Model.ID))
		}
	}
}

func (f Facts) complete(b Batch) Batch {
	a := &b.Action
	a.Fact = GraphOf(*b.model).Fact
	tables := []string{a.Fact}
	for _, j := range b.model.Joins {
		tables = append(tables, j.Alias) // tells models of one fact table apart before they have names
	}
	demand := human.Count(len(b.Shapes), "shape") + " on " + strings.Join(tables, " + ")
	a.Cause = Cause{reason.Demand, demand + " took " + human.Duration(b.time())}
	if b.time() == 0 && a.Submitted {
		a.Cause = Cause{reason.Requested, demand}
	}
	for _, s := range b.Shapes {
		a.Shapes, a.SQL = append(a.Shapes, s.ID), append(a.SQL, s.Sample)
	}
	if a.Seed {
		a.SQL = []string{seedSQL(*b.model)}
	}
	for _, m := range f.Models {
		if a.Kind == Create && m.Record.Graph.Fact == a.Fact {
			a.Existing = append(a.Existing, m.ID)
		}
	}
	return b
}

type modeller struct {
	asking
	refused map[sqlshape.ID]workload.Verdict
	scans   map[string]scan
	created int
	planned map[string]bool // graphs that have their share of the budget
}

// refuse applies the rules that concern one shape, and names the model in the way.
func (m *modeller) refuse(c Candidate) (Cause, Ref) {
	for _, need := range c.Needs {
		graph := GraphOf(*need.Model)
		if need.New {
			if cause, twin := m.twin(graph); cause.Is() {
				return cause, twin
			}
			if cause := m.staleSnapshot(need.derivedFor(c.Shape, m.Kylin.DefaultDatabase)); cause.Is() {
				return cause, Ref{}
			}
			if c.ScannedBytes > m.Settings.Pushdown.MaxSourceSize {
				return tooLarge(graph.Fact, "at least", c.ScannedBytes), Ref{}
			}
			continue
		}
		model := m.Model(need.Model.ID)
		if model == nil {
			return Cause{Reason: reason.ModelExcluded}, Ref{need.Model.ID, need.Model.Name}
		}
		for _, add := range need.Adds {
			// A server can be set to append left joins to a model that it reuses.
			add.NewColumns = add.NewColumns || len(need.Model.Joins) > len(model.Joins)
			if cause := m.refuseAddition(model, add, max(c.ScannedBytes, m.scans[graph.Fact].bytes), c.Submitted); cause.Is() {
				return cause, model.Ref()
			}
		}
	}
	return m.refuseServedPart(c)
}

// twin finds a model, which the preview could not see, that a new one would duplicate or overrule.
func (f Facts) twin(graph Graph) (Cause, Ref) {
	for _, m := range f.Models {
		if !m.Record.Graph.sameCore(graph) {
			continue
		}
		if cause := f.closed(m); cause.Is() {
			return cause, m.Ref()
		}
		if m.Record.Graph.contains(graph) {
			return Cause{Reason: reason.SameJoins}, m.Ref()
		}
	}
	if r := find(f.Gone, func(r *ModelRecord) bool { return r.Gone == reason.ModelDeleted && r.Graph.sameCore(graph) }); r != nil {
		return Cause{Reason: r.Gone}, r.Ref
	}
	return Cause{}, Ref{}
}

// admit applies the rules that concern a new model as a whole, and removes the shapes that it must not serve.
// Probes read the source, so they come after all that costs nothing.
func (m *modeller) admit(b *Batch) bool {
	graph := GraphOf(*b.model)
	cause, model := m.notWorthIt(b, graph)
	if !cause.Is() && !m.planned[graph.key()] {
		cause = m.overBudget()
	}
	if !cause.Is() {
		cause = m.oversized(graph)
	}
	if !cause.Is() && !b.Action.Submitted {
		cause = m.liveJoin(graph)
	}
	b.Shapes = slices.DeleteFunc(b.Shapes, func(s workload.Shape) bool {
		cause := cause
		if !cause.Is() {
			cause = m.repeatedKey(*b.model, sqlshape.Read(s.Sample, m.Kylin.DefaultDatabase).Tables)
		}
		if cause.Is() {
			m.refused[s.ID] = m.verdict(cause, model)
		}
		return cause.Is()
	})
	if len(b.Shapes) > 0 {
		m.planned[graph.key()] = true
	}
	return len(b.Shapes) > 0
}

// maxCalendarRows is more days than any calendar table has.
const maxCalendarRows = 100_000

// liveJoin finds a table that was asked about today through a join, and is too large to be a calendar.
func (m *modeller) liveJoin(g Graph) Cause {
	for _, table := range g.Core {
		if !m.Live[table].Joined.IsZero() && m.Findings[countProbe(table).SQL].Rows > maxCalendarRows {
			return liveTable(table)
		}
	}
	return Cause{}
}

func (m *modeller) overBudget() Cause {
	own := 0
	for _, model := range m.Models {
		if model.Own() {
			own++
		}
	}
	switch budget := m.Settings.Pushdown; {
	case own+len(m.planned) >= budget.MaxModels:
		return Cause{Reason: reason.MaxModels}
	case m.created+len(m.planned) >= budget.MaxNewModels:
		return Cause{reason.OverBudget, "max_new_models"}
	}
	return Cause{}
}
