package bench

import (
	"fmt"
	"testing"
	"time"
)

// smallWarehouse has every kind of load in its one night. That is too short for the goals on cost.
var smallWarehouse = warehouse{season: season{days: 2, tables: 3, shapes: 6, queriesADay: 400}, history: 100, hourly: 1, hoursShort: 17}

func TestFollowingTheSource(t *testing.T) {
	w := smallWarehouse
	if *goals {
		w = fixedWarehouse
		w.days = *days
	}
	o := w.play(t, false)
	hours, spent := time.Duration.Hours, o.spent
	t.Logf("hours: first loads %.1f, new indexes %.1f, rebuilds %.1f, merges %.1f, looks %.1f, comparisons and counts %.1f; %s",
		hours(spent.FirstLoads), hours(spent.IndexBuilds), hours(spent.Refreshes), hours(spent.Merges), hours(spent.Looks), hours(spent.Probes), o.audit)
	in := fmt.Sprintf("%d days: ", w.days)

	gain := ratio(o.baselineUpkeep, spent.Upkeep())
	goal{in + "cluster time for keeping data fresh", "10x less"}.
		measured(t, gain >= 10, "%.1fx less (%.0f h against %.0f h)", gain, hours(spent.Upkeep()), hours(o.baselineUpkeep))
	baseline := o.baselineFirst + o.baselineUpkeep
	gain = ratio(baseline, spent.Total())
	goal{in + "all cluster time", "5x less"}.measured(t, gain >= 5, "%.1fx less (%.0f h against %.0f h), with %.0f h of comparisons",
		gain, hours(spent.Total()), hours(baseline), hours(spent.Probes))
	excess := ratio(spent.Builds(), o.oracle)
	goal{in + "build time against the oracle", "at most 1.5x"}.
		measured(t, excess <= 1.5, "%.2fx (%.0f h against %.0f h)", excess, hours(spent.Builds()), hours(o.oracle))
	if o.asked > 0 {
		share := 100 * ratio(o.hits, o.asked)
		goal{in + "queries that an index answers", "97%"}.measured(t, share >= 97, "%.1f%%", share)
	}

	goal{in + "wrong rows after a change to a recent partition or a joined table", "5 minutes at most"}.
		counted(t, o.longest <= 5*time.Minute && o.baseless == 0, "%s at most", o.longest.Round(time.Second))
	goal{in + "wrong rows from the hourly loads", "none"}.counted(t, o.hourly == 0, "%d", o.hourly)
	goal{in + "wrong rows in old partitions, once the run has looked", "none"}.counted(t, o.afterLook == 0, "%d", o.afterLook)
}

func TestSyncAfterEachLoad(t *testing.T) {
	needGoals(t)
	w := smallWarehouse
	w.days = 3
	o := w.play(t, true)
	goal{"Wrong rows once `sync` has returned", "none"}.counted(t, o.afterSync == 0, "%d", o.afterSync)
}

func TestTenTimesTheHistory(t *testing.T) {
	needGoals(t)
	// By the last night, the first load is over.
	night := func(history int) time.Duration {
		w := warehouse{season: season{days: 4, tables: 1, shapes: 3, queriesADay: 3000}, history: history, hoursShort: 19, ordinary: true}
		return w.play(t, false).nights[w.days-1]
	}
	short, long := night(fixedWarehouse.history), night(10*fixedWarehouse.history)
	goal{"Build time of an ordinary night, with ten times the history", "at most 1.2x"}.
		counted(t, long > 0 && ratio(long, short) <= 1.2, "%.2fx (%.0f s against %.0f s)", ratio(long, short), long.Seconds(), short.Seconds())
}
