package step

import (
	"context"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// hitsOverlap takes in most of the queries that reach history late. The next run reads the rest.
const hitsOverlap = 10 * time.Minute

// Hits reads the latest hits on the agent's indexes between runs. It counts nothing: it only finds
// the queries that those indexes may answer wrongly.
type Hits struct{ Base }

// Run is the step.
func (s Hits) Run(ctx context.Context) error {
	f := s.Store.Facts()
	names := modelFilter(f.Models, nil)
	if len(names) == 0 {
		return nil
	}
	from := workload.Later(workload.Later(f.Times[state.HitsRead], f.Times[state.LastRun]), f.Now.Add(-plan.Day))
	from = state.Earliest(from, f.Now).Add(-hitsOverlap)
	tally := workload.NewTally(workload.Rules{Database: f.Kylin.DefaultDatabase, Zone: f.Kylin.Zone(), Ours: ours(f)}, workload.Cursor{From: from}, f.Now)
	if err := s.Kylin.Tally(ctx, tally, from, names, func(int64) {}); err != nil {
		return err
	}
	h := tally.Harvest()
	s.Store.SeeUse(h.Tables)
	s.Store.Times.Put(state.HitsRead, f.Now)
	return s.Store.Save(ledger.NoteHits(h))
}
