package bench

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// references works out, by the simulator's cost model, what two other ways of holding the agent's indexes would cost.
// Each runs at most one job a table and day, and takes new indexes along in it.
type references struct {
	// The baseline reloads each model in full every night.
	baselineFirst, baselineUpkeep time.Duration
	// The oracle is told what has changed, and reads only those days.
	oracle time.Duration

	indexes map[string][]int64 // by model, as of the day before
	changed map[string][]time.Time
	joined  bool // a row of the joined table has changed
}

func newReferences() *references {
	return &references{indexes: map[string][]int64{}, changed: map[string][]time.Time{}}
}

func (r *references) note(l load) {
	r.joined = r.joined || l.table == customers
	r.changed[l.table] = append(r.changed[l.table], l.days...)
}

func jobCost(sourceDays, days, indexes int) (total time.Duration) {
	for _, stage := range kylintest.DailyCosts().Build(kylintest.Build{Segments: 1, SourceDays: sourceDays, Days: days, Indexes: indexes}) {
		total += stage.Duration
	}
	return total
}

// endDay charges both for the indexes that the agent has built by now.
func (r *references) endDay(p *kylintest.Project) {
	for _, m := range p.Models() {
		var built []int64
		added := 0
		for _, x := range m.Indexes {
			if len(x.BuiltIn) == 0 && !slices.Contains(r.indexes[m.ID], x.ID) {
				continue
			}
			if built = append(built, x.ID); !slices.Contains(r.indexes[m.ID], x.ID) {
				added++
			}
		}
		if len(built) == 0 {
			continue
		}
		all, first := len(p.Partitions(m.Fact)), r.indexes[m.ID] == nil
		r.indexes[m.ID] = built
		if first {
			r.baselineFirst += jobCost(all, all, len(built))
		} else {
			r.baselineUpkeep += jobCost(all, all, len(built))
		}
		// Today's partition of an hourly table waits until it is complete.
		days := slices.DeleteFunc(slices.Clone(r.changed[m.Fact]), func(date time.Time) bool { return !date.Before(today()) })
		slices.SortFunc(days, time.Time.Compare)
		changed := len(slices.CompactFunc(days, time.Time.Equal))
		switch {
		case first, r.joined && len(m.Joins) > 0:
			r.oracle += jobCost(all, all, len(built))
		case added > 0:
			r.oracle += jobCost(all, all*added+changed*(len(built)-added), 1)
		default:
			r.oracle += jobCost(changed, changed, len(built))
		}
	}
	clear(r.changed)
	r.joined = false
}
