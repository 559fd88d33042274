package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/parallel"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Bounds on what advice reads and keeps.
const (
	advisedShapes    = 1000 // the costliest
	advisedJobs      = 200  // the latest finished ones,
	advisedJobsEach  = 10   // and this many more for each model
	TimedModelsInRun = 20   // whose jobs' steps a run reads; `advise` reads those of all
	keptFindings     = 100
)

// Advise looks for ways to make builds cheaper.
type Advise struct {
	Base
	AnyFinished func() bool // only a finished job brings a run new advice
}

// Run keeps the findings for the report page. Advice is never worth failing a run.
func (s Advise) Run(ctx context.Context) error {
	if !s.AnyFinished() {
		return nil
	}
	facts, err := s.Gather(ctx, TimedModelsInRun)
	if err == nil {
		err = s.Keep(facts.Findings())
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		s.Log.Warn("cannot bring the advice up to date", "error", err)
	}
	return nil
}

// Keep saves the first of the findings.
func (s Advise) Keep(findings []advise.Finding) error {
	return s.Store.Save(ledger.Advice[advise.Finding]().Put("", findings[:min(len(findings), keptFindings)]))
}

// Gather adds to the survey what only advice needs. It reads the steps of the timed models that took longest to build.
func (s Advise) Gather(ctx context.Context, timed int) (f advise.Facts, err error) {
	s.progress("looking at builds and tables")
	known := s.Store.Facts()
	f = advise.Facts{Now: known.Now, UnusedAfter: known.Settings.Optimize.UnusedAfter}
	shapes, err := s.Store.Ledger.Costliest(advisedShapes)
	if err != nil {
		return f, err
	}
	for _, shape := range shapes {
		f.Shapes = append(f.Shapes, advise.Shape{Shape: shape, Query: sqlshape.Read(shape.Sample, known.Kylin.DefaultDatabase)})
	}
	if f.Tables, err = s.Kylin.Tables(ctx); err != nil {
		return f, fmt.Errorf("cannot list the tables: %w", err)
	}
	for full, err := range s.Kylin.Definitions(ctx, "") {
		if err != nil {
			return f, fmt.Errorf("cannot list the models: %w", err)
		}
		if surveyed := known.Model(full.ID); surveyed != nil && !full.Broken() && !known.Excluded(surveyed) {
			m := advise.Model{Model: *surveyed}
			m.Model.Model = full
			f.Models = append(f.Models, m)
		}
	}
	if err := s.timeBuilds(ctx, f.Models, timed); err != nil {
		return f, fmt.Errorf("cannot read the finished jobs: %w", err)
	}
	return f, nil
}

func (s Advise) timeBuilds(ctx context.Context, models []advise.Model, timed int) error {
	finished, left := map[string][]kylinapi.Job{}, advisedJobs+advisedJobsEach*len(models)
	for job, err := range s.Kylin.FinishedJobs(ctx) {
		if err != nil {
			return err
		}
		finished[job.ModelID], left = append(finished[job.ModelID], job), left-1
		if left == 0 {
			break
		}
	}
	for i, m := range models {
		models[i].Builds = advise.ChooseBuilds(finished[m.ID])
	}
	slices.SortStableFunc(models, func(a, b advise.Model) int { return cmp.Compare(b.Builds.Total, a.Builds.Total) })
	var builds []*advise.Build
	for _, m := range models[:min(len(models), timed)] {
		for i := range m.Builds.Read {
			builds = append(builds, &m.Builds.Read[i])
		}
	}
	return parallel.Each(ctx, builds, func(ctx context.Context, _ int, b *advise.Build) (err error) {
		b.Steps, err = s.Kylin.Steps(ctx, b.ID)
		return err
	})
}
