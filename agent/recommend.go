package agent

import (
	"context"
	"errors"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// recommend approves Kylin's pending additions one by one, so that a stale one spoils no other.
func (p *project) recommend(ctx context.Context) error {
	approved, scanned := 0, map[string]int64{}
	err := p.book.EachModelled(func(s workload.Shape) {
		if s.Reason == reason.TooLarge {
			scanned[s.ModelID] = max(scanned[s.ModelID], s.ScannedBytes)
		}
	})
	if err != nil {
		return err
	}
	for _, wish := range p.facts().Wishes(scanned) {
		work, err := p.approval(ctx, wish, approved)
		if work.Hold.Is() {
			p.hold(wish.Model, "recommended index", work.Hold)
		} else if err == nil && work.Action.Kind != "" {
			approved++
			err = p.do(ctx, work.Action)
		}
		// An item is out of date once an equal index exists, as when this run has just added it.
		outdated := kylinapi.HasCode(err, kylinapi.CodeOutdated) || errors.Is(err, errNoEffect)
		if !outdated && p.carryOn(err) != nil {
			return err
		}
	}
	return nil
}

// approval looks at the model again if the wish is to be granted.
func (p *project) approval(ctx context.Context, wish plan.Wish, approved int) (plan.Work, error) {
	if err := p.knowSnapshots(ctx, len(wish.Model.Joins) > 0); err != nil {
		return plan.Work{}, err
	}
	work := p.facts().Approval(wish, approved)
	if work.Hold.Is() {
		return work, nil
	}
	if _, err := p.answer(ctx, work.Probes); err != nil {
		return plan.Work{}, err
	}
	if m, _, err := p.look(ctx, wish.Model.ID); err != nil || m == nil {
		return plan.Work{}, err
	}
	work = p.facts().Approval(wish, approved)
	if len(work.Probes) > 0 && !p.readOnly { // the closer look found the cover wanting
		return p.approval(ctx, wish, approved)
	}
	return work, nil
}
