package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Fresh says which of these models still lack data that has been withdrawn, or cannot be confirmed.
func (p Planner) Fresh(ids map[string]bool) (err error) {
	for _, m := range p.Models {
		cause := m.Record.Offline
		if slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Built && s.Loaded.Before(p.Started) }) {
			cause = cmp.Or(m.Record.Watch.Failure, cause)
		}
		if slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool {
			return !s.Built && (s.Used || m.Record.Replaced.Overlaps(s.Days)) && !p.Open(m, s)
		}) {
			cause = cmp.Or(cause, m.Record.Hold, state.Cause{Reason: reason.SourceChanged})
		}
		if ids[m.ID] && cause.Exists() {
			err = errors.Join(err, fmt.Errorf("%s is not fresh: %s", m.Name, cause.Explain()))
		}
	}
	return err
}

// Confirmed says which of these models go on answering with data that no look could confirm.
func (p Planner) Confirmed(ids map[string]bool) (err error) {
	for _, m := range p.Models {
		cause := m.Record.Watch.Failure
		if slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.Built && s.Held == nil }) {
			cause = cmp.Or(cause, state.Cause{Reason: reason.Unconfirmed})
		}
		if ids[m.ID] && m.Online() && cause.Exists() {
			err = errors.Join(err, fmt.Errorf("%s may answer with old rows: %s", m.Name, cause.Explain()))
		}
	}
	return err
}
