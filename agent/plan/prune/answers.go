package prune

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// An index is slower if, over enough hits, its queries take this much longer than their pushdowns did.
const (
	enoughHits   = 5
	slowerFactor = 1.5
	slowerBy     = time.Second
)

// Pinned reports whether the settings keep an index for good.
func (p Planner) Pinned(m *state.Model, id int64) bool {
	pin := p.Settings.Optimize.Pin
	return len(pin) > 0 && pin.Match(fmt.Sprintf("%s:%d", m.Name, id))
}

// Stop plans to drop one of the agent's indexes that does harm. Unlike pruning, that waits for no job and has no budget.
func (p Planner) Stop(hit kylinapi.Hit, cause state.Cause) state.Action {
	m := p.Model(hit.ModelID)
	if !p.Ours(hit.ModelID, hit.Index) || m.Index(hit.Index) == nil || p.Pinned(m, hit.Index) || p.Excluded(m) {
		return state.Action{}
	}
	a := dropAction(m, []state.Definition{p.define(m, *m.Index(hit.Index), cause.Reason)})
	a.Detail = fmt.Sprintf("index %d: %s", hit.Index, cmp.Or(cause.Detail, cause.Reason.Meaning()))
	return a
}

// Slower says whether an index is clearly slower than pushdown was, for the shapes that it answers.
func Slower(shapes []workload.Shape) state.Cause {
	var hits int64
	var before, after time.Duration
	for _, s := range shapes {
		if s.Runs > 0 {
			hits, before, after = hits+s.Hits, before+time.Duration(s.Hits)*s.Before(), after+s.HitTime
		}
	}
	if hits < enoughHits || float64(after) < slowerFactor*float64(before) || after-before < time.Duration(hits)*slowerBy {
		return state.Cause{}
	}
	n := time.Duration(hits)
	return state.Because(reason.Slower, fmt.Sprintf("its queries took %s each, and %s as pushdowns", human.Duration(after/n), human.Duration(before/n)))
}
