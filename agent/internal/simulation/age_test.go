package simulation

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

type load struct {
	at   time.Time
	rows int64
}

func (w *world) load(table string, rows int64) {
	w.project.Load(table, rows)
	w.loads[table] = append(w.loads[table], load{time.Now(), w.project.Table(table).Rows})
}

// growth is the share by which a table's rows have moved since then.
func (w *world) growth(table string, since time.Time) float64 {
	loads := w.loads[table]
	then := len(loads) - 1
	for loads[then].at.After(since) {
		then--
	}
	return float64(loads[len(loads)-1].rows)/float64(loads[then].rows) - 1
}

// changedAt is the first load of a table after some time, or zero.
func (w *world) changedAt(table string, since time.Time) time.Time {
	if i := slices.IndexFunc(w.loads[table], func(l load) bool { return l.at.After(since) }); i >= 0 {
		return w.loads[table][i].at
	}
	return time.Time{}
}

func (w *world) seeLook(l kylintest.Look) kylintest.LookFault {
	for _, table := range l.Tables {
		w.looks[table] = append(w.looks[table], time.Now())
	}
	return kylintest.LookSucceeds
}

// confirmed is when a segment was read, or when a later look last found its source unchanged. Its age runs from then.
func (w *world) confirmed(m kylintest.Model, s kylintest.Segment) time.Time {
	changed := w.changedAt(m.Fact, s.ReadAt)
	for _, at := range slices.Backward(w.looks[m.Fact]) {
		if changed.IsZero() || at.Before(changed) {
			return latest(s.ReadAt, at)
		}
	}
	return s.ReadAt
}

// outdated reports whether a load before some time has changed a segment's source by more than the settings let pass.
func (w *world) outdated(m kylintest.Model, s kylintest.Segment, before time.Time) bool {
	changed := w.changedAt(m.Fact, s.ReadAt)
	if w.rules.minChange > 0 && (w.growth(m.Fact, s.ReadAt) < w.rules.minChange+0.001 || !w.changedAt(m.Fact, before).IsZero()) {
		return false
	}
	return !changed.IsZero() && changed.Before(before)
}

// checkRefreshIsNeeded lets an unchanged source be read again only if something kept the agent from confirming its data.
func (w *world) checkRefreshIsNeeded(m kylintest.Model, s kylintest.Segment) {
	since := s.Created.Add(-reaction)
	doubted := latest(w.forgotAt, w.hinderedAt, w.lives[m.ID].meddled, w.keysChanged).After(since)
	if w.changedAt(m.Fact, since).IsZero() && !doubted && time.Since(w.confirmed(m, s)) < w.rules.refreshAfter-blind {
		w.violate(nothingTwice, "%s is refreshed, though its source has not changed", m.Name)
	}
}
