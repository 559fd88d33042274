package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// checkWrite judges a write by what was sent.
func (w *world) checkWrite(r kylintest.Request) {
	s := w.session
	if s == nil || w.exchange.final {
		return
	}
	if !s.acts() && r.Status == http.StatusOK {
		w.violate(peopleWin, "%s in a %s", r.Route, s.name)
	}
	protective := r.Route == "PUT /models/{}/status" || r.Route == "PUT /jobs/status" || strings.HasSuffix(r.Route, "/indexes/deletion") ||
		strings.Contains(string(r.Body), state.MarkOffline)
	if !protective && !w.vacantSince.IsZero() && w.vacantSince.Before(s.started) {
		w.violate(answersStayRight, "%s in a project that has use-vacant-indexes", r.Route)
	}
	if r.Route == "POST /models/recommendations" && r.Status == http.StatusOK {
		if s.approvals++; s.approvals > w.rules.maxAdditions {
			w.violate(costIsBounded, "%d approvals in one run", s.approvals)
		}
	}
}

// checkChange judges what the agent has done to a model.
func (w *world) checkChange(c kylintest.Change, after []kylintest.Model) {
	m, _ := w.model(c.ModelID)
	l := w.lives[c.ModelID]
	switch indexes := c.Kind == kylintest.IndexAdded || c.Kind == kylintest.IndexDropped; {
	case !l.own && (!indexes || w.rules.exclude.match(m.Name)):
		w.violate(peopleWin, "%s, on %s, which is not the agent's to touch", c.Kind, m.Name)
	case indexes && w.switchedOffByPerson(m.ID):
		w.violate(peopleWin, "%s, on %s, which a person switched off", c.Kind, m.Name)
	case indexes && !l.own && w.knowable(l.touched):
		w.checkTrust(c, m)
	}
	switch c.Kind {
	case kylintest.ModelCreated:
		created, _ := findModel(after, c.ModelID)
		w.checkCreated(created)
	case kylintest.IndexDropped:
		w.checkDrop(m, c)
	case kylintest.ModelDeleted:
		w.checkRetired(m)
	case kylintest.SwitchedOnline:
		if s, loaded := newestData(m); loaded && w.knowable(l.touched) && w.outdated(m, s, time.Now().Add(-reaction)) {
			w.violate(answersStayRight, "%s is switched online with its old data", m.Name)
		} else if w.switchedOffByPerson(m.ID) {
			w.violate(peopleWin, "%s is switched online, though a person switched it off", m.Name)
		}
	}
}

// switchedOffByPerson excuses a switch that looks like the agent's own: one that follows the agent's
// try to take the model offline, before the agent has seen it online again.
func (w *world) switchedOffByPerson(modelID string) bool {
	l := w.lives[modelID]
	return l.personOff && !l.switching && w.knowable(l.switchedOff)
}

func (w *world) checkTrust(c kylintest.Change, m kylintest.Model) {
	switch {
	case c.Kind == kylintest.IndexAdded && closed(m):
		w.violate(peopleWin, "%s gains index %d, though it has a filter or a hole", m.Name, c.Index.ID)
	case !c.Covered && !w.trusted(m):
		w.violate(peopleWin, "%s: %d on %s, which is not trusted, and no built index covers it", c.Kind, c.Index.ID, m.Name)
	}
}

func (w *world) trusted(m kylintest.Model) bool {
	s, loaded := newestData(m)
	return slices.Contains(w.rules.trust, m.Name) || loaded && w.rules.trust.match(m.Name) && time.Since(s.ReadAt) < w.rules.staleAfter+reaction
}

// closed reports whether a model has a data filter, or a hole between its loaded segments.
func closed(m kylintest.Model) bool {
	ready := slices.DeleteFunc(slices.Clone(m.Segments), func(s kylintest.Segment) bool { return s.Status == "NEW" })
	for i := 1; i < len(ready); i++ {
		if ready[i-1].To.Before(ready[i].From) {
			return true
		}
	}
	return m.Filter != ""
}

func (w *world) checkCreated(m kylintest.Model) {
	for _, other := range w.models {
		switch {
		case graphOf(other) == graphOf(m) && w.lives[other.ID].own:
			w.violate(nothingTwice, "%s has the joins of %s", m.Name, other.Name)
		case graphOf(other) == graphOf(m), other.Fact == m.Fact && w.switchedOffByPerson(other.ID):
			w.violate(peopleWin, "%s is a twin of %s", m.Name, other.Name)
		}
	}
	if at, deleted := w.deleted[graphOf(m)]; deleted && w.knowable(at) {
		w.violate(peopleWin, "%s is made again, though a person deleted it at %s", m.Name, stamp(at))
	}
	if w.frozenLive(m) {
		w.violate(answersStayRight, "%s freezes a table that is asked about the current day", m.Name)
	}
	w.checkKeys(m)
	if m.Fact == logs {
		w.violate(costIsBounded, "%s reads a source above max_source_size", m.Name)
	}
	if w.ownModels() >= w.rules.maxModels {
		w.violate(costIsBounded, "%s is past max_models", m.Name)
	}
	if s := w.session; s != nil && s.started.Before(w.exchange.sent) {
		if s.created++; s.created > w.rules.maxNewModels {
			w.violate(costIsBounded, "%s is past max_new_models", m.Name)
		}
	}
}

// frozenLive reports whether a model's table is asked about the current day, with nothing to look at it between runs.
func (w *world) frozenLive(m kylintest.Model) bool {
	return !w.rules.daemon && m.Fact == clicks && !w.knownLive.IsZero() && !slices.Contains(w.submitted, clicks)
}

// checkKeys excuses keys that began to repeat during this run: a load can always come just after the agent's check.
func (w *world) checkKeys(m kylintest.Model) {
	left := slices.ContainsFunc(m.Joins, func(j kylintest.Join) bool { return j.Left })
	if left && !w.repeatedSince.IsZero() && w.session != nil && w.repeatedSince.Before(w.session.started) {
		w.violate(answersStayRight, "%s is made or loaded while the key of its left join repeats", m.Name)
	}
}

// checkJob judges a job that the agent has submitted.
func (w *world) checkJob(j kylintest.Job) {
	m, _ := w.model(j.ModelID)
	l, refresh := w.lives[m.ID], j.Kind == "INDEX_REFRESH"
	switch {
	case j.PartialBuild, refresh && j.NamedIndexes && (!l.own || leavesOut(j, m) && w.knowable(l.touched)):
		w.violate(answersStayRight, "a job on %s is partial, or is a refresh that erases the indexes it does not name", m.Name)
	case l.own && len(m.Joins) > 0 && (m.Overrides["kylin.snapshot.manual-management-enabled"] != "true" ||
		m.Overrides["kylin.engine.persist-flat-use-snapshot-enabled"] != "false"):
		w.violate(answersStayRight, "the build of %s would make or join lookup snapshots", m.Name)
	case l.own && (m.Overrides["kylin-autopilot.model"] != m.Name || m.Overrides["kylin.engine.persist-flattable-enabled"] != "false"):
		w.violate(answersStayRight, "%s is built with no mark, or would keep its flat table", m.Name)
	case !l.own && (w.rules.exclude.match(m.Name) || refresh && (!w.rules.refresh.match(m.Name) || m.PartitionColumn != "")):
		w.violate(peopleWin, "%s on %s, which is left to its owner", j.Kind, m.Name)
	case slices.ContainsFunc(w.jobs, func(other kylintest.Job) bool {
		return other.ModelID == m.ID && unfinished(other) && w.jobLives[other.ID].agents
	}):
		w.violate(nothingTwice, "%s gets a second job", m.Name)
	}
	for _, x := range unbuiltHeirs(m) {
		if refresh && !l.own && !slices.Contains(j.IndexIDs, x.ID) && w.knowable(l.touched) {
			w.violate(nothingDropped, "the refresh of %s loses a locked base index, and does not build its replacement", m.Name)
		}
	}
	if l.own && j.ReadsSource {
		w.checkKeys(m)
	}
	if gone := l.discarded; !l.cleared && gone.Kind == j.Kind && slices.Equal(gone.IndexIDs, j.IndexIDs) && latest(w.forgotAt, w.retriedAt).Before(gone.Created) {
		w.violate(peopleWin, "%s gets the job again that a person discarded", m.Name)
	}
	w.checkStart(j)
	firstBuild := false
	for _, x := range m.Indexes {
		lacking := slices.ContainsFunc(j.SegmentIDs, func(id string) bool { return !slices.Contains(x.BuiltIn, id) })
		if slices.Contains(j.IndexIDs, x.ID) && (len(x.BuiltIn) == 0 || !refresh && lacking) {
			firstBuild = true
			if past := l.indexes[x.ID]; !past.agents && w.knowable(past.since) {
				w.violate(peopleWin, "index %d of %s is built, though a person left it unbuilt", x.ID, m.Name)
			}
		}
	}
	if s, loaded := newestData(m); refresh && loaded && m.Online && w.knowable(l.touched) {
		w.checkRefreshIsDue(m, s, firstBuild)
	}
}

func leavesOut(j kylintest.Job, m kylintest.Model) bool {
	return slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool {
		return len(x.BuiltIn) > 0 && x.Status != "LOCKED" && !slices.Contains(j.IndexIDs, x.ID)
	})
}

// unbuiltHeirs lists the unbuilt base indexes that have replaced built ones.
func unbuiltHeirs(m kylintest.Model) []kylintest.Index {
	return slices.DeleteFunc(slices.Clone(m.Indexes), func(heir kylintest.Index) bool {
		return heir.Origin != kylintest.Base || len(heir.BuiltIn) > 0 ||
			!slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool { return x.Status == "LOCKED" && x.Detail == heir.Detail })
	})
}

func (w *world) checkRefreshIsDue(m kylintest.Model, s kylintest.Segment, firstBuild bool) {
	age := time.Since(s.Created)
	// Excused: a count that failed, a segment whose indexes were read at different times and so has no one count
	// to compare with, and a refresh that builds new indexes or that the next runs would be too late for.
	needless := w.rules.minChange > 0 && w.growth(m.Fact, s.ReadAt) < w.rules.minChange-0.001 && w.session != nil && !w.session.disturbed &&
		s.Status != "WARNING" && !firstBuild && !w.owesIndex(m) && age+2*max(w.rules.period, w.rules.refreshAfter) < w.rules.staleAfter
	switch {
	case w.lives[m.ID].own:
		w.checkRefreshIsNeeded(m, s)
	case age+w.clock.skew.get().Abs() < w.rules.refreshAfter-blind: // either clock may be the wrong one
		w.violate(nothingTwice, "%s is refreshed after only %s", m.Name, age)
	case needless:
		w.violate(costIsBounded, "%s is refreshed, though its source moved by less than min_change", m.Name)
	}
}

func (w *world) owesIndex(m kylintest.Model) bool {
	return slices.ContainsFunc(m.Indexes, func(x kylintest.Index) bool { return len(x.BuiltIn) == 0 && w.lives[m.ID].indexes[x.ID].agents })
}

// checkStart judges the moment at which the agent submits or resumes a job.
func (w *world) checkStart(j kylintest.Job) {
	if w.switchedOffByPerson(j.ModelID) {
		w.violate(peopleWin, "%s is built, though a person switched it off", j.Model)
	}
	running := 0
	for _, other := range w.jobs {
		if l := w.jobLives[other.ID]; active(other) && (l.agents && l.activeAt.Equal(latest(other.Created, l.resumed)) || w.knowable(l.activeAt)) {
			running++
		}
	}
	if running >= w.rules.maxConcurrent {
		w.violate(costIsBounded, "a job starts beside %d others", running)
	}
	sent := w.exchange.sent.Add(w.clock.skew.get())
	if hour := sent.Sub(sent.Truncate(day)); w.rules.windowed && (hour < windowOpens || hour > windowCloses+blind) {
		w.violate(costIsBounded, "a job starts at %s, outside the window", stamp(sent))
	}
}

func (w *world) checkSteering(j kylintest.Job, action string) {
	switch l := w.jobLives[j.ID]; {
	case !l.agents:
		w.violate(peopleWin, "%s on a person's job", action)
	case action == "DISCARD":
	case !l.paused.IsZero() && w.knowable(l.paused):
		w.violate(peopleWin, "%s on a job that a person paused", action)
	case l.resumed.After(w.forgotAt):
		w.violate(nothingTwice, "a job is resumed a second time")
	default:
		w.checkStart(j)
	}
}

// checkComesOnline excuses a job that finishes between two polls just after a person's switch, or while the agent cannot act.
func (w *world) checkComesOnline(c kylintest.Change) {
	if l := w.lives[c.ModelID]; w.jobLives[c.JobID].agents && l.personOff && !l.switching && w.hadTime(l.switchedOff, c.At) {
		w.violate(peopleWin, "the agent's job switches %s online, which a person switched off at %s", c.Model, stamp(l.switchedOff))
	}
}

func (w *world) pinned(m kylintest.Model, x kylintest.Index) bool {
	return w.rules.pin.match(fmt.Sprint(m.Name, ":", x.ID))
}
