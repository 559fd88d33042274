package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Retry has the next run try a shape again, whatever held it back: a rejection, a build that kept failing,
// a count that timed out, or a person's taking its work back. It returns the projects that have the shape.
func (a *Agent) Retry(ctx context.Context, projectName string, id sqlshape.ID) ([]string, error) {
	return a.retry(ctx, projectName, "shape "+id.String(), func(p *project) (bool, error) {
		shape, ok, err := p.store.Ledger.Shape(id)
		if err != nil || !ok {
			return false, err
		}
		p.store.Retry(shape)
		return true, p.store.Save(ledger.Reopen(shape.ID))
	})
}

// RetryModel is [Agent.Retry] for a model's jobs, and for all that a person took back from it.
func (a *Agent) RetryModel(ctx context.Context, projectName, model string) ([]string, error) {
	return a.retry(ctx, projectName, "model "+model, func(p *project) (bool, error) {
		records, err := ledger.Models.All(p.store.Ledger)
		if err != nil {
			return false, err
		}
		ids := map[string]bool{} // a later model may have got the name of one that has gone
		for id, r := range records {
			if strings.EqualFold(r.Name, model) {
				ids[id] = true
			}
		}
		var reopened []ledger.Change
		err = p.store.Ledger.EachModelled(func(shape workload.Shape) {
			if strings.EqualFold(shape.Model, model) && (shape.Reason == reason.TakenBack || shape.Reason == reason.ModelDeleted) {
				ids[shape.ModelID], reopened = true, append(reopened, ledger.Reopen(shape.ID))
			}
		})
		for id := range ids {
			p.store.RetryModel(id, true)
		}
		return len(ids) > 0, cmp.Or(err, p.store.Save(reopened...))
	})
}

// retry changes only the ledger, so it needs no login.
func (a *Agent) retry(ctx context.Context, projectName, what string, reopen func(*project) (bool, error)) (found []string, err error) {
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
			known, err := reopen(p)
			if known {
				found = append(found, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the ledger has no %s", what)
	}
	return found, nil
}
