package load

import (
	"fmt"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// overBudget holds back new work. Keeping data fresh has no budget.
func (p Planner) overBudget(a state.Action) state.Cause {
	if !a.NewWork {
		return state.Cause{}
	}
	if p.Spent[state.NewWork].LastDay(p.Now) >= p.Settings.Control.DailyBuildTime {
		return state.Because(reason.OverBudget, "daily_build_time")
	}
	var own, all int64
	for _, m := range p.Models {
		all += m.Storage
		if m.Own() {
			own += m.Storage
		}
	}
	switch limit, quota := p.Settings.Control.MaxStorage, p.Kylin.StorageQuota; {
	case a.Reason != reason.Demand: // a rebuild needs no more room than there was
	case limit > 0 && own >= limit:
		return state.Because(reason.MaxStorage, "the agent's models take "+human.Size(own))
	case limit == 0 && quota > 0 && all >= quota/5*4:
		return state.Because(reason.MaxStorage, fmt.Sprintf("the project's models take %s of its quota of %s", human.Size(all), human.Size(quota)))
	}
	return state.Cause{}
}
