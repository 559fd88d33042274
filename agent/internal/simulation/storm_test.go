package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// patience is longer than the agent's longest wait before it tries again, which is two weeks.
const patience = 4 * week

// stormThenCalm is a history: some runs with trouble, and then as many without as it takes to recover.
func (w *world) stormThenCalm() {
	w.drawScene()
	w.after(time.Hour, w.everyNight)
	storm := time.Duration(4+w.dice.IntN(4)) * w.rules.period
	for range w.dice.IntN(16) {
		w.after(w.between(0, storm), w.mishap)
	}
	w.runUntil(storm)
	w.calmDown()
	calm := time.Now()
	for w.violation == "" {
		if w.hindrances == 0 && !w.corrupt {
			w.asPerson(w.handBack)
			w.retryDeleted()
			w.retryDiscarded()
		}
		w.nextRun()
		slow := w.stillSlow()
		if len(slow) == 0 && w.hindrances == 0 && !w.corrupt {
			break
		}
		if time.Since(calm) > patience+w.rules.staleAfter {
			w.violate(recovers, "still pushed down %s after the last fault: %s", time.Since(calm).Round(day), strings.Join(slow, "; "))
		}
	}
	w.tally["days"] = int(time.Since(w.born) / day)
}

// runUntil goes on until the history has reached that age.
func (w *world) runUntil(age time.Duration) {
	for time.Since(w.born) < age && w.violation == "" {
		w.nextRun()
	}
}

func (w *world) calmDown() {
	w.note("the faults stop")
	w.stormy, w.odds, w.notLoading = false, odds{}, false
	w.asPerson(func() {
		w.project.StallUsage(false)
		w.useVacantIndexes(false)
		w.repeatKeys(false)
	})
}

// handBack has people undo what the agent must not undo itself.
func (w *world) handBack() {
	for _, j := range w.jobs {
		if l := w.jobLives[j.ID]; j.Status == "STOPPED" || j.Status == "ERROR" && !l.agents {
			w.tried("", w.project.Steer("alice", j.ID, "DISCARD"))
		}
	}
	for _, m := range w.models {
		l := w.lives[m.ID]
		// With no record of having taken a model offline, the agent has to assume that a person did.
		if l.personOff || l.switchedOff.Before(w.forgotAt) {
			w.switchOn(m.ID)
		}
		// Likewise an unbuilt index is a person's, unless the agent knows that it added it. And Kylin proposes
		// nothing for a query that a person's partly built index could answer.
		if slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool {
			past := l.indexes[x.ID]
			forgotten, partlyBuilt := past.agents && past.since.Before(w.forgotAt), !past.agents && len(x.BuiltIn) > 0
			return len(x.BuiltIn) < len(m.Segments) && x.Status != "LOCKED" && !l.own && (forgotten || partlyBuilt)
		}) {
			w.tried(w.project.BuildMissing("alice", m.Name))
		}
	}
}

func (w *world) retryDeleted() {
	for _, r := range w.asked {
		if slices.Contains(w.everDeleted, r.table) && w.project.Route(r.sql).Model == "" {
			w.retryReport(r)
		}
	}
}

func (w *world) retryDiscarded() {
	for _, m := range w.models {
		if w.lives[m.ID].discarded.ID != "" {
			_, err := w.agent.RetryModel(context.Background(), "", m.Name)
			w.event("agent: retry", m.Name, " ", err)
			w.retriedAt = time.Now()
		}
	}
}

// stillSlow lists the reports that the agent may accelerate, and has not.
func (w *world) stillSlow() (slow []string) {
	for _, r := range w.asked {
		if w.curable(r) && w.project.Route(r.sql).Model == "" {
			slow = append(slow, r.sql)
		}
	}
	for _, m := range w.models {
		if len(unbuiltHeirs(m)) > 0 && !closed(m) {
			slow = append(slow, "what the replaced base index of "+m.Name+" answered")
		}
	}
	return slow
}

func (w *world) curable(r report) bool {
	if r.incurable || r.table == clicks && w.goesLive || slices.Contains(w.tooCostly, r.table) {
		return false
	}
	for _, m := range w.models {
		if m.Fact == r.table && !w.lives[m.ID].own {
			return !w.rules.exclude.match(m.Name) && w.trusted(m) && !closed(m)
		}
	}
	return w.ownModels() < w.rules.maxModels
}
