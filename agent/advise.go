package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Bounds on what advice reads and keeps.
const (
	advisedShapes    = 1000 // the costliest
	advisedJobs      = 200  // the latest finished ones,
	advisedJobsEach  = 10   // and this many more for each model
	timedModelsInRun = 20   // whose jobs' steps a run reads; `advise` reads those of all
	keptFindings     = 100
)

// Advice is the findings on one project, with the most at stake first.
type Advice struct {
	Project   string           `json:"project"`
	Findings  []advise.Finding `json:"findings"`
	Unsampled []string         `json:"unsampled_tables"` // nothing is known of their columns' values
	Actions   []summary.Action `json:"actions,omitzero"` // with sampling, which also guards the models as a run does
}

// Advise looks for ways to make the builds of one project, or of all, cheaper. It changes nothing, unless
// it is to sample the tables that lack statistics first. With an error, it returns the advice that it has.
func (a *Agent) Advise(ctx context.Context, projectName string, sample bool) ([]Advice, error) {
	var all []Advice
	var mu sync.Mutex
	work := func(p *project, ctx context.Context) error {
		advice, err := p.advise(ctx, sample)
		if advice != nil {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, *advice)
		}
		return err
	}
	names, err := a.projects(projectName)
	if err != nil {
		return nil, err
	}
	how := reading
	if sample {
		how = writing
	}
	run, err := a.command(ctx, how, names, work)
	slices.SortFunc(all, func(a, b Advice) int { return cmp.Compare(a.Project, b.Project) })
	return all, cmp.Or(err, context.Cause(ctx), failures(run))
}

func (p *project) advise(ctx context.Context, sample bool) (*Advice, error) {
	facts, err := p.gather(ctx, len(p.known.Models))
	if err != nil {
		return nil, err
	}
	advice := &Advice{Project: p.result.Name}
	if tables := p.unsampled(facts); sample && len(tables) > 0 {
		// A table that could not be sampled takes nothing from the advice on the others.
		p.fail(p.sample(ctx, tables))
		if facts.Tables, err = p.api.Tables(ctx, true); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	if sample {
		advice.Actions = p.result.Actions
	}
	advice.Findings, advice.Unsampled = facts.Findings(), p.unsampled(facts)
	return advice, p.keepFindings(advice.Findings)
}

// noteAdvice keeps findings for the report page. Only a finished job brings news, and advice is never worth failing a run.
func (p *project) noteAdvice(ctx context.Context) error {
	if !slices.ContainsFunc(p.result.Actions, func(a summary.Action) bool { return a.State == summary.Finished }) {
		return nil
	}
	facts, err := p.gather(ctx, timedModelsInRun)
	if err == nil {
		err = p.keepFindings(facts.Findings())
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		p.log.Warn("cannot bring the advice up to date", "error", err)
	}
	return nil
}

func (p *project) keepFindings(findings []advise.Finding) error {
	return p.book.Save(ledger.Advice.Put("", findings[:min(len(findings), keptFindings)]))
}

func (p *project) unsampled(facts advise.Facts) []string {
	return slices.DeleteFunc(append([]string{}, facts.Unsampled()...), p.known.Settings.Pushdown.ExcludeTables.Match)
}

// gather adds to the survey what only advice needs. It reads the steps of the timed models that took longest to build.
func (p *project) gather(ctx context.Context, timed int) (f advise.Facts, err error) {
	p.progress("looking at builds and tables")
	f = advise.Facts{Now: p.now(), UnusedAfter: p.known.Settings.Optimize.UnusedAfter}
	shapes, err := p.book.CostliestShapes(advisedShapes)
	if err != nil {
		return f, err
	}
	for _, s := range shapes {
		f.Shapes = append(f.Shapes, advise.Shape{Shape: s, Query: sqlshape.Read(s.Sample, p.known.Kylin.DefaultDatabase)})
	}
	if f.Tables, err = p.api.Tables(ctx, true); err != nil {
		return f, fmt.Errorf("cannot list the tables: %w", err)
	}
	if f.Models, err = p.modelsInFull(ctx); err != nil {
		return f, fmt.Errorf("cannot list the models: %w", err)
	}
	if err := p.timeBuilds(ctx, f.Models, timed); err != nil {
		return f, fmt.Errorf("cannot read the finished jobs: %w", err)
	}
	return f, nil
}

// modelsInFull returns the surveyed models with their measures, which the survey's short listing leaves out.
func (p *project) modelsInFull(ctx context.Context) (models []advise.Model, err error) {
	surveyed := map[string]*plan.Model{}
	for _, m := range p.known.Models {
		surveyed[m.ID] = m
	}
	for full, err := range p.api.Models(ctx, kylinapi.ModelFilter{}) {
		if err != nil {
			return nil, err
		}
		if known := surveyed[full.ID]; known != nil && !full.Broken() && !p.known.Excluded(known) {
			m := advise.Model{Model: *known}
			m.Model.Model = full
			models = append(models, m)
		}
	}
	return models, nil
}

func (p *project) timeBuilds(ctx context.Context, models []advise.Model, timed int) error {
	finished, left := map[string][]kylinapi.Job{}, advisedJobs+advisedJobsEach*len(models)
	for job, err := range p.api.Jobs(ctx, kylinapi.JobFilter{Statuses: []kylinapi.JobStatus{kylinapi.JobFinished}}) {
		if err != nil {
			return err
		}
		finished[job.ModelID] = append(finished[job.ModelID], job)
		if left--; left == 0 {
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
	return inParallel(ctx, builds, func(ctx context.Context, _ int, b *advise.Build) (err error) {
		if b.Steps, err = p.api.Steps(ctx, b.ID); p.refused(err) {
			return nil // it was deleted after it was listed
		}
		return err
	})
}

// sampler is the source of sampling jobs. A table leaves it before its job is submitted, so none is tried twice.
type sampler struct {
	*project
	tables []string
}

func (p *project) sample(ctx context.Context, tables []string) (err error) {
	s := &sampler{p, tables}
	if !p.readOnly {
		return p.sequence(ctx, s)
	}
	for err == nil && s.queued() {
		_, err = s.submit(ctx)
	}
	return err
}

// queued drops the tables that somebody is sampling, since Kylin would discard that job for the new one.
func (s *sampler) queued() bool {
	for _, j := range s.unfinished {
		if j.Name == kylinapi.JobSampling {
			s.tables = slices.DeleteFunc(s.tables, func(table string) bool { return strings.EqualFold(table, j.Subject) })
		}
	}
	return len(s.tables) > 0
}

func (s *sampler) submit(ctx context.Context) (bool, error) {
	action := plan.Action{Kind: plan.Sample, Model: plan.Ref{Name: s.tables[0]}, Cause: plan.Cause{Reason: reason.Requested, Detail: "it has no statistics"}}
	s.tables = s.tables[1:]
	return true, s.carryOn(s.do(ctx, action))
}
