package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// survey reads every model that may be touched, in at most three requests each. The guard has just read
// the segments of the agent's own.
func (p *project) survey(ctx context.Context) error {
	p.progress("looking at %d models", len(p.known.Models))
	models := p.readable()
	indexes, refusals := make([][]plan.Index, len(models)), make([]error, len(models))
	err := inParallel(ctx, models, func(ctx context.Context, i int, m *plan.Model) (err error) {
		if !m.Own() {
			err = p.listSegments(ctx, m)
		}
		if err == nil {
			indexes[i], err = p.readIndexes(ctx, m, false)
		}
		if err == nil && m.Recommendations > 0 {
			m.Advice, err = kylinapi.Collect(p.api.Recommendations(ctx, m.ID))
		}
		// One model that is too big to read must not keep the others from being refreshed.
		unwieldy := errors.Is(err, kylinapi.ErrTimeout) || errors.Is(err, kylinapi.ErrTooLarge) || errors.Is(err, kylinapi.ErrMalformed)
		if m.Hidden = p.refused(err) || unwieldy; m.Hidden {
			refusals[i] = fmt.Errorf("%s cannot be read, and is left alone: %w", m.Name, err)
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	var changes []ledger.Change
	for i, m := range models {
		switch m.Record.Hold = (plan.Cause{}); {
		case m.Hidden && (m.Own() || !p.refused(refusals[i])):
			p.fail(refusals[i])
		case m.Hidden:
			p.log.Warn(refusals[i].Error())
		default:
			if _, err := p.seeIndexes(m, indexes[i]); err != nil {
				return err
			}
		}
	}
	for _, m := range p.known.Models {
		if reads := m.Usage - m.Record.Usage; reads > 0 {
			p.marks[ledger.UsageMoved] = p.now()
			changes = append(changes, ledger.AddPayback(m.ID, p.now(), workload.Payback{Reads: reads}))
		}
		m.Record.Usage = m.Usage
	}
	if !p.marks[ledger.UsageMoved].Before(p.known.Started) {
		p.marks[ledger.UsageCounted] = p.marks[ledger.UsageSeen]
	}
	p.marks[ledger.UsageSeen] = p.known.Started
	if p.marks[ledger.UsageMoved].IsZero() {
		p.marks[ledger.UsageMoved] = p.known.Started.Add(-1) // counters are watched from here on
	}
	for _, mark := range []string{ledger.UsageMoved, ledger.UsageSeen, ledger.UsageCounted} {
		changes = append(changes, ledger.Marks.Put(mark, p.marks[mark]))
	}
	if needed, _ := p.known.NeedsSnapshots(); needed && !p.sawSnapshots { // the guard did not know these indexes
		p.fail(p.listSnapshots(ctx))
		p.nextCheck = time.Time{}
	}
	return p.book.Save(append(changes, p.rememberAll()...)...)
}
