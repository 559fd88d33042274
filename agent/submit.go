package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	return a.recorded(ctx, names, ready(func(p *project, ctx context.Context) error {
		for _, sql := range queries {
			f := p.store.Facts()
			p.store.SeeUse(workload.UseOf(sql, f.Kylin.DefaultDatabase, f.Now.In(f.Kylin.Zone())))
		}
		if err := p.store.Save(changes...); err != nil {
			return err
		}
		if err := p.accelerate(ctx, only); err != nil || p.base.DryRun {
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

// Retry has the next run try a shape again, whatever held it back: a rejection, a build that kept failing,
// a count that timed out, or a person's deleting its model. It returns the projects that have the shape.
func (a *Agent) Retry(ctx context.Context, projectName string, id sqlshape.ID) (found []string, err error) {
	names, err := a.projects(projectName)
	if err != nil {
		return nil, err
	}
	s, err := a.open(ctx, writing)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, name := range names {
		p, err := s.project(name)
		if err = cmp.Or(s.broken, err); err != nil {
			return nil, err
		}
		err = p.store.Locked(ctx, func() error {
			shape, ok, err := p.store.Ledger.Shape(id)
			if err != nil || !ok {
				return err
			}
			found = append(found, name)
			p.store.Retry(shape)
			return p.store.Save(ledger.Reopen(shape.ID))
		})
		if err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the ledger has no shape %s", id)
	}
	return found, nil
}
