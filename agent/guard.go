package agent

import (
	"context"
	"sync"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// StandDown takes all the agent's models offline. A later run brings them back.
// It needs no lock: a run that is under way starts nothing more, and ends.
func (a *Agent) StandDown(ctx context.Context, projectName string) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	return a.act(ctx, beside, names, func(p *project, ctx context.Context) error {
		p.store.NoteStandDown()
		err := p.guard.CheckWith(ctx, protect.Planner.StandDown, true)
		for _, m := range p.store.Facts().Models {
			if m.Own() && m.Broken() {
				p.report.Hold(m.Name, "stand-down", state.Because(reason.ModelBroken, "it is broken, and may answer with old data once it is fixed"))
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
