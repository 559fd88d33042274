// Package plan holds what all planning shares. Its sub-packages decide what the agent does: protect keeps answers right,
// design adds indexes, load builds them, and prune drops them.
//
// Planning is pure: facts go in, and actions come out, with a named reason for each and for all that is left alone.
// Where a decision needs a query to be run, the plan lists it as a [Probe], and is made again once the result is a fact.
package plan

import (
	"cmp"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Lengths of time.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// Planner makes one plan.
type Planner struct {
	state.Facts
	Probes []Probe // those that the plan depends on, and that have no result yet
}

// First orders true before false.
func First(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Duplicate finds a model that was never built, and that a request which Kylin served very late made again.
func (p *Planner) Duplicate(m *state.Model) state.Cause {
	if !m.Own() || m.Record.HasData() {
		return state.Cause{}
	}
	for _, other := range p.Models {
		earlier := other.Record.HasData() || cmp.Or(cmp.Compare(other.Created, m.Created), cmp.Compare(other.Name, m.Name)) < 0
		if other.Own() && earlier && other.Record.Graph.Contains(m.Record.Graph) && m.Record.Graph.Contains(other.Record.Graph) {
			return state.Because(reason.Duplicate, "of "+other.Name)
		}
	}
	return state.Cause{}
}

// Work is the next step on a model: an Action, a Hold that keeps a due one back, or neither.
type Work struct {
	Action state.Action
	Hold   state.Cause
	Probes []Probe
}

// Due reports whether there is a job to submit.
func (w Work) Due() bool { return w.Action.Kind.IsJob() }
