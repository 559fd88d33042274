package simulation

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

var (
	histories = flag.Uint64("histories", 16, "how many histories to simulate")
	firstSeed = flag.Uint64("from", 1, "the seed of the first history")
	oneSeed   = flag.Uint64("seed", 0, "replay only this history, and print its trace")
)

const (
	maxFailures = 12
	traceShown  = 60 // lines, unless -seed asks for all
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)                  // the heap is tiny, so collecting would be most of the work
	os.Setenv("GODEBUG", "tracebacklabels=1") // a panic or a timeout shows each goroutine's seed
	m.Run()
}

// simulate plays one history on a clock of its own.
func simulate(t *testing.T, seed uint64, play func(*world)) (w *world) {
	pprof.Do(t.Context(), pprof.Labels("seed", fmt.Sprint(seed)), func(context.Context) {
		synctest.Test(t, func(t *testing.T) {
			w = newWorld(t, seed)
			w.mu.Lock()
			defer w.mu.Unlock()
			play(w)
			w.checkStateFolder()
			w.over = true
		})
	})
	return w
}

func (w *world) account(lines int) string {
	return fmt.Sprintf("%s\n%s", w.rules, strings.Join(w.trace[max(len(w.trace)-lines, 0):], "\n"))
}

func TestSoak(t *testing.T) {
	if *oneSeed != 0 {
		w := simulate(t, *oneSeed, (*world).stormThenCalm)
		if t.Log(w.account(len(w.trace))); w.violation != "" {
			t.Fatalf("seed %d: %s", w.seed, w.violation)
		}
		return
	}
	var (
		next, failures atomic.Uint64
		workers        sync.WaitGroup
		mu             sync.Mutex
		tally          = map[string]int{}
	)
	for i := range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			t.Run(fmt.Sprint("worker", i), func(t *testing.T) {
				for n := next.Add(1); n <= *histories && failures.Load() < maxFailures; n = next.Add(1) {
					w := simulate(t, *firstSeed+n-1, (*world).stormThenCalm)
					if w.violation != "" {
						failures.Add(1)
						t.Errorf("seed %d: %s\nreplay with: go test ./agent/internal/simulation -run Soak -seed %[1]d\n%[3]s", w.seed, w.violation, w.account(traceShown))
					}
					mu.Lock()
					for what, count := range w.tally {
						tally[what] += count
					}
					mu.Unlock()
				}
			})
		})
	}
	workers.Wait()
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		fmt.Fprintf(&lines, "\n%9d %s", tally[what], what)
	}
	t.Logf("%d violations in:%s", failures.Load(), &lines)
}

func TestSeedReplays(t *testing.T) {
	first, second := simulate(t, *firstSeed, (*world).stormThenCalm).trace, simulate(t, *firstSeed, (*world).stormThenCalm).trace
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			t.Fatalf("two plays of one seed part at line %d:\n%s\n%s", i, first[i], second[i])
		}
	}
	if len(first) != len(second) {
		t.Fatalf("two plays of one seed have %d and %d lines", len(first), len(second))
	}
}
