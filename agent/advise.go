package agent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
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
	how := reading
	if sample {
		how = writing
	}
	var all collected[Advice]
	err := a.inspect(ctx, how, projectName, func(p *project, ctx context.Context) error {
		adviser := step.Advise{Base: p.base}
		facts, err := adviser.Gather(ctx, math.MaxInt)
		if err != nil {
			return err
		}
		if tables := p.unsampled(facts); sample && len(tables) > 0 {
			// A table that could not be sampled takes nothing from the advice on the others.
			p.report.Fail((&step.Sample{Jobs: p.jobs, Tables: tables}).Run(ctx))
			if facts.Tables, err = p.kylin.Tables(ctx); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
		}
		advice := Advice{Project: p.store.Name, Findings: facts.Findings(), Unsampled: p.unsampled(facts)}
		if sample {
			advice.Actions = p.report.Project(p.store.Name).Actions
		}
		all.add(advice)
		return adviser.Keep(advice.Findings)
	})
	slices.SortFunc(all.items, func(a, b Advice) int { return cmp.Compare(a.Project, b.Project) })
	return all.items, err
}

func (p *project) unsampled(facts advise.Facts) []string {
	return slices.DeleteFunc(append([]string{}, facts.Unsampled()...), p.store.Facts().Settings.Pushdown.ExcludeTables.Match)
}
