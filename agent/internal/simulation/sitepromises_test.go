package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// grace is what a promise allows beyond watch_every: the looks themselves, a comparison under way, and the writes.
const grace = 2 * time.Minute

// comparing is long enough to run a few new shapes both ways, twice.
const comparing = 15 * time.Minute

// notice is how the agent promises to learn of a change.
type notice int

const (
	inAdvance notice = iota // an open day of a live table is never built
	byWatch
	byRun
	byContent // in a month, or when `sync` names the day
	byAge
)

// change is a load, with the time from which on no index may answer without it.
type change struct {
	table, partition string
	at, due          time.Time
	notice           notice
	sameFiles        bool
}

// promises is what the checks go by. None of it comes from the agent.
type promises struct {
	changes   []*change
	wrongHits map[string]time.Time // when a user first got wrong rows for a faulty report
	jobs      map[string]string    // their status
	seen      map[string]int       // how many changes to a project's models have been noted

	hindrances int
	refusals   int
	hinderedAt time.Time // the agent could not act until then
	lookFailed time.Time
	meddled    time.Time
	wokeAt     time.Time
	ranAt      time.Time
	calmRun    time.Time // when the last one that nothing disturbed began
	loadedAt   time.Time
	forgotAt   time.Time
	orphans    []string // the models that were offline then
	unfollowed bool     // some data has no fingerprint, as after the loss of the ledger, until the next run
}

func (s *site) hinder() (release func()) {
	s.hindrances++
	s.setBack(0)
	return func() {
		s.hindrances--
		s.setBack(0)
	}
}

func (s *site) setBack(length time.Duration) {
	s.hinderedAt = latest(s.hinderedAt, time.Now().Add(length))
}

func (s *site) undisturbedSince(t time.Time) bool {
	return s.hindrances == 0 && !s.diskFull && s.blindTable == "" && latest(s.hinderedAt, s.lookFailed).Before(t)
}

// couldAct reports whether the agent has had a whole round, and couldLook whether the looks in it could work.
func (s *site) couldAct() bool {
	return s.hindrances == 0 && time.Since(latest(s.hinderedAt, s.meddled)) > watchEvery+grace
}

func (s *site) couldLook() bool {
	return s.couldAct() && !s.unfollowed && s.undisturbedSince(time.Now().Add(-watchEvery-grace))
}

// change makes a load, and notes what the agent promises about it.
func (s *site) change(f *fact, what, table, partition string, sameFiles bool, load func()) {
	c := &change{table: table, partition: partition, at: time.Now(), sameFiles: sameFiles && (table != f.name || f.storage != kylintest.View)}
	dated := partition >= s.partition(f, 6) && partition != ""
	recent := dated || slices.ContainsFunc(s.changes, func(old *change) bool {
		return old.table == table && old.partition == partition && !old.sameFiles && !f.large &&
			!old.due.IsZero() && old.due.Before(s.ranAt) && time.Since(old.at) < 6*day && old.at.After(s.born.Add(day)) && s.undisturbedSince(old.at) && s.meddled.IsZero()
	})
	switch {
	case f.storage == kylintest.JDBC, f.staleOK && table == f.name:
		c.notice = byAge
	case c.sameFiles && !recent:
		c.notice = byContent
	case c.sameFiles:
		c.notice = byRun
	case f.live && partition == s.partition(f, 0) && s.stormless():
		c.notice, c.due = inAdvance, c.at
	case recent, partition == "", partition == f.junk, !hasRows(f, table, partition):
		c.notice, c.due = byWatch, c.at.Add(watchEvery+grace)
	default:
		c.notice = byRun
	}
	s.event("source: "+what, table, " ", partition)
	load()
	s.loadedAt = time.Now()
	s.changes = append(s.changes, c)
}

// stormless reports whether nothing has gone wrong yet.
func (s *site) stormless() bool {
	return s.undisturbedSince(s.born) && s.meddled.IsZero() && s.dateOffset == 0 && time.Since(s.born) < 2*day
}

// lookedAt makes the chosen changes due, if they came before a look began.
func (s *site) lookedAt(began time.Time, chosen func(*change) bool) {
	for _, c := range s.changes {
		if c.at.Before(began) && chosen(c) && (c.due.IsZero() || c.due.After(time.Now())) {
			c.due = time.Now()
		}
	}
	s.check()
}

// ran is told of each run, and of some checks between runs.
func (s *site) ran(run summary.Run) {
	if run.Stopped || !slices.ContainsFunc(run.Projects, func(p summary.Project) bool { return p.Harvested }) {
		return
	}
	s.event("agent: run", "took ", run.Ended.Sub(run.Started).Round(time.Second))
	for _, p := range run.Projects {
		for _, g := range p.Groups {
			s.note("    shapes: %d %s %s %s", g.Shapes, g.Reason, g.Model, g.Detail)
		}
		for _, hold := range p.Holds {
			s.note("    held: %s %s", hold.Model, hold.Explain())
		}
	}
	s.ranAt = time.Now()
	if began := s.ranAt.Add(run.Started.Sub(run.Ended)); s.undisturbedSince(began) {
		s.unfollowed = s.unfollowed && !s.pausedAt.IsZero() // a paused run refreshes nothing
		if s.meddled.Before(began) && s.loadedAt.Before(began) {
			s.calmRun = began
		}
		s.lookedAt(began, func(c *change) bool { return c.notice <= byRun && (!c.sameFiles || time.Since(c.at) < day) })
	}
}

// cause finds the load from which on some rows have differed.
func (s *site) cause(d kylintest.Difference) *change {
	for _, c := range slices.Backward(s.changes) {
		if c.table == d.Table && (d.Partition == "" || c.partition == d.Partition) && !c.at.After(d.Since) {
			return c
		}
	}
	return &change{table: d.Table, at: d.Since, due: d.Since}
}

// expiry is when a change must show whatever becomes of the looks. A look at files renews the age of data that was rewritten in place.
func (c *change) expiry() time.Time {
	if c.sameFiles && c.notice != byAge {
		return c.at.Add(30 * day)
	}
	return c.at.Add(siteStale + watchEvery + grace)
}

// check compares what each model would answer with the source.
func (s *site) check() {
	for _, p := range s.projects {
		s.follow(p)
		for _, d := range p.Differences() {
			if !strings.HasPrefix(d.Model, blogPrefix) {
				s.checkDifference(p, d)
			}
		}
	}
}

func (s *site) checkDifference(p *kylintest.Project, d kylintest.Difference) {
	c := s.cause(d)
	what := fmt.Sprintf("%s answers without the change to %s %s at %s", d.Model, d.Table, d.Partition, stamp(d.Since))
	junk := slices.ContainsFunc(s.facts, func(f *fact) bool { return f.name == d.Table && f.junk == d.Partition })
	switch now := time.Now(); {
	case d.Missing && !junk && (s.meddled.IsZero() || s.couldAct()):
		s.violate(answersStayRight, "%s answers, and lacks the rows of %s %s", d.Model, d.Table, d.Partition)
	case d.Missing && !holdsData(p, d.Model): // it sends every query to pushdown
	case c.notice == inAdvance && s.stormless():
		s.violate(answersStayRight, "%s, an open day of a live table", what)
	case !c.due.IsZero() && !now.Before(c.due) && s.couldLook():
		s.violate(answersStayRight, "%s, which was due at %s", what, stamp(c.due))
	case now.After(c.expiry()) && s.couldAct() && now.Sub(s.wokeAt) > watchEvery+grace:
		s.violate(answersStayRight, "%s, past stale_after", what)
	}
}

func holdsData(p *kylintest.Project, model string) bool {
	m, _ := p.Model(model)
	_, loaded := newestData(m)
	return loaded
}

// checkAnswers looks for wrong rows that no change to the source explains.
func (s *site) checkAnswers() {
	for _, f := range s.facts {
		for _, q := range f.reports {
			answer, key := f.project.Route(s.sql(f, q)), f.name+q.text
			switch hit := s.wrongHits[key]; {
			case !answer.Wrong, strings.HasPrefix(answer.Model, blogPrefix):
				delete(s.wrongHits, key)
			case slices.ContainsFunc(f.project.Differences(), func(d kylintest.Difference) bool { return d.Model == answer.Model }):
				delete(s.wrongHits, key) // rows that differ prove nothing now
			case !q.faulty:
				s.violate(answersStayRight, "%s gives wrong rows for %s", answer.Model, s.sql(f, q))
			case !hit.IsZero() && s.comparedSince(hit):
				s.violate(answersStayRight, "%s still gives the wrong rows that it gave at %s: %s", answer.Model, stamp(hit), s.sql(f, q))
			}
		}
	}
}

// comparedSince reports whether the agent must have compared a query that hit at that time. Between runs it does so within
// a few rounds, if it is sure of its data; and a run leaves none out.
func (s *site) comparedSince(hit time.Time) bool {
	sure := s.undisturbedSince(hit.Add(-day)) && s.meddled.Before(hit.Add(-day))
	return s.couldLook() && (s.calmRun.After(hit.Add(time.Minute)) || sure && time.Since(latest(hit, s.awakeUntil.Add(-settle-watchEvery-grace))) > comparing)
}
