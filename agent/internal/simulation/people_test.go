package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// tried notes that Kylin refused a person, which is no fault of anyone's.
func (w *world) tried(_ string, err error) {
	if err != nil {
		w.note("  Kylin refuses: %v", err)
	}
}

func (w *world) somebody() string { return oneOf(w, "alice", account) }

// meddle has a person do something to a model, or to its job.
func (w *world) meddle(modelID string) {
	m, found := w.model(modelID)
	if !found || !w.stormy || m.Status == "BROKEN" {
		return
	}
	l := w.lives[m.ID]
	l.touched, l.meddled = time.Now(), time.Now()
	w.stir()
	if i := slices.IndexFunc(w.jobs, func(j kylintest.Job) bool { return j.ModelID == m.ID && unfinished(j) }); i >= 0 && w.chance(0.4) {
		w.meddleWithJob(w.jobs[i])
		return
	}
	switch roll := w.dice.IntN(20); {
	case roll < 1:
		w.setBroken(m, true)
		w.after(w.between(time.Minute, w.rules.staleAfter), func() { w.setBroken(m, false) })
	case roll < 8:
		w.tried("", w.project.SetOnline(w.somebody(), m.Name, !m.Online))
		if m.Online && w.chance(0.5) {
			w.after(w.between(time.Minute, 3*w.rules.period), func() { w.switchOn(m.ID) })
		}
	case roll < 10 && l.own:
		w.tried("", w.project.DeleteModel(w.somebody(), m.Name))
	case roll < 13:
		w.event("person leaves an index unbuilt", m.Name)
		column := fmt.Sprintf("%s.EXTRA_%d", m.Fact[len("SALES."):], w.dice.IntN(1000))
		w.project.AddIndex(m.Name, kylintest.IndexSpec{Dimensions: []string{column}, Origin: kylintest.Custom, Unbuilt: true})
	case roll < 16:
		w.runOwnJob(m)
	case roll < 17 && len(m.Indexes) > 1:
		w.tried("", w.project.DropIndex(w.somebody(), m.Name, oneOf(w, m.Indexes...).ID))
	case roll < 18 && len(m.Indexes) > 0:
		w.event("Kylin recommends a removal", m.Name)
		w.project.RecommendRemove(m.Name, oneOf(w, m.Indexes...).ID, oneOf(w, "INCLUDED", "LOW_FREQUENCY", "SIMILAR"))
	default:
		w.event("Kylin recommends additions", m.Name)
		for range 2 {
			column := oneOf(w, append(m.Dimensions, m.Fact[len("SALES."):]+".NOVEL")...)
			w.project.RecommendAdd(m.Name, kylintest.IndexSpec{Dimensions: []string{column}, Usage: 5})
		}
	}
}

func (w *world) setBroken(m kylintest.Model, broken bool) {
	w.event(map[bool]string{true: "model breaks", false: "model is mended"}[broken], m.Name)
	w.lives[m.ID].touched = time.Now()
	w.retriedAt = time.Now() // Kylin discards a broken model's jobs too, so a person's discard cannot be told
	w.tried("", w.project.SetBroken(m.ID, broken))
	if w.stir(); w.session != nil {
		w.session.tookAway = true
	}
}

func (w *world) switchOn(modelID string) {
	if m, found := w.model(modelID); found && m.Status == "OFFLINE" {
		w.lives[m.ID].touched = time.Now()
		w.tried("", w.project.SetOnline("alice", m.Name, true))
	}
}

func (w *world) runOwnJob(m kylintest.Model) {
	id, err := oneOf(w, w.project.Refresh, w.project.BuildMissing)(w.somebody(), m.Name)
	if w.tried(id, err); id != "" && w.chance(0.4) {
		w.pause(id)
	}
}

func (w *world) meddleWithJob(j kylintest.Job) {
	switch w.dice.IntN(3) {
	case 0:
		w.pause(j.ID)
	case 1:
		w.tried("", w.project.Steer(w.somebody(), j.ID, "DISCARD"))
	default:
		w.event("job vanishes", j.Model)
		w.tried("", w.project.RemoveJob(j.ID))
	}
}

func (w *world) pause(jobID string) {
	w.tried("", w.project.Steer(w.somebody(), jobID, "PAUSE"))
	w.after(w.between(time.Minute, 2*w.rules.staleAfter), func() {
		if w.stormy {
			w.tried("", w.project.Steer(w.somebody(), jobID, oneOf(w, "RESUME", "RESUME", "DISCARD")))
		}
	})
}

// meddleSoon gets in the way of a job that the agent has just submitted.
func (w *world) meddleSoon(j kylintest.Job) {
	if !w.chance(w.odds.meddling) {
		return
	}
	if w.chance(0.6) {
		w.slowModel = j.Model
	}
	w.after(w.between(0, 12*time.Second), func() { w.meddle(oneOf(w, j.ModelID, j.ModelID, j.ModelID, w.anyModel())) })
}

func (w *world) anyModel() string {
	if len(w.models) == 0 {
		return ""
	}
	return oneOf(w, w.models...).ID
}

// mishap is something that happens at a random moment of the storm.
func (w *world) mishap() {
	if !w.stormy {
		return
	}
	long := w.between(time.Hour, 4*w.rules.period)
	switch roll := w.dice.IntN(100); {
	case roll < 36:
		w.meddle(w.anyModel())
	case roll < 50:
		w.changeHabits()
	case roll < 58 && w.repeatedSince.IsZero():
		w.repeatKeys(true)
		w.after(long, func() { w.repeatKeys(false) })
	case roll < 63:
		w.event("usage stalls")
		w.project.StallUsage(true)
		w.after(2*long, func() { w.project.StallUsage(false) })
	case roll < 67:
		w.event("person stops loading")
		w.notLoading = true
	case roll < 69:
		w.event("person skips a load")
		w.billedUpTo = time.Now().Truncate(time.Hour).Add(-time.Hour)
	case roll < 71 && w.vacantSince.IsZero():
		w.useVacantIndexes(true)
		w.after(long/2, func() { w.useVacantIndexes(false) })
	case roll < 78:
		w.outage(long)
	case roll < 79:
		w.changePassword(long / 2)
	default:
		w.send(oneOf(w, w.skewClock, w.skewClock, w.loseLedger, w.loseLedger, w.corruptLedger, w.standDown, w.submit, w.retry, w.dryRun))
	}
}

func (w *world) changeHabits() {
	r := oneOf(w, w.candidates()...)
	if i := slices.Index(w.asked, r); i >= 0 {
		w.event("report goes", r.sql)
		w.asked = slices.Delete(w.asked, i, i+1)
	} else {
		w.event("report comes", r.sql)
		w.asked = append(w.asked, r)
	}
}

func (w *world) repeatKeys(repeated bool) {
	w.project.SetRepeatedKeys(customer, repeated)
	if w.repeatedSince, w.keysChanged = (time.Time{}), time.Now(); repeated {
		w.event("keys repeat")
		w.repeatedSince = time.Now()
	} else {
		w.note("keys are unique")
	}
}

func (w *world) useVacantIndexes(on bool) {
	var overrides map[string]string
	if w.vacantSince = (time.Time{}); on {
		w.event("use-vacant-indexes is set")
		w.vacantSince, overrides = time.Now(), map[string]string{"kylin.query.index-match-rules": "use-vacant-indexes"}
	}
	w.project.Configure(w.projectSettings(overrides))
}
