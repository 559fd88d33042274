package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// maxRefusedSaves ends the step when Kylin previews everything and saves nothing. Isolating one
// SQL among 200 takes nine refusals.
const maxRefusedSaves = 24

// model defines an index for each shape that deserves one.
//
// The first plan covers all shapes, so that the budget goes to the costliest. Kylin alone picks the model that
// a SQL goes to, and its pick depends on the other SQL in the request. So each batch is then previewed by
// itself, and is saved only if that preview leads to just one action, for all of it.
func (p *project) model(ctx context.Context, only scope) error {
	shapes, err := p.triage(only)
	if err != nil || len(shapes) == 0 {
		return err
	}
	p.progress("modelling %s", human.Count(len(shapes), "shape"))
	whole, _, err := p.planShapes(ctx, byTable(shapes, p.known.Kylin.DefaultDatabase))
	if err != nil {
		return err
	}
	if p.readOnly {
		for _, batch := range whole {
			err = errors.Join(err, p.save(ctx, batch, 0))
		}
		return err
	}
	queue, refusals := p.split(whole), 0
	for len(queue) > 0 {
		shapes := queue[0]
		batches, took, err := p.planShapes(ctx, shapes)
		again := p.split(batches)
		if err == nil && len(batches) == 1 && len(batches[0].Shapes) == len(shapes) {
			var batch plan.Batch
			if batch, err = p.narrow(ctx, batches[0]); err == nil {
				err = p.save(ctx, batch, took)
			}
			switch {
			case err == nil && batch.Action.Seed: // the shapes have yet to extend the new model
			case err == nil:
				again, refusals = nil, 0
			case p.refused(err):
				if refusals++; refusals > maxRefusedSaves {
					return fmt.Errorf("modelling stopped after %d refusals in a row: %w", refusals, err)
				}
				again, err = p.bisect(ctx, shapes, err)
			default:
				again, err = nil, p.carryOn(err)
			}
		}
		if err != nil {
			return err
		}
		queue = append(again, queue[1:]...)
	}
	return nil
}

// byTable keeps the shapes of a table in one request, where Kylin can give them one model.
func byTable(shapes []workload.Shape, database string) []workload.Shape {
	rank, tables := map[sqlshape.ID]int{}, map[string]int{}
	for _, s := range shapes {
		if query := sqlshape.Read(s.Sample, database); len(query.Tables) > 0 {
			tables[query.Tables[0]] = cmp.Or(tables[query.Tables[0]], len(tables)+1)
			rank[s.ID] = tables[query.Tables[0]]
		}
	}
	slices.SortStableFunc(shapes, func(a, b workload.Shape) int { return cmp.Compare(rank[a.ID], rank[b.ID]) })
	return shapes
}

func (p *project) split(batches []plan.Batch) (requests [][]workload.Shape) {
	for _, b := range batches {
		requests = slices.AppendSeq(requests, slices.Chunk(b.Shapes, p.sqlLimit))
	}
	return requests
}

// planShapes previews shapes and plans for them. It records those that are refused, and says how long Kylin took.
func (p *project) planShapes(ctx context.Context, shapes []workload.Shape) ([]plan.Batch, time.Duration, error) {
	began := p.now()
	candidates, err := p.preview(ctx, shapes)
	took := p.now().Sub(began)
	var planned plan.Modelling
	// Probes are slow, so the models are looked at again after them.
	for asked := len(candidates) > 0; err == nil && asked; {
		if err = p.lookAtNeeded(ctx, candidates); err == nil {
			planned = p.facts().Modelling(candidates, p.budget.models)
			asked, err = p.answer(ctx, planned.Probes)
		}
	}
	if err != nil {
		return nil, 0, err
	}
	for _, s := range shapes {
		// Submitting a query lifts the ban on the agent's model for its live table.
		if v := planned.Refused[s.ID]; s.Submitted && v.Reason == reason.LiveTable && p.records[v.ModelID] != nil {
			p.records[v.ModelID].Submitted = true
		}
	}
	return planned.Batches, took, p.judgeEach(planned.Refused)
}

// lookAtNeeded reads afresh the models that the candidates would extend, or could duplicate.
func (p *project) lookAtNeeded(ctx context.Context, candidates []plan.Candidate) error {
	needed := map[string]bool{} // "" stands for a new model, which needs the whole list
	for _, c := range candidates {
		several := len(sqlshape.Read(c.Sample, p.known.Kylin.DefaultDatabase).Tables) > 1
		for _, need := range c.Needs {
			if err := p.knowSnapshots(ctx, several || len(need.Model.Joins) > 0); err != nil {
				return err
			}
			if need.New {
				needed[""] = true
			} else {
				needed[need.Model.ID] = true
			}
		}
	}
	ids, listed := slices.Collect(maps.Keys(needed)), ""
	if len(ids) == 1 {
		listed = ids[0]
	}
	if err := p.listModels(ctx, listed); err != nil {
		return err
	}
	_, err := p.lookInto(ctx, ids...)
	return err
}

// narrow keeps the call that creates, which reuses nothing, from also making models for subqueries that are served already.
func (p *project) narrow(ctx context.Context, b plan.Batch) (plan.Batch, error) {
	if b.Action.Kind != plan.Create || b.Action.Seed {
		return b, nil
	}
	var models []kylinapi.Proposal
	err := p.guarded(ctx, func() (err error) {
		models, err = p.api.PreviewCreation(ctx, b.Action.SQL)
		return err
	})
	return b.Creating(models), err
}

// save creates or extends a model. That takes about as long as its preview did, which
// says how long to wait for it if the reply is lost.
func (p *project) save(ctx context.Context, b plan.Batch, preview time.Duration) error {
	done, err := p.doWithin(ctx, b.Action, max(patience, min(3*preview, p.settings.Connection.ModellingTimeout)))
	if errors.Is(err, errNoEffect) {
		return errors.Join(p.judge(b.Shapes, p.facts().Unsaved()), err)
	} else if err != nil {
		return err
	}
	if m := p.known.Model(done.Model.ID); m != nil && done.Kind == plan.Create {
		p.budget.models++
		// Also done before each build; a person may build the model first.
		p.fail(p.forbidSnapshots(ctx, m))
	}
	if done.Seed && !p.readOnly {
		return nil
	}
	return p.judge(b.Shapes, p.facts().Awaits(done.Model))
}
