package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// world is one history. Its clock is synctest's, which moves only when every goroutine waits. No two events
// share an instant, so they happen one at a time, and draw from the dice in the same order on every play.
type world struct {
	mu   sync.Mutex // free only while the history sleeps, or waits for the agent
	t    *testing.T
	seed uint64
	dice *rand.Rand
	born time.Time
	over bool

	kylin   *kylintest.Kylin
	project *kylintest.Project
	rules   rules
	odds    odds
	scene
	truth
	operator

	trace     []string
	tally     map[string]int
	violation string // the first
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), born: time.Now(), tally: map[string]int{"histories": 1}}
	w.truth = truth{lives: map[string]*life{}, jobLives: map[string]*jobLife{}, deleted: map[string]time.Time{}}
	var err error
	if w.home, err = os.MkdirTemp("/dev/shm", "simulation"); err != nil { // a disk's fsync would be most of the time
		w.home = t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(w.home) })
	return w
}

// must is for the simulation's own plumbing.
func (w *world) must(err error) {
	if err != nil {
		w.violate("the simulation itself", "%v", err)
	}
}

func (w *world) note(format string, args ...any) {
	if w.violation == "" {
		w.trace = append(w.trace, stamp(time.Now())+" "+fmt.Sprintf(format, args...))
	}
}

func stamp(t time.Time) string { return t.UTC().Format("Jan 02 15:04:05.000") }

// event notes something that the soak also counts.
func (w *world) event(what string, subject ...any) {
	w.tally[what]++
	w.note("%s  %s", what, fmt.Sprint(subject...))
}

// violate ends the history.
func (w *world) violate(promise, format string, args ...any) {
	if w.violation == "" {
		text := promise + ": " + fmt.Sprintf(format, args...)
		w.note("VIOLATION of %s", text)
		w.violation = text
	}
	if w.session != nil {
		w.session.cancel()
	}
}

func (w *world) chance(p float64) bool { return w.dice.Float64() < p }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.dice.Int64N(int64(most-least)))
}

func oneOf[T any](w *world, choices ...T) T { return choices[w.dice.IntN(len(choices))] }

// after has somebody other than the agent do something later.
func (w *world) after(d time.Duration, act func()) {
	time.AfterFunc(d+w.between(0, time.Millisecond), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.over && w.violation == "" {
			w.asPerson(act)
		}
	})
}

func (w *world) asPerson(act func()) {
	w.catchUp()
	act()
	w.audit(byPerson)
}

// meanwhile lets the rest of the world go on.
func (w *world) meanwhile(wait func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	wait()
}

func (w *world) sleep(d time.Duration) { w.meanwhile(func() { time.Sleep(d) }) }

func latest(first time.Time, others ...time.Time) time.Time {
	for _, t := range others {
		if t.After(first) {
			first = t
		}
	}
	return first
}
