package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Adopt takes over the models that match. Those of another installation get this one's mark. Any other is deleted,
// after a backup, once a model of the agent's answers every shape that has hit it, with the same rows as pushdown.
func (a *Agent) Adopt(ctx context.Context, projectName string, patterns config.Patterns) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	if err := patterns.Check(); err != nil {
		return summary.Run{}, UsageError{err}
	}
	var models collected[string]
	run, err := a.recorded(ctx, names, func(p *project, ctx context.Context) error {
		adopt := &step.Adopt{Base: p.base, Executor: p.executor, Patterns: patterns,
			Accelerate: func(ctx context.Context, only step.Scope) error { return p.accelerate(ctx, p.executor, only) }}
		if err := execute.Withhold(p.store.Halt()); err != nil && !p.base.DryRun {
			return err
		}
		foreign, err := adopt.Mark(ctx)
		if err != nil {
			return err
		}
		for _, m := range p.store.Facts().Models {
			models.add(m.Name)
		}
		if len(foreign) > 0 && p.base.DryRun { // the preflight would still find the old marks
			return nil
		}
		return commanded(func(p *project, ctx context.Context) error {
			if len(foreign) == 0 {
				return adopt.Run(ctx)
			}
			return p.steps(ctx, (&step.Build{Jobs: p.jobs, Only: step.Scope{Models: foreign}}).Run, adopt.Run)
		})(p, ctx)
	})
	for _, pattern := range patterns {
		if err == nil && !run.Failed() && !slices.ContainsFunc(models.items, config.Patterns{pattern}.Match) {
			run.Notices = append(run.Notices, fmt.Sprintf("No model matches %s.", pattern))
		}
	}
	return run, err
}
