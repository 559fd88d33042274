package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Submit accelerates queries now, without waiting for demand, and under the same rules.
func (a *Agent) Submit(ctx context.Context, projectName string, queries []string) (summary.Run, error) {
	names, err := a.oneProject(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	only := scope{shapes: map[sqlshape.ID]bool{}}
	var changes []ledger.Change
	var shaper sqlshape.Shaper
	for _, sql := range queries {
		id, _, err := shaper.Shape(sql, time.Time{})
		if err != nil {
			return summary.Run{}, UsageError{err}
		}
		only.shapes[id], changes = true, append(changes, ledger.Submit(id, sql))
	}
	return a.recorded(ctx, names, func(p *project, ctx context.Context) error {
		return p.withinDeadline(ctx, func(p *project, ctx context.Context) error {
			if err := p.book.Save(changes...); err != nil {
				return err
			}
			return p.accelerate(ctx, only)
		})
	})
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
		p := s.project(name)
		shape, ok, err := p.book.Shape(id)
		if err = cmp.Or(s.broken, err, p.recall()); err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		changes := []ledger.Change{ledger.Reopen(id)}
		if r := p.records[shape.ModelID]; r != nil && r.Gone != "" {
			changes = append(changes, ledger.Models.Remove(r.ID))
		} else if r != nil {
			r.Failures = 0
			changes = append(changes, ledger.Models.Put(r.ID, r))
		}
		for sql := range p.known.Findings {
			if shape.Reason == reason.TooLarge {
				changes = append(changes, ledger.Findings.Remove(sql))
			}
		}
		if err := p.book.Save(changes...); err != nil {
			return nil, err
		}
		found = append(found, name)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the ledger has no shape %s", id)
	}
	return found, nil
}
