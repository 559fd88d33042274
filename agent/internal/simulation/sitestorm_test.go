package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	sampleEvery = 20 * time.Second
	maxSegments = 72
	// sitePatience is longer than the week for which a table counts as live, and than the pauses after a few failed builds.
	sitePatience = 3 * week
)

// agenda is when something is going to happen, so that the daemon is awake by then.
type agenda struct {
	coming     []time.Time
	awakeUntil time.Time
}

// after does something later, with a check before and after it.
func (s *site) after(d time.Duration, act func()) {
	s.coming = append(s.coming, time.Now().Add(d))
	s.later(d, func() {
		s.check()
		act()
		s.stayAwake()
		s.check()
	})
}

func (s *site) stayAwake() { s.awakeUntil = time.Now().Add(settle + watchEvery + grace) }

// stormThenCalm has loads and faults come in bursts, around the runs and between them. Then the site must come to rest.
func (s *site) stormThenCalm() {
	s.install()
	s.stormy = true
	s.boot()
	days := oneOf(s, 3, 4, 5, 7, 12)
	for n := range days {
		if s.chance(2.5 / float64(days)) {
			s.burst(time.Until(nextTick(0)) - 2*time.Minute)
		}
		if n > 0 && s.chance(2.5/float64(days)) {
			s.burst(s.between(0, day-time.Hour))
		}
		s.liveADay(s.chance(0.7))
	}
	s.note("the faults stop")
	s.stormy = false
	s.comeToRest()
	s.tally["days"] = int(time.Since(s.born) / day)
}

func (s *site) burst(in time.Duration) {
	for range 2 + s.roll(10) {
		s.after(in+s.between(0, 10*time.Minute), func() {
			switch f, roll := oneOf(s, s.facts...), s.roll(100); {
			case roll < 55:
				s.changeSource(f)
			case roll < 67:
				s.changeHabits(f)
			case roll < 72:
				s.meddle(f)
			case roll < 79:
				s.intervene()
			default:
				s.mishap()
			}
		})
	}
}

// liveADay goes on until an hour after the next run. People run their reports just before that run.
func (s *site) liveADay(loads bool) {
	tick := nextTick(0)
	s.after(time.Until(tick)-3*time.Minute, func() {
		for _, f := range s.facts {
			for _, q := range slices.Repeat(f.reports, 2) {
				s.ask(f, q)
			}
		}
	})
	for _, f := range s.facts {
		if loads || f.live && s.stormy {
			s.after(time.Until(tick)-s.between(0, watchEvery), func() { s.nightlyLoad(f) })
		}
	}
	if s.manual || s.undone || len(s.blogModels()) > 0 {
		s.after(time.Until(tick)+30*time.Minute, s.morningRound)
	}
	for end := tick.Add(time.Hour); time.Now().Before(end) && s.violation == ""; {
		if until := s.nextToHappen(end).Add(-s.between(0, watchEvery)); s.atRest() && time.Until(until) > time.Minute {
			s.nap(until)
		}
		s.sleep(sampleEvery + s.between(0, time.Millisecond))
		s.check()
		s.checkAnswers()
	}
}

func (s *site) atRest() bool {
	quietSince := latest(s.hinderedAt, s.wokeAt.Add(-grace/2), s.meddled).Add(watchEvery + grace + sampleEvery)
	if s.blindTable == "" {
		quietSince = latest(quietSince, s.lookFailed.Add(watchEvery+grace))
	}
	for _, hit := range s.wrongHits {
		quietSince = latest(quietSince, latest(hit, s.awakeUntil).Add(comparing))
	}
	return time.Now().After(latest(s.awakeUntil, quietSince)) && !slices.ContainsFunc(s.projects, func(p *kylintest.Project) bool {
		return slices.ContainsFunc(p.Jobs(), active)
	})
}

func (s *site) nextToHappen(limit time.Time) time.Time {
	s.coming = slices.DeleteFunc(s.coming, func(at time.Time) bool { return time.Since(at) > time.Second })
	times := append([]time.Time{limit, nextTick(s.clock.skew.get())}, s.coming...)
	for _, p := range s.projects {
		for _, d := range p.Differences() {
			if !strings.HasPrefix(d.Model, blogPrefix) {
				times = append(times, s.cause(d).expiry().Add(-watchEvery))
			}
		}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// comeToRest waits for a day on which all that can be fast is, and no job reads the source.
func (s *site) comeToRest() {
	for calm := time.Now(); s.violation == ""; {
		began := time.Now()
		s.clearFailedJobs()
		s.liveADay(false)
		unrest := s.unrest(began)
		if unrest == "" && len(s.coming) == 0 && s.loadedAt.Before(began) {
			return
		}
		if s.note("not at rest: %s", unrest); time.Since(calm) > sitePatience {
			s.violate(recovers, "%s after the last fault, %s", time.Since(calm).Round(day), unrest)
		}
	}
}

// clearFailedJobs has people discard their own, which the agent must leave alone.
func (s *site) clearFailedJobs() {
	for _, p := range s.projects {
		for _, j := range p.Jobs() {
			if j.Status == "ERROR" && !agents(j) {
				s.byPerson("discards a job", j.Model, p.Steer("alice", j.ID, "DISCARD"))
			}
		}
	}
}

func (s *site) unrest(since time.Time) string {
	for _, f := range s.facts {
		for _, q := range f.reports {
			if f.curable(q) && f.project.Route(s.sql(f, q)).Model == "" {
				return "this is pushed down: " + s.sql(f, q)
			}
		}
		for _, m := range f.project.Models() {
			if m.Fact == f.name && !f.misanswered && strings.HasPrefix(m.Name, blogPrefix) {
				return m.Name + " is not adopted"
			}
			if len(m.Segments) > maxSegments {
				return m.Name + " has too many segments"
			}
		}
		for _, j := range f.project.Jobs() {
			if j.Tables[0].Name == f.name && j.Created.After(since) && j.ReadsSource && j.SourceDays > 0 && f.storage != kylintest.JDBC {
				return j.Model + " reads a source that has not changed"
			}
		}
	}
	return ""
}

// curable leaves out all reports on a table with a faulty one, since they may need the same index.
// The month that is being loaded counts as live.
func (f *fact) curable(q query) bool {
	return !f.misanswered && (!f.live && !f.large && !f.layout.monthly() || q == closedDays || q == byTier || q == laterQueries[0])
}
