package step

import (
	"context"
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/protect"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Survey reads every model that may be touched. The guard has just read the segments of the agent's own.
type Survey struct{ Base }

// Run is the step.
func (s Survey) Run(ctx context.Context) error {
	s.progress("looking at %d models", len(s.Store.Facts().Models))
	hidden, err := s.Kylin.Survey(ctx)
	if err != nil {
		return err
	}
	for _, m := range s.Store.Facts().Models {
		s.Store.ClearHold(m.ID)
		if hidden[m.ID] == nil {
			continue
		}
		if err := fmt.Errorf("%s cannot be read, and is left alone: %w", m.Name, hidden[m.ID]); m.Own() || !fault.Refused(err) {
			s.Report.Fail(err)
		} else {
			s.Log.Warn(err.Error())
		}
	}
	var changes []ledger.Change
	for id, reads := range s.Store.SeeUsage() {
		changes = append(changes, ledger.AddPayback(id, s.Store.Now(), workload.Payback{Reads: reads}))
	}
	for _, m := range s.Store.Facts().Models {
		if m.Record.Watch.Spent > 0 {
			changes = append(changes, ledger.AddPayback(m.ID, s.Store.Now(), workload.Payback{RefreshTime: s.Store.TakeLookTime(m.ID)}))
		}
	}
	if needed, _ := protect.From(s.Store.Facts()).NeedsSnapshots(); needed {
		s.Report.Fail(s.Kylin.SnapshotsOnce(ctx))
	}
	return s.Store.Save(changes...)
}
