package step

import (
	"context"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
)

// Expire forgets what is older than Keep.
type Expire struct {
	Store *store.Project
	Keep  time.Duration
}

// Run is the step.
func (s Expire) Run(context.Context) error {
	f := s.Store.Facts()
	s.Store.ForgetUse(f.Now.Add(-s.Keep))
	s.Store.ForgetVersions()
	for sql, result := range f.Results {
		if f.Now.Sub(result.At) > plan.ResultLife {
			s.Store.Results.Delete(sql)
		}
	}
	return s.Store.Save(ledger.Expire(f.Now.Add(-s.Keep)), ledger.ExpirePayback(f.Now.Add(-max(s.Keep, f.Settings.Optimize.UnusedAfter))))
}
