package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// maxRefusedSaves ends the step when Kylin previews everything and saves nothing. Isolating one
// SQL among 200 takes nine refusals.
const maxRefusedSaves = 24

// Model defines an index for each shape that deserves one. Its budgets hold over all its runs.
type Model struct {
	Base
	Executor execute.Executor
	Only     Scope
	Timeout  time.Duration // of a modelling call

	proposed, created int                  // shapes and models
	suspects          map[sqlshape.ID]bool // were in a batch that Kylin failed on
}

// Run first plans for all shapes, so that the budget goes to the costliest. Kylin alone picks the model that
// a SQL goes to, and its pick depends on the other SQL in the request. So each batch is then previewed by
// itself, and is saved only if that preview leads to just one action, for all of it.
func (s *Model) Run(ctx context.Context) error {
	shapes, err := s.triage()
	if err != nil || len(shapes) == 0 {
		return err
	}
	if err := s.learnJobCosts(ctx); err != nil {
		return err
	}
	s.progress("modelling %s", human.Count(len(shapes), "shape"))
	whole, err := s.planEitherWay(ctx, shapes)
	if err != nil {
		return err
	}
	if s.DryRun {
		for _, batch := range whole {
			err = errors.Join(err, s.carryOn(s.save(ctx, batch, 0)))
		}
		return err
	}
	queue, refusals := s.split(whole), 0
	for len(queue) > 0 && !s.Store.Halt().Exists() {
		shapes := queue[0]
		batches, took, err := s.plan(ctx, shapes)
		again := s.split(batches)
		if err == nil && len(batches) == 1 && len(batches[0].Shapes) == len(shapes) {
			var batch design.Batch
			if batch, err = s.narrow(ctx, batches[0]); err == nil {
				err = s.save(ctx, batch, took)
			}
			switch {
			case err == nil && batch.Action.Seed: // the shapes have yet to extend the new model
			case err == nil:
				again, refusals = nil, 0
			case fault.Refused(err) && refusals == maxRefusedSaves:
				return fmt.Errorf("modelling stopped after %d refusals in a row: %w", refusals+1, err)
			case fault.Refused(err):
				refusals++
				again, err = s.bisect(ctx, shapes, err)
			default:
				again, err = nil, s.carryOn(err)
			}
		}
		if err != nil {
			return err
		}
		queue = append(again, queue[1:]...)
	}
	return nil
}

func (s *Model) split(batches []design.Batch) (requests [][]workload.Shape) {
	for _, b := range batches {
		requests = slices.AppendSeq(requests, slices.Chunk(b.Shapes, s.Store.Server().SQLLimit))
	}
	return requests
}

// plan previews shapes and plans for them. It records those that are refused, and says how long Kylin took.
func (s *Model) plan(ctx context.Context, shapes []workload.Shape) ([]design.Batch, time.Duration, error) {
	began := s.Store.Now()
	candidates, err := s.preview(ctx, shapes)
	took := s.Store.Now().Sub(began)
	for _, c := range candidates {
		if fact := c.Fact(); fact != "" {
			s.Store.SeeScan(fact, c.Demand)
		}
	}
	var planned design.Modelling
	// Probes are slow, so the models are read again after them.
	for asked := len(candidates) > 0; err == nil && asked; {
		if err = s.readNeeded(ctx, candidates); err == nil {
			planned = design.From(s.Store.Facts()).Modelling(candidates, s.created)
			asked, err = s.answer(ctx, planned.Probes)
		}
	}
	if err != nil {
		return nil, 0, err
	}
	return planned.Batches, took, s.Store.SetVerdicts(planned.Refused)
}

// readNeeded reads afresh the models that the candidates would extend, or could duplicate.
func (s *Model) readNeeded(ctx context.Context, candidates []design.Candidate) error {
	needed, severalTables := map[string]bool{}, false // "" stands for a new model, which needs the whole list
	for _, c := range candidates {
		severalTables = severalTables || len(sqlshape.Read(c.Sample, s.Store.Server().DefaultDatabase).Tables) > 1
		for _, need := range c.Needs {
			severalTables = severalTables || len(need.Model.Joins) > 0
			if need.New {
				needed[""] = true
			} else {
				needed[need.Model.ID] = true
			}
		}
	}
	if severalTables {
		if err := s.Kylin.SnapshotsOnce(ctx); err != nil {
			return err
		}
	}
	ids, listed := slices.Collect(maps.Keys(needed)), ""
	if len(ids) == 1 {
		listed = ids[0]
	}
	if err := s.Kylin.Models(ctx, listed); err != nil {
		return err
	}
	_, err := s.Kylin.Details(ctx, ids...)
	return err
}

// narrow keeps the call that creates, which reuses nothing, from also making models for subqueries that are served already.
func (s *Model) narrow(ctx context.Context, b design.Batch) (design.Batch, error) {
	if b.Action.Kind != state.Create || b.Action.Seed {
		return b, nil
	}
	models, err := s.Kylin.PreviewCreation(ctx, b.Action.SQL)
	return b.Creating(models), err
}

// save creates or extends a model. That takes about as long as its preview did, which
// says how long to wait for it if the reply is lost.
func (s *Model) save(ctx context.Context, b design.Batch, preview time.Duration) error {
	b.Action.Patience = min(3*preview, s.Timeout)
	done, err := s.Executor.Do(ctx, b.Action)
	planner := design.From(s.Store.Facts())
	if cause := execute.Withheld(err); cause.Exists() {
		return cmp.Or(s.Store.SetVerdict(b.Shapes, planner.Verdict(cause, b.Action.Model)), err)
	} else if errors.Is(err, execute.ErrNoEffect) {
		return errors.Join(s.Store.SetVerdict(b.Shapes, planner.Unsaved()), err)
	} else if err != nil {
		return err
	}
	if m := planner.Model(done.Model.ID); m != nil && done.Kind == state.Create {
		s.created++
		err := s.configure(ctx, s.Executor, m) // also done before each build, but a person may build the model first
		s.Report.Fail(err)
	}
	if done.Seed && !s.DryRun {
		return nil
	}
	return s.Store.SetVerdict(b.Shapes, planner.Awaits(done.Model))
}

// configure gives one of the agent's models its mark and its settings.
func (b Base) configure(ctx context.Context, e execute.Executor, m *state.Model) error {
	if !m.Own() {
		return nil
	}
	if err := b.Kylin.Configs(ctx, m.Name); err != nil {
		return fmt.Errorf("%s is not built: %w", m.Name, err)
	}
	planner := plan.Planner{Facts: b.Store.Facts()}
	m = planner.Model(m.ID)
	if m == nil || !planner.Configuration(m).Exists() {
		return nil
	}
	return execute.All(ctx, e, planner.Configuration(m))
}
