package simulation

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// history is one play of a seed. Its clock is synctest's, which moves only when every goroutine waits. No two events
// share an instant, so they happen one at a time, and draw from the dice in the same order on every play.
type history struct {
	mu   sync.Mutex // free only while the history sleeps, or waits for the agent
	t    *testing.T
	seed uint64
	dice *rand.Rand
	born time.Time
	home string // the agent's
	over bool
	halt func() // stops the agent

	settings  string
	trace     []string
	tally     map[string]int
	violation string // the first
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), born: time.Now(), tally: map[string]int{"histories": 1}}
	var err error
	if h.home, err = os.MkdirTemp("/dev/shm", "simulation"); err != nil { // a disk's fsync would be most of the time
		h.home = t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(h.home) })
	return h
}

func (h *history) account(lines int) string {
	return fmt.Sprintf("%s\n%s", h.settings, strings.Join(h.trace[max(len(h.trace)-lines, 0):], "\n"))
}

// must is for the simulation's own plumbing.
func (h *history) must(err error) {
	if err != nil {
		h.violate("the simulation itself", "%v", err)
	}
}

func (h *history) note(format string, args ...any) {
	if h.violation == "" {
		h.trace = append(h.trace, stamp(time.Now())+" "+fmt.Sprintf(format, args...))
	}
}

func stamp(t time.Time) string { return t.UTC().Format("Jan 02 15:04:05.000") }

// event notes something that the soak also counts.
func (h *history) event(what string, subject ...any) {
	h.tally[what]++
	h.note("%s  %s", what, fmt.Sprint(subject...))
}

// violate ends the history.
func (h *history) violate(promise, format string, args ...any) {
	if h.violation == "" {
		text := promise + ": " + fmt.Sprintf(format, args...)
		h.note("VIOLATION of %s", text)
		h.violation = text
	}
	h.halt()
}

func (h *history) chance(p float64) bool { return h.dice.Float64() < p }

func (h *history) between(least, most time.Duration) time.Duration {
	return least + time.Duration(h.dice.Int64N(int64(most-least)))
}

func (h *history) roll(sides int) int { return h.dice.IntN(sides) }

func oneOf[T any](dice interface{ roll(int) int }, choices ...T) T {
	return choices[dice.roll(len(choices))]
}

// later does something at an instant of its own.
func (h *history) later(d time.Duration, act func()) {
	time.AfterFunc(d+h.between(0, time.Millisecond), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if !h.over && h.violation == "" {
			act()
		}
	})
}

// meanwhile lets the rest of the world go on.
func (h *history) meanwhile(wait func()) {
	h.mu.Unlock()
	defer h.mu.Lock()
	wait()
}

func (h *history) sleep(d time.Duration) { h.meanwhile(func() { time.Sleep(d) }) }

func latest(first time.Time, others ...time.Time) time.Time {
	for _, t := range others {
		if t.After(first) {
			first = t
		}
	}
	return first
}
