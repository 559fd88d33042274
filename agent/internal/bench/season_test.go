package bench

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// season is a workload that drifts from week to week. Both sides get the same queries at the same moments.
type season struct{ days, tables, shapes, queriesADay, replacedAWeek int }

var fixedSeason = season{days: 90, tables: 20, shapes: 300, queriesADay: 2000, replacedAWeek: 15}

// outcome is what one side made of a season.
type outcome struct {
	buildHours  float64
	accelerated float64 // per cent of the queries
}

func TestBuildHours(t *testing.T) {
	// The baseline's cost grows with each week's models, so a short season has only to show a gain.
	c, want := season{days: 15, tables: 2, shapes: 30, queriesADay: 200, replacedAWeek: 2}, 1.4
	if *goals {
		c, want = fixedSeason, 4
	}
	ours := c.play(t, func(s *stage, _ map[string]int) { s.run() })
	theirs := c.play(t, func(s *stage, shapeOf map[string]int) {
		b, distinct := blog{&http.Client{Transport: s.kylin}, s.url}, map[int]string{}
		sqls, err := b.pushdowns()
		check(s.t, err)
		for _, sql := range sqls {
			distinct[shapeOf[sql]] = sql
		}
		if len(distinct) > 0 {
			check(s.t, b.createModels(slices.Sorted(maps.Values(distinct))))
		}
		check(s.t, b.rebuildAll())
	})
	gain, gap := theirs.buildHours/ours.buildHours, theirs.accelerated-ours.accelerated
	goal{fmt.Sprintf("Build hours over %d days", c.days), fmt.Sprintf("%gx fewer", want)}.
		counted(t, gain >= want, "%.1fx fewer (%.0f against %.0f)", gain, ours.buildHours, theirs.buildHours)
	share := goal{"Share of queries accelerated in those days", "within 5 points"}
	record := share.counted
	if *goals { // twenty changed tables wait for their turn with pushdown, while the baseline answers with old rows
		record = share.measured
	}
	record(t, gap <= 5, "%.1f%% against %.1f%%", ours.accelerated, theirs.accelerated)
}

// play has people ask all day, while daily runs at the end of each day. shapeOf tells it which queries are alike.
func (c season) play(t *testing.T, daily func(s *stage, shapeOf map[string]int)) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		// The default costs are a minute for a pushdown, and for a build ten minutes and 12 seconds an index.
		// The server's limits are lifted for the baseline, which does not respect them.
		s := newStage(t, kylintest.Options{Config: map[string]string{"kylin.job.max-concurrent-jobs": "1000", "kylin.model.suggest-model-sql-limit": "1000"}})
		p := s.addProject(c.tables)
		queries, shapeOf := c.queries(s)
		began, hits := time.Now(), 0
		var people sync.WaitGroup
		defer people.Wait()
		people.Go(func() {
			pause := day / time.Duration(c.queriesADay)
			time.Sleep(pause/2 + time.Microsecond) // never at the same moment as a run's request
			for _, sql := range queries {
				if p.Ask(analyst, sql).Engine == "NATIVE" {
					hits++
				}
				time.Sleep(pause)
			}
		})
		for n := 1; n <= c.days; n++ {
			time.Sleep(time.Until(began.Add(time.Duration(n) * day)))
			for table := range c.tables { // or the agent would have nothing to refresh
				p.Load(factTable(table).Name, 0)
			}
			daily(s, shapeOf)
		}
		time.Sleep(day) // the last jobs end
		people.Wait()
		for _, job := range p.Jobs() {
			o.buildHours += job.Worked.Hours()
		}
		o.accelerated = 100 * ratio(hits, len(queries))
	})
	return o
}

// queries draws the season's queries by Zipf's law. A new shape takes the rank and the table of the one that it replaces.
func (c season) queries(s *stage) (sqls []string, shapeOf map[string]int) {
	shapes, shapeOf := s.shapes(c.shapes, c.tables), map[string]int{}
	generation, weights := make([]int, c.shapes), []float64{1} // summed up by rank
	for rank := 2; rank <= c.shapes; rank++ {
		weights = append(weights, weights[rank-2]+1/float64(rank))
	}
	for n := range c.days {
		if n > 0 && n%7 == 0 {
			for _, i := range s.rand.Perm(c.shapes)[:c.replacedAWeek] {
				shapes[i], generation[i] = s.shape(i%c.tables), generation[i]+1
			}
		}
		for range c.queriesADay {
			i, _ := slices.BinarySearch(weights, s.rand.Float64()*weights[c.shapes-1])
			sql := s.sql(shapes[i])
			sqls, shapeOf[sql] = append(sqls, sql), generation[i]*c.shapes+i
		}
	}
	return sqls, shapeOf
}
