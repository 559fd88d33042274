package prune

import (
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// costsMore gives the model the benefit of the doubt: history is lossy, so each read that
// only Kylin's counter shows is valued like a mean pushdown.
func (p Planner) costsMore(m *state.Model, a state.Worth) state.Cause {
	period := p.Settings.Optimize.UnusedAfter
	unvalued := max(a.OtherHits, a.Reads-a.Hits)
	saved := a.Saved + time.Duration(unvalued)*a.Before
	if a.Hits+unvalued == 0 && p.Settings.Optimize.Level >= 2 {
		return state.Cause{} // it goes as unread, and so comes back as soon as it is asked for
	}
	if a.Hits+unvalued == 0 && slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return p.Now.Sub(m.Record.Indexes[x.ID].Idle) < period }) {
		return state.Cause{} // it was unbuilt or offline, and so could not save anything
	}
	returned := slices.ContainsFunc(m.Indexes, func(x state.Index) bool { return m.Record.Indexes[x.ID].Returned })
	if returned {
		// It was wanted back, so its queries may come only once a year. One quiet period proves nothing.
		period = max(period, returnedGrace)
	}
	if p.Now.Sub(m.Record.FirstSeen) < period || a.RefreshTime <= saved || (unvalued > 0 && a.Before == 0) {
		return state.Cause{}
	}
	return state.Because(reason.CostsMore, fmt.Sprintf("in %s its refreshes took %s and it saved %s",
		human.Duration(p.Settings.Optimize.UnusedAfter), human.Duration(a.RefreshTime), human.Duration(saved)))
}
