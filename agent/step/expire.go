package step

import (
	"context"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Expire forgets what is older than Keep.
type Expire struct {
	Store *store.Project
	Keep  time.Duration
}

// Run is the step.
func (s Expire) Run(context.Context) error {
	f := s.Store.Facts()
	for table, live := range f.Live {
		if f.Now.Sub(workload.Later(live.Direct, live.Joined)) > s.Keep {
			s.Store.Live.Delete(table)
		}
	}
	for sql, result := range f.Results {
		if f.Now.Sub(result.At) > plan.ResultLife {
			s.Store.Results.Delete(sql)
		}
	}
	return s.Store.Save(ledger.Expire(f.Now.Add(-s.Keep)), ledger.ExpirePayback(f.Now.Add(-max(s.Keep, f.Settings.Optimize.UnusedAfter))))
}
