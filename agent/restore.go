package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Choice is some indexes of one model, as an administrator names them.
type Choice struct {
	Project, Model string
	Indexes        []int64
}

// actOn does work on a fresh look at the chosen model.
func (a *Agent) actOn(ctx context.Context, c Choice, work func(context.Context, *project, *plan.Model) error) (summary.Run, error) {
	names, err := a.oneProject(c.Project)
	if err != nil {
		return summary.Run{}, err
	}
	return a.command(ctx, writing, names, func(p *project, ctx context.Context) (err error) {
		m := p.known.Named(c.Model)
		if m != nil {
			m, _, err = p.look(ctx, m.ID)
		}
		if err != nil {
			return err
		} else if m == nil {
			return fmt.Errorf("there is no model %s; one that the agent retired can be imported from %s/backups", c.Model, p.dir)
		}
		return work(ctx, p, m)
	})
}

// Drop removes the chosen indexes, or none if one of them is needed.
func (a *Agent) Drop(ctx context.Context, c Choice) (summary.Run, error) {
	if len(c.Indexes) > kylinapi.MaxIndexIDs {
		return summary.Run{}, Usagef("at most %d indexes can be dropped at once", kylinapi.MaxIndexIDs)
	}
	return a.actOn(ctx, c, func(ctx context.Context, p *project, m *plan.Model) (err error) {
		action, refused := p.facts().DropChosen(m, c.Indexes)
		for _, id := range c.Indexes {
			if cause := refused[id]; cause.Reason == reason.IndexDropped {
				err = errors.Join(err, fmt.Errorf("nothing was dropped, because %s has no index %d; `indexes` lists those that it has", m.Name, id))
			} else if cause.Is() {
				err = errors.Join(err, fmt.Errorf("nothing was dropped, because of index %d: %s. %s", id, summary.Explain(cause), cause.Reason.Next()))
			}
		}
		if err == nil {
			err = p.do(ctx, action)
		}
		if err != nil {
			return err
		}
		return p.afterDrops(ctx)
	})
}

// Restore defines dropped indexes again and builds them. If one would differ from what
// was dropped, it changes nothing unless accept is set.
func (a *Agent) Restore(ctx context.Context, c Choice, accept bool) (summary.Run, error) {
	return a.actOn(ctx, c, func(ctx context.Context, p *project, m *plan.Model) error {
		saved, err := ledger.Dropped.All(p.book)
		if err != nil {
			return err
		}
		var actions []plan.Action
		var refusals []error
		for _, id := range c.Indexes {
			d, ok := saved[ledger.DroppedKey(m.ID, id)]
			if !ok {
				return fmt.Errorf("the agent has not dropped an index %d from %s; `indexes --dropped` lists those that it has", id, m.Name)
			}
			action, differences, err := p.restoration(ctx, m, d)
			if err != nil {
				return fmt.Errorf("index %d cannot be restored: %w", id, err)
			}
			if text := strings.Join(differences, "; "); text != "" && !accept && !p.readOnly {
				refusals = append(refusals, fmt.Errorf("nothing was restored, because index %d would differ: %s. Add --yes to accept that", id, text))
			} else if text != "" {
				action.Detail += "; " + text
			}
			actions = append(actions, action)
		}
		if len(refusals) > 0 {
			return errors.Join(refusals...)
		}
		for _, action := range actions {
			if err := p.carryOn(p.do(ctx, action)); err != nil {
				return err
			}
		}
		return p.build(ctx, scope{modelID: m.ID})
	})
}

func (p *project) restoration(ctx context.Context, m *plan.Model, d plan.Definition) (plan.Action, []string, error) {
	var sql string
	var preview kylinapi.Preview
	if !d.Table {
		for whole, err := range p.api.Models(ctx, kylinapi.ModelFilter{ID: m.ID}) {
			if sql = plan.RestoreSQL(whole, d); err == nil {
				preview, err = p.api.Preview(ctx, []string{sql})
			}
			if err != nil {
				return plan.Action{}, nil, err
			}
		}
	}
	return p.facts().Restoration(m, d, sql, preview)
}
