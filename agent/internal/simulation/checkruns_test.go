package simulation

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// checkDuties looks for what the agent should have put right by now. If an undisturbed session has just
// ended, it began at lookedAt, and nothing from before that may be left.
func (w *world) checkDuties(lookedAt time.Time) {
	overdue := func(since, touched time.Time) bool {
		return latest(since, touched.Add(blind)).Before(lookedAt) || w.hadTime(latest(since, touched.Add(checkEvery)), time.Now())
	}
	for _, j := range w.ownLoads() {
		if overdue(j.Created.Add(w.rules.staleAfter+blind), time.Time{}) {
			w.violate(answersStayRight, "a job from %s is left to bring its old data into %s", stamp(j.Created), j.Model)
		}
	}
	for _, m := range w.models {
		l := w.lives[m.ID]
		s, loaded := newestData(m)
		if !l.own || !m.Online || !loaded {
			continue
		}
		if confirmed := w.confirmed(m, s); overdue(confirmed.Add(w.rules.staleAfter+blind), l.touched) {
			w.violate(answersStayRight, "%s answers with data that was last confirmed at %s", m.Name, stamp(confirmed))
		}
	}
}

// checkSession compares what the agent says it did with what happened. silenced means that Kylin never answered.
func (w *world) checkSession(s *session, run summary.Run, silenced bool) {
	text, err := json.Marshal(run)
	w.must(err)
	w.checkPrivate("the summary", text, literal)
	if (silenced || s.metBlock || w.corrupt) && !run.Failed() && !s.stopped && s.name != "check" {
		w.violate(silenceIsFailure, "%s reports success, though it could not read Kylin or its ledger", s.name)
	}
	// The check that comes first is never cut short, and each of its calls may wait for its timeout.
	if took := time.Since(s.started); took > w.rules.deadline+reaction && (!s.disturbed || took > w.rules.deadline+15*time.Minute) {
		w.violate(costIsBounded, "%s takes %s", s.name, took)
	}
	if !s.acts() {
		return
	}
	for _, p := range run.Projects {
		w.checkClaims(s, p)
		if p.Harvested {
			w.checkHarvest(s, p)
		}
	}
	if s.disturbed {
		return
	}
	w.checkDuties(s.started)
	for _, m := range w.models {
		l := w.lives[m.ID]
		if l.touched.After(s.started) {
			continue
		}
		l.known, l.retiring, l.switching = !w.corrupt, false, l.switching && !m.Online
		if s.name == "stand-down" && l.own {
			w.checkStoodDown(m)
		}
		if s.name == "run" && !run.Failed() && !w.rules.windowed {
			w.checkRefreshed(s, m)
		}
	}
}

func (w *world) checkClaims(s *session, p summary.Project) {
	for _, a := range p.Actions {
		if l := w.jobLives[a.Job]; a.State == state.Finished && (l == nil || l.status != "FINISHED") {
			w.violate(silenceIsFailure, "the job on %s is reported as finished, and did not finish", a.Model)
		}
	}
	for _, g := range p.Groups {
		w.note("    shape %s: %s %s", g.Costliest, g.Reason, g.Model)
		for _, r := range w.asked {
			if g.Reason == reason.Accelerated && !s.tookAway && !s.disturbed && g.Costliest == shapeOf(r.sql) && w.project.Route(r.sql).Engine != "NATIVE" {
				w.violate(silenceIsFailure, "reported as accelerated, and pushed down: %s", r.sql)
			}
		}
	}
}

// checkHarvest wants each pushdown counted once. Those that ended during the run may be left to the next.
func (w *world) checkHarvest(s *session, p summary.Project) {
	if w.countedFrom.IsZero() {
		w.countedFrom = s.started.Add(-w.rules.lookback())
		w.countedEarly = max(-w.clock.skew.get(), 0) // a new ledger cannot tell which clock is wrong, and goes by the earlier
	}
	w.counted += p.PushdownQueries
	var least, most int64
	for _, q := range w.pushdowns {
		if q.start.After(w.countedFrom.Add(-blind - w.countedEarly)) {
			most++
		}
		if q.start.After(w.countedFrom.Add(15*time.Minute)) && q.end.Add(historyLag).Before(s.started) {
			least++
		}
	}
	switch {
	case w.counted > most:
		w.violate(nothingTwice, "%d pushdowns are counted, of %d", w.counted, most)
	case w.counted < least:
		w.violate(silenceIsFailure, "%d pushdowns are counted, of %d", w.counted, least)
	}
	if !w.knownLive.IsZero() || !w.askedLive.After(w.countedFrom.Add(15*time.Minute)) || w.askedLive.Add(checkEvery).After(s.started) {
		return
	}
	w.knownLive = time.Now()
	for _, m := range w.models {
		if l := w.lives[m.ID]; l.own && l.born.After(s.started) && w.frozenLive(m) {
			w.violate(answersStayRight, "%s freezes a table that is asked about the current day", m.Name)
		}
	}
}

func (w *world) checkStoodDown(m kylintest.Model) {
	if m.Online || slices.ContainsFunc(w.ownLoads(), func(j kylintest.Job) bool { return j.ModelID == m.ID }) {
		w.violate(answersStayRight, "after stand-down, %s is online, or has a job that would bring it back", m.Name)
	}
}

// checkRefreshed wants a run in which nothing went wrong to have done the refreshes that were due.
func (w *world) checkRefreshed(s *session, m kylintest.Model) {
	l, r := w.lives[m.ID], w.rules
	data, loaded := newestData(m)
	// Data with no fingerprint waits for its refresh, and a person's job can be in the way of that.
	blocked := w.hasJob(m.ID) && latest(w.forgotAt, l.meddled).After(data.Created.Add(-blind))
	if l.own && loaded && m.Online && !blocked && w.outdated(m, data, s.started) {
		w.violate(answersStayRight, "after a run, %s answers with data from before a load", m.Name)
	}
	kept := l.own || r.refresh.match(m.Name) && !r.exclude.match(m.Name) && m.PartitionColumn == ""
	locked := slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool { return x.Status == "LOCKED" })
	keysInDoubt := len(m.Joins) > 0 && (!w.repeatedSince.IsZero() || w.keysChanged.After(s.started))
	if !kept || !loaded || !m.Online || locked || keysInDoubt || w.hasJob(m.ID) || time.Since(l.failedAt) < 2*week+day {
		return
	}
	if l.own && w.changedAt(m.Fact, data.ReadAt).IsZero() {
		return
	}
	age := s.started.Sub(latest(data.Created, data.ReadAt))
	loadedMeanwhile := w.growth(m.Fact, s.started) > 0
	mayWait := r.minChange > 0 && (loadedMeanwhile || w.growth(m.Fact, data.ReadAt) < r.minChange+0.001) && age+r.period < r.staleAfter
	if age > r.refreshAfter+blind && !mayWait && (!l.own || !w.changedAt(m.Fact, data.ReadAt).After(s.started)) {
		w.violate(answersStayRight, "%s is not refreshed, though its data is from %s", m.Name, stamp(data.Created))
	}
}
