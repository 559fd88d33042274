package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

const quarterly = "SELECT FISCAL_QUARTER, SUM(AMOUNT) FROM SALES.ORDERS GROUP BY FISCAL_QUARTER"

// Each week a new report comes, and one that has had its month goes. Without pruning, the indexes would pile up.
func TestYear(t *testing.T) {
	const (
		weeks       = 53
		reportLife  = 4 // weeks
		quarter     = 13
		unusedAfter = 5 * week
		plateau     = reportLife + int(unusedAfter/week) + 2 // in use, waiting to expire, between two runs, and the quarterly one
	)
	var counts []int
	quarterlyIndexes, quarterlyHits := map[string]bool{}, 0
	w := playWorld(t, func(w *world) {
		w.quietScene(2*week, unusedAfter, orders)
		w.asked = nil
		for n := 0; n < weeks && w.violation == ""; n++ {
			w.asked = append(w.asked, report{table: orders, sql: fmt.Sprintf("SELECT COLUMN_%d, SUM(AMOUNT) FROM SALES.ORDERS GROUP BY COLUMN_%[1]d", n)})
			w.asked = w.asked[max(len(w.asked)-reportLife, 0):]
			if n%quarter == 0 {
				if w.project.Route(quarterly).Model != "" {
					quarterlyHits++
				}
				w.ask(quarterly)
				w.ask(quarterly)
			}
			w.runUntil(time.Duration(n+1) * week)
			if answer := w.project.Route(quarterly); answer.Model != "" {
				quarterlyIndexes[fmt.Sprint(answer.Model, answer.Index)] = true
			}
			if slow := w.stillSlow(); len(slow) > 0 {
				w.violate(recovers, "after a week, still pushed down: %s", slow)
			}
			counts = append(counts, 0)
			for _, m := range w.models {
				counts[n] += len(m.Indexes)
			}
		}
	})
	if w.violation != "" {
		t.Fatalf("%s\n%s", w.violation, w.account(traceShown))
	}
	t.Logf("indexes by week: %v", counts)
	if most := slices.Max(counts); most > plateau || slices.Max(counts[weeks/2:]) > slices.Max(counts[:weeks/2]) {
		t.Errorf("the number of indexes does not level off at %d or below", plateau)
	}
	if len(quarterlyIndexes) > 2 || quarterlyHits < 3 {
		t.Errorf("the quarterly report had %d indexes, and hit one in %d of 5 quarters; want it rebuilt at most once", len(quarterlyIndexes), quarterlyHits)
	}
}
