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
	histories     = flag.Uint64("histories", 10, "how many histories of people to simulate")
	siteHistories = flag.Uint64("sites", 2, "how many histories of sources to simulate")
	firstSeed     = flag.Uint64("from", 1, "the seed of the first history")
	oneSeed       = flag.Uint64("seed", 0, "replay only this history, and print its trace")
)

const (
	maxFailures = 5
	traceShown  = 60 // lines, unless -seed asks for all
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)                  // the heap is tiny, so collecting would be most of the work
	os.Setenv("GODEBUG", "tracebacklabels=1") // a panic or a timeout shows each goroutine's seed
	m.Run()
}

// simulate plays one history on a clock of its own.
func simulate(t *testing.T, seed uint64, plot func(*history)) (h *history) {
	pprof.Do(t.Context(), pprof.Labels("seed", fmt.Sprint(seed)), func(context.Context) {
		synctest.Test(t, func(t *testing.T) {
			h = newHistory(t, seed)
			h.mu.Lock()
			defer h.mu.Unlock()
			plot(h)
			h.over = true
		})
	})
	return h
}

// playWorld is for a plot that leaves nothing to the dice.
func playWorld(t *testing.T, plot func(*world)) (played *world) {
	simulate(t, 1, inWorld(func(w *world) {
		played = w
		plot(w)
	}))
	return played
}

func TestSoakPeople(t *testing.T) { soak(t, *histories, inWorld((*world).stormThenCalm)) }

func TestSoakSources(t *testing.T) { soak(t, *siteHistories, atSite((*site).stormThenCalm)) }

func soak(t *testing.T, histories uint64, plot func(*history)) {
	name := t.Name()
	if *oneSeed != 0 {
		h := simulate(t, *oneSeed, plot)
		if t.Log(h.account(len(h.trace))); h.violation != "" {
			t.Fatalf("seed %d: %s", h.seed, h.violation)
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
				for n := next.Add(1); n <= histories && failures.Load() < maxFailures; n = next.Add(1) {
					h := simulate(t, *firstSeed+n-1, plot)
					if h.violation != "" {
						failures.Add(1)
						t.Errorf("seed %d: %s\nreplay with: go test ./agent/internal/simulation -run %s -seed %[1]d\n%[4]s", h.seed, h.violation, name, h.account(traceShown))
					}
					mu.Lock()
					for what, count := range h.tally {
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
	for _, plot := range []func(*history){inWorld((*world).stormThenCalm), atSite((*site).stormThenCalm)} {
		first, second := simulate(t, *firstSeed, plot).trace, simulate(t, *firstSeed, plot).trace
		for i := range min(len(first), len(second)) {
			if first[i] != second[i] {
				t.Fatalf("two plays of one seed part at line %d:\n%s\n%s", i, first[i], second[i])
			}
		}
		if len(first) != len(second) {
			t.Fatalf("two plays of one seed have %d and %d lines", len(first), len(second))
		}
	}
}
