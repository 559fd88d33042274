package bench

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// audit finds out for how long an index could give wrong rows, whether or not anybody asked.
type audit struct {
	p *kylintest.Project
	w warehouse

	mu        sync.Mutex
	old       map[string]time.Time // when each old partition was rewritten, by table and value
	longest   time.Duration        // after any other change
	hourly    int                  // differences that an hourly load caused
	afterLook int                  // differences in old partitions, once a run had looked
	afterSync int
	wrong     int // answers that people got
	baseless  int // those of them that no change explains
}

func (a *audit) note(l load) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, date := range l.days {
		if l.old {
			a.old[l.table+a.p.PartitionOf(l.table, date)] = time.Now()
		}
	}
}

func (a *audit) isOld(d kylintest.Difference) bool { return a.old[d.Table+d.Partition].Equal(d.Since) }

// see reports whether any of the differences is one that the watch must find.
func (a *audit) see(differences []kylintest.Difference) (urgent bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, d := range slices.DeleteFunc(differences, a.isOld) {
		urgent, a.longest = true, max(a.longest, time.Since(d.Since))
		for table := range a.w.tables {
			if a.w.isHourly(table) && d.Table == factTable(table).Name && d.Partition == a.p.PartitionOf(d.Table, d.Since.UTC().Add(-time.Hour)) {
				a.hourly++
			}
		}
	}
	return urgent
}

// follow watches the differences that a load has caused, until none is left for the watch to find.
func (a *audit) follow(until time.Time) {
	for a.see(a.p.Differences()) && time.Now().Before(until) {
		time.Sleep(time.Second)
	}
}

func (a *audit) answered(answer kylintest.Answer) {
	if !answer.Wrong {
		return
	}
	a.see(slices.Clone(answer.Differences))
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.wrong++; len(answer.Differences) == 0 {
		a.baseless++
	}
}

func (a *audit) runHasLooked() {
	differences := a.p.Differences()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, d := range differences {
		if a.isOld(d) {
			a.afterLook++
		}
	}
}

func (a *audit) String() string {
	return fmt.Sprintf("%d wrong answers, %d of them with no change behind them", a.wrong, a.baseless)
}
