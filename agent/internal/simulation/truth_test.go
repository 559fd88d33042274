package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// actor is who took a step. Kylin's own records cannot tell, since people share the agent's account.
type actor string

const (
	byAgent  actor = "agent"
	byPerson actor = "person"
	byKylin  actor = "Kylin"
)

// truth is what has really happened. None of it comes from the agent.
type truth struct {
	models   []kylintest.Model // as of the last step
	jobs     []kylintest.Job
	changes  int
	lives    map[string]*life
	jobLives map[string]*jobLife
	loads    map[string][]load
	looks    map[string][]time.Time // by table

	deleted       map[string]time.Time // when a person deleted the agent's model, by its join graph
	tooCostly     []string             // the tables whose model was rightly retired for its cost, and so waits for more demand
	everDeleted   []string             // their tables
	submitted     []string             // tables
	repeatedSince time.Time
	keysChanged   time.Time
	steeredAt     time.Time // when the agent last tried to steer a job
	vacantSince   time.Time
	askedLive     time.Time
	knownLive     time.Time // when the agent had read of it
	retriedAt     time.Time
	forgotAt      time.Time // the ledger's last loss

	pushdowns    []pushdown
	countedFrom  time.Time
	countedEarly time.Duration
	counted      int64

	hindrances int
	hinderedAt time.Time
}

// life is a model's past.
type life struct {
	own     bool
	born    time.Time
	indexes map[int64]*indexLife
	meddled time.Time // by a person
	touched time.Time // by a person, or by a job that switched it online

	switchedOff time.Time
	personOff   bool
	switching   bool // the agent has tried to take it offline, and has not seen it online since
	retiring    bool // likewise, to delete it
	known       bool // the agent has had the chance to record it
	backedUp    bool
	discarded   kylintest.Job // the agent's, by a person, with no retry since
	cleared     bool          // that job had failed, or the agent had tried to steer it, so it may take the discard for its own
	failedAt    time.Time     // one of the agent's jobs on it came to nothing
}

type indexLife struct {
	agents bool
	since  time.Time
	reads  []time.Time
}

type jobLife struct {
	agents   bool
	status   string
	steered  int
	resumed  time.Time // by the agent
	paused   time.Time // by a person
	activeAt time.Time // when it was last submitted or resumed
}

type pushdown struct{ start, end time.Time }

func (w *world) ask(sql string) {
	answer := w.project.Ask("bob", sql)
	w.tally["queries"]++
	if answer.Engine == "HIVE" {
		w.pushdowns = append(w.pushdowns, pushdown{time.Now(), time.Now().Add(answer.Duration)})
	}
	for _, m := range w.models {
		if l := w.lives[m.ID]; m.Name == answer.Model && l.indexes[answer.Index] != nil {
			l.indexes[answer.Index].reads = append(l.indexes[answer.Index].reads, time.Now())
			if l.own && answer.Partial && w.vacantSince.IsZero() {
				w.violate(answersStayRight, "%s answers with rows missing: %s", m.Name, sql)
			}
		}
	}
}

// forget is the loss of the ledger, and with it of all that Kylin cannot tell.
func (w *world) forget() {
	w.forgotAt, w.knownLive, w.countedFrom, w.counted = time.Now(), time.Time{}, time.Time{}, 0
	clear(w.deleted)
	for _, l := range w.lives {
		l.known = false
	}
}

// catchUp takes in what Kylin has done by itself, and checks what should have been done by now.
func (w *world) catchUp() {
	w.audit(byKylin)
	w.checkDuties(time.Time{})
}

// audit takes in the step that has just been taken. The checks see w.models and w.jobs as they were before it.
func (w *world) audit(who actor) {
	models, jobs, changes := w.project.Models(), w.project.Jobs(), w.project.Changes()
	for _, m := range models {
		if w.lives[m.ID] == nil {
			w.lives[m.ID] = &life{own: who == byAgent, born: time.Now(), indexes: map[int64]*indexLife{}}
		}
		for _, x := range m.Indexes {
			if l := w.lives[m.ID]; l.indexes[x.ID] == nil {
				l.indexes[x.ID] = &indexLife{agents: who == byAgent, since: time.Now()}
			}
		}
	}
	for _, j := range jobs {
		w.auditJob(who, j)
	}
	for _, c := range changes[w.changes:] {
		w.auditChange(who, c, models)
	}
	w.models, w.jobs, w.changes = models, jobs, len(changes)
}

func (w *world) auditJob(who actor, j kylintest.Job) {
	l := w.jobLives[j.ID]
	if l == nil {
		l = &jobLife{agents: who == byAgent, activeAt: time.Now()}
		w.jobLives[j.ID] = l
		w.event(string(who)+" submits "+j.Kind, j.Model, j.IndexIDs, " as ", j.ID[:8])
		if l.agents {
			w.checkJob(j)
			w.lives[j.ModelID].known = true
			w.meddleSoon(j)
		}
	}
	for _, steering := range j.Steered[l.steered:] {
		w.event(string(who)+" steers: "+steering.Action, j.ID[:8])
		if who == byAgent {
			w.checkSteering(j, steering.Action)
		}
		switch {
		case steering.Action == "DISCARD" && who == byPerson && l.agents:
			w.lives[j.ModelID].discarded, w.lives[j.ModelID].cleared = j, l.status == "ERROR" || w.steeredAt.After(j.Created)
		case steering.Action == "PAUSE":
			l.paused = time.Now()
		case steering.Action == "RESUME" && who == byAgent:
			l.resumed = time.Now()
			fallthrough
		case steering.Action == "RESUME":
			l.paused, l.activeAt = time.Time{}, time.Now()
		}
	}
	if l.steered = len(j.Steered); l.status == j.Status {
		return
	}
	l.status = j.Status
	if !active(j) {
		w.event("job is "+j.Status, j.ID[:8])
	}
	if l.agents && !active(j) && j.Status != "FINISHED" {
		w.lives[j.ModelID].failedAt = time.Now()
	}
	if j.Status == "FINISHED" && time.Since(j.Created) > w.rules.staleAfter { // a person resumed it, and its data is stale on arrival
		w.lives[j.ModelID].touched = j.Ended
	}
	if !l.agents {
		w.lives[j.ModelID].meddled = time.Now()
	}
	if who == byPerson || w.session == nil {
		w.stir()
	}
}

func (w *world) auditChange(who actor, c kylintest.Change, after []kylintest.Model) {
	if c.By == "" {
		who = byKylin
	} else if c.Kind == kylintest.ModelBackedUp {
		who = byAgent // in a read, which is no step
	}
	subject := c.Model
	if c.Index.ID != 0 {
		subject += fmt.Sprint(" ", c.Index.ID, c.Index.Dimensions, c.Index.Measures, " covered: ", c.Covered)
	}
	w.event(string(who)+": "+string(c.Kind), subject)
	if who == byAgent {
		w.checkChange(c, after)
	} else {
		w.stir()
	}
	if w.session != nil && (c.Kind == kylintest.SwitchedOffline || c.Kind == kylintest.ModelDeleted || c.Kind == kylintest.IndexDropped) {
		w.session.tookAway = true
	}
	switch l := w.lives[c.ModelID]; c.Kind {
	case kylintest.ModelBackedUp:
		l.backedUp = true
	case kylintest.SwitchedOffline:
		if !l.personOff { // it stays a person's decision if the agent then does the same
			l.switchedOff, l.personOff = c.At, who == byPerson
		}
	case kylintest.SwitchedOnline:
		if c.JobID != "" {
			w.checkComesOnline(c)
			l.switching = false
		}
		l.personOff, l.touched = false, c.At
	case kylintest.ModelDeleted:
		// Excused: a model that is deleted before the agent can see it, or just as the agent deletes it itself.
		if m, _ := w.model(c.ModelID); who == byPerson && l.own {
			w.everDeleted = append(w.everDeleted, m.Fact)
			if l.known && !l.retiring {
				w.deleted[graphOf(m)] = c.At
			}
		}
	}
}

func (w *world) model(id string) (kylintest.Model, bool) { return findModel(w.models, id) }

func findModel(models []kylintest.Model, id string) (kylintest.Model, bool) {
	if i := slices.IndexFunc(models, func(m kylintest.Model) bool { return m.ID == id }); i >= 0 {
		return models[i], true
	}
	return kylintest.Model{}, false
}

func (w *world) ownModels() (n int) {
	for _, m := range w.models {
		if w.lives[m.ID].own {
			n++
		}
	}
	return n
}

func graphOf(m kylintest.Model) string { return fmt.Sprint(m.Fact, m.Joins) }

// newestData is the last segment that holds any.
func newestData(m kylintest.Model) (kylintest.Segment, bool) {
	for _, s := range slices.Backward(m.Segments) {
		if !s.ReadAt.IsZero() {
			return s, true
		}
	}
	return kylintest.Segment{}, false
}

func active(j kylintest.Job) bool { return j.Status == "PENDING" || j.Status == "RUNNING" }

func unfinished(j kylintest.Job) bool { return j.Status != "FINISHED" && j.Status != "DISCARDED" }

// ownLoads lists the agent's unfinished jobs on its own models.
func (w *world) ownLoads() (jobs []kylintest.Job) {
	for _, j := range w.jobs {
		if unfinished(j) && w.jobLives[j.ID].agents && w.lives[j.ModelID].own {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (w *world) hasJob(modelID string) bool {
	return slices.ContainsFunc(w.jobs, func(j kylintest.Job) bool { return j.ModelID == modelID && unfinished(j) })
}
