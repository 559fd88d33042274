package simulation

import (
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// world is a history of one project with people in it. It calls the agent one command at a time, and judges each write.
type world struct {
	*history
	kylin   *kylintest.Kylin
	project *kylintest.Project
	rules   rules
	odds    odds
	scene
	truth
	operator
}

// inWorld turns a plot into one that plays in a new world.
func inWorld(plot func(*world)) func(*history) {
	return func(h *history) {
		w := &world{history: h, truth: truth{lives: map[string]*life{}, jobLives: map[string]*jobLife{}, deleted: map[string]time.Time{}}}
		w.clock.shortest.set(10 * time.Second)
		h.halt = func() {
			if w.session != nil {
				w.session.cancel()
			}
		}
		plot(w)
		w.checkStateFolder()
	}
}

// after has somebody other than the agent do something later.
func (w *world) after(d time.Duration, act func()) { w.later(d, func() { w.asPerson(act) }) }

func (w *world) asPerson(act func()) {
	w.catchUp()
	act()
	w.audit(byPerson)
}
