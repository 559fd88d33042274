package agent

import (
	"context"
	"errors"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Submit accelerates queries now, without waiting for demand, and under the same rules.
func (a *Agent) Submit(ctx context.Context, projectName string, queries []string) (summary.Run, error) {
	names, err := a.oneProject(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	only := step.Scope{Shapes: map[sqlshape.ID]bool{}}
	var changes []ledger.Change
	var shaper sqlshape.Shaper
	for _, sql := range queries {
		id, err := shaper.Shape(sql)
		if err != nil {
			return summary.Run{}, UsageError{err}
		}
		only.Shapes[id], changes = true, append(changes, ledger.Submit(id, sql))
	}
	return a.recorded(ctx, names, commanded(func(p *project, ctx context.Context) error {
		for _, sql := range queries {
			f := p.store.Facts()
			p.store.SeeUse(workload.UseOf(sql, f.Kylin.DefaultDatabase, f.Now.In(f.Kylin.Zone())))
		}
		if err := p.store.Save(changes...); err != nil {
			return err
		}
		if err := p.accelerate(ctx, p.executor, only); err != nil || p.base.DryRun {
			return err
		}
		for id := range only.Shapes {
			if shape, _, err := p.store.Ledger.Shape(id); err != nil || shape.Reason == reason.Accelerated || shape.Reason == reason.PartlyBuilt {
				return err
			}
		}
		return errors.New("none of the queries has been accelerated")
	}))
}
