package simulation

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// historyLag is how long Kylin takes to show a query.
const historyLag = 4 * time.Second

func (w *world) checkDrop(m kylintest.Model, c kylintest.Change) {
	// The change shows the index after it has left the model, and a locked one still as locked.
	x := m.Indexes[slices.IndexFunc(m.Indexes, func(x kylintest.Index) bool { return x.ID == c.Index.ID })]
	settled := w.knowable(w.lives[m.ID].touched)
	var why string
	switch {
	case w.pinned(m, x):
		why = "it is pinned"
	case x.Status == "BUILDING" && settled:
		why = "it is building"
	case x.Status == "LOCKED" && !c.Covered && settled:
		why = "its replacement is not built"
	case x.Status == "LOCKED":
	case x.Origin == kylintest.Base:
		why = "it is a base index"
	case x.Origin != kylintest.Recommended && (w.rules.level < 3 || !c.Covered && settled):
		why = "a person made it"
	case w.rules.level == 0:
		why = "the level is 0"
	case !c.Covered && settled && !w.unwanted(m, x):
		why = "nothing covers it, and it has not gone unread"
	}
	if why != "" {
		w.violate(nothingDropped, "index %d of %s is dropped, though %s", x.ID, m.Name, why)
	}
	w.checkSaved(m, x)
	w.spendDrop()
}

// unwanted reports whether people's real queries let an index go with nothing in its place.
func (w *world) unwanted(m kylintest.Model, x kylintest.Index) bool {
	past := w.lives[m.ID].indexes[x.ID]
	readsWithin := func(d time.Duration) (n int) {
		for _, at := range past.reads {
			if time.Since(at) < d && w.knowable(at.Add(historyLag)) {
				n++
			}
		}
		return n
	}
	unread := time.Since(latest(past.since, w.forgotAt)) >= w.rules.unusedAfter-blind && readsWithin(w.rules.unusedAfter-blind) == 0
	// Kylin counts by whole days.
	rare := time.Since(past.since) >= frequencyDays*day-blind && readsWithin((frequencyDays-1)*day) < w.rules.lowFrequency
	return w.rules.level >= 2 && (unread || rare)
}

func (w *world) checkRetired(m kylintest.Model) {
	l := w.lives[m.ID]
	backups, _ := filepath.Glob(filepath.Join(w.stateDir(), "backups", "*-"+m.Name+"-*"))
	if !l.backedUp || len(backups) == 0 {
		w.violate(nothingDropped, "%s is retired with no backup", m.Name)
	}
	if w.switchedOffByPerson(m.ID) {
		w.violate(peopleWin, "%s is retired, though a person switched it off", m.Name)
	}
	costly := w.costsMore(m)
	if costly && slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool { return !w.unwanted(m, x) }) {
		w.tooCostly = append(w.tooCostly, m.Fact)
	}
	for _, x := range m.Indexes {
		switch past := l.indexes[x.ID]; {
		case w.pinned(m, x), !past.agents && w.knowable(past.since):
			w.violate(nothingDropped, "%s is retired with index %d, which is pinned or a person's", m.Name, x.ID)
		case !costly && !w.unwanted(m, x):
			w.violate(nothingDropped, "%s is retired, though it pays for itself and index %d has not gone unread", m.Name, x.ID)
		}
		w.checkSaved(m, x)
	}
	w.spendDrop()
}

// costsMore compares a model's refreshes over unused_after with the pushdown time that it saved. Runs are when
// the agent learns of both, so the period's start is blurred by one run, in the agent's favour.
func (w *world) costsMore(m kylintest.Model) bool {
	var cost, saved time.Duration
	for _, at := range w.looks[m.Fact] {
		if time.Since(at) < w.rules.unusedAfter+w.rules.period {
			cost += slowCall
		}
	}
	for _, j := range w.jobs {
		if j.ModelID == m.ID && j.Kind == "INDEX_REFRESH" && time.Since(j.Ended) < w.rules.unusedAfter+w.rules.period {
			cost += j.Worked
		}
	}
	for _, x := range w.lives[m.ID].indexes {
		for _, at := range x.reads {
			if time.Since(at) < w.rules.unusedAfter-w.rules.period && w.knowable(at.Add(historyLag)) {
				saved += pushdownTime("", []kylintest.Table{{Name: m.Fact}})
			}
		}
	}
	return time.Since(latest(w.lives[m.ID].born, w.forgotAt)) >= w.rules.unusedAfter-blind && cost > saved
}

func (w *world) spendDrop() {
	if s := w.session; s != nil && s.started.Before(w.exchange.sent) {
		if s.drops++; s.drops > w.rules.maxDrops {
			w.violate(costIsBounded, "%d drops in one run", s.drops)
		}
	}
}

// inLedger is for the two promises that are about the ledger itself. They are checked at the moment of the write.
func (w *world) inLedger(check func(ledger.Project) error) {
	if w.corrupt || w.exchange.final {
		return
	}
	l, err := ledger.Read(w.stateDir())
	if err == nil {
		defer l.Close()
		err = check(l.Project(projectName))
	}
	w.must(err)
}

func (w *world) checkSaved(m kylintest.Model, x kylintest.Index) {
	w.inLedger(func(book ledger.Project) error {
		saved, err := ledger.Dropped.All(book)
		if !slices.Equal(saved[ledger.DroppedKey(m.ID, x.ID)].Dimensions, x.Dimensions) {
			w.violate(nothingDropped, "index %d of %s goes before its definition is saved", x.ID, m.Name)
		}
		return err
	})
}

func (w *world) checkIntent(r kylintest.Request) {
	if !r.Write {
		return
	}
	w.inLedger(func(book ledger.Project) error {
		pending, err := book.Pending()
		if len(pending) == 0 {
			w.violate(nothingTwice, "%s is sent with no intent on record", r.Route)
		}
		return err
	})
}
