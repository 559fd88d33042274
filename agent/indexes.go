package agent

import (
	"context"
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Choice is some indexes of one model, as an administrator names them.
type Choice struct {
	Project, Model string
	Indexes        []int64
}

// Drop removes the chosen indexes, or none if one of them is needed.
func (a *Agent) Drop(ctx context.Context, c Choice) (summary.Run, error) {
	if len(c.Indexes) > kylinapi.MaxIndexIDs {
		return summary.Run{}, Usagef("at most %d indexes can be dropped at once", kylinapi.MaxIndexIDs)
	}
	return a.actOn(ctx, c, func(ctx context.Context, p *project, m *state.Model) error {
		return step.Prune{Base: p.base, Executor: p.executor}.Drop(ctx, m, c.Indexes)
	})
}

// Restore defines dropped indexes again and builds them. If one would differ from what
// was dropped, it changes nothing unless accept is set.
func (a *Agent) Restore(ctx context.Context, c Choice, accept bool) (summary.Run, error) {
	return a.actOn(ctx, c, func(ctx context.Context, p *project, m *state.Model) error {
		if err := (step.Restore{Base: p.base, Executor: p.executor, Accept: accept}).Run(ctx, m, c.Indexes); err != nil {
			return err
		}
		return (&step.Build{Jobs: p.jobs, Only: step.Scope{Models: map[string]bool{m.ID: true}}}).Run(ctx)
	})
}

// actOn does work on the chosen model, which it reads afresh.
func (a *Agent) actOn(ctx context.Context, c Choice, do func(context.Context, *project, *state.Model) error) (summary.Run, error) {
	names, err := a.oneProject(c.Project)
	if err != nil {
		return summary.Run{}, err
	}
	return a.act(ctx, writing, names, commanded(func(p *project, ctx context.Context) (err error) {
		m := p.store.Facts().Named(c.Model)
		if m != nil {
			m, err = p.kylin.Model(ctx, m.ID)
		}
		if err != nil {
			return err
		} else if m == nil {
			return fmt.Errorf("there is no model %s; one that the agent retired can be imported from %s/backups", c.Model, a.dir)
		}
		return do(ctx, p, m)
	}))
}
