package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/guard"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Guard is the check between runs: it takes offline what has turned stale, and discards the agent's
// jobs on models that a person has switched off. It also returns how soon it should be called again.
func (a *Agent) Guard(ctx context.Context) (summary.Run, time.Duration, error) {
	var waits collected[time.Duration]
	run, err := a.act(ctx, checking, a.settings.Connection.Projects, func(p *project, ctx context.Context) error {
		err := p.guard.Check(ctx)
		if err == nil {
			err = p.executor.Settle(ctx, execute.Any)
		}
		if err == nil {
			err = p.jobs.Follow.Run(ctx)
		}
		if len(p.store.Facts().OwnJobs) > 0 {
			waits.add(guard.DuringBuild)
		}
		waits.add(p.guard.Wait())
		return err
	})
	if err != nil {
		return run, guard.RetryWait(a.settings.Models.StaleAfter), err
	}
	return run, slices.Min(append(waits.items, guard.Every)), nil
}

// StandDown takes all the agent's models offline. A later run refreshes them and brings them back.
func (a *Agent) StandDown(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	return a.act(ctx, writing, names, func(p *project, ctx context.Context) error {
		err := p.guard.CheckWith(ctx, protect.Planner.StandDown, true)
		for _, m := range p.store.Facts().Models {
			if m.Own() && m.Broken() {
				p.report.Hold(m.Name, "stand-down", state.Because(reason.ModelBroken, "it is broken, and may answer with old data once it is mended"))
			}
		}
		return err
	})
}

// collected gathers a result from each of the projects that work side by side.
type collected[T any] struct {
	mu    sync.Mutex
	items []T
}

func (c *collected[T]) add(item T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.items = append(c.items, item)
}
