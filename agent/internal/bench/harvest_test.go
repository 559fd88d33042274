package bench

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// busyDay has 300 shapes on ten tables. Of every so many queries, one was pushed down.
func busyDay(t *testing.T, queries, every int) *stage {
	s := newStage(t, instantBuilds)
	shapes := s.shapes(300, 10)
	addHistory(s.addProject(10), queries, func(n int) kylintest.Query {
		q := s.pushdown(s.oneOf(shapes))
		if n%every != 0 {
			q.Engine, q.Duration = "NATIVE", q.Duration/100
		}
		return q
	})
	return s
}

// race sets the blog's harvest against a whole dry run, in pairs.
type race []pair

type pair struct{ blog, agent cost }

func newRace(t *testing.T, queries, every int) race {
	s := busyDay(t, queries, every)
	s.listen()
	pairs := make(race, 6)
	for i := range pairs {
		pairs[i].blog, pairs[i].agent = s.measure(os.Args[0], asBlog, s.url), s.command("--run-now", "--dry-run", "--json")
		theirs, ours := decode[int](t, pairs[i].blog), int(decode[summary.Run](t, pairs[i].agent).Projects[0].PushdownQueries)
		if theirs != queries/every || ours != queries/every {
			t.Fatalf("of %d pushdowns, the blog's method found %d and the agent %d", queries/every, theirs, ours)
		}
	}
	return pairs[1:] // the first warms the simulator up
}

// median returns the figures of the pair with the middle ratio.
func (r race) median(figure func(cost) float64) (gain, blog, agent float64) {
	gainOf := func(p pair) float64 { return figure(p.blog) / figure(p.agent) }
	slices.SortFunc(r, func(a, b pair) int { return cmp.Compare(gainOf(a), gainOf(b)) })
	middle := r[len(r)/2]
	return gainOf(middle), figure(middle.blog), figure(middle.agent)
}

func TestHarvestOneInTen(t *testing.T) {
	needGoals(t)
	const measure = "Harvest of 200,000 queries, one in ten pushed down: "
	r := newRace(t, 200_000, 10)
	gain, blog, agent := r.median(func(c cost) float64 { return c.Wall.Seconds() })
	goal{measure + "time", "10x faster"}.measured(t, gain >= 10, "%.1fx faster (%.2f s against %.2f s)", gain, agent, blog)
	gain, blog, agent = r.median(func(c cost) float64 { return mebibytes(c.traffic) })
	goal{measure + "traffic", "100x less"}.measured(t, gain >= 100, "%.0fx less (%.1f MiB against %.0f MiB)", gain, agent, blog)
}

func TestHarvestAllPushedDown(t *testing.T) {
	needGoals(t)
	gain, blog, agent := newRace(t, 200_000, 1).median(func(c cost) float64 { return c.CPU.Seconds() })
	goal{"Harvest of 200,000 queries, all pushed down: CPU", "2x less"}.measured(t, gain >= 2, "%.1fx less (%.2f s against %.2f s)", gain, agent, blog)
}

// The server's filter and compression each save most of the traffic.
func TestHarvestIsFilteredAndCompressed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := busyDay(t, 10_000, 10)
		s.settings = "[pushdown]\nmin_runs = 1000\ndetail_min_runs = 1000\n"
		result, used := s.run()
		_, err := blog{&http.Client{Transport: s.kylin}, s.url}.pushdowns()
		check(t, err)
		if gain := ratio(s.kylin.Stats().BytesSent-used.BytesSent, used.BytesSent); gain < 50 || result.PushdownQueries != 1000 {
			t.Errorf("found %d pushdowns with %.0fx less traffic; want 1,000 and 50x", result.PushdownQueries, gain)
		}
	})
}

// liveRun measures a run over a million pushdowns.
func (s *stage) liveRun(measure string) summary.Project {
	s.listen()
	c := s.command("--run-now", "--json")
	result, memory, disk := decode[summary.Run](s.t, c).Projects[0], mebibytes(c.Memory), mebibytes(s.stateSize())
	if result.PushdownQueries != 1_000_000 {
		s.t.Errorf("counted %d of a million queries", result.PushdownQueries)
	}
	goal{measure, "64 MiB of memory, 16 MiB of ledger"}.measured(s.t, memory <= 64 && disk <= 16,
		"%.0f MiB of memory, %.1f MiB of ledger, %.1f s of CPU", memory, disk, c.CPU.Seconds())
	return result
}

func TestMillionQueries(t *testing.T) {
	needGoals(t)
	busyDay(t, 1_000_000, 1).liveRun("A million queries in 300 shapes, live run")
}

func TestNearlyEveryQueryItsOwnShape(t *testing.T) {
	needGoals(t)
	const queries, reports = 1_000_000, 100
	s := newStage(t, instantBuilds)
	p, costly := s.addProject(10), s.shapes(reports, 10)
	// A report is quick, and outweighs the one-off queries only over the whole day.
	addHistory(p, queries, func(n int) kylintest.Query {
		if n%200 == 0 {
			q := s.pushdown(costly[n/200%reports])
			q.Duration /= 4
			return q
		}
		return s.pushdown(s.shape(n % 10))
	})
	result := s.liveRun("A million queries, nearly each its own shape, live run")

	l, err := ledger.Read(s.stateDir())
	check(t, err)
	defer l.Close()
	kept, runs := 0, int64(0)
	for _, report := range costly {
		id, err := new(sqlshape.Shaper).Shape(s.sql(report))
		check(t, err)
		_, found, err := l.Project(p.Name()).Shape(id)
		if check(t, err); found {
			kept++
		}
	}
	check(t, l.Project(p.Name()).EachShape(func(s workload.Shape) { runs += s.Runs }))
	if runs+result.Dropped != queries {
		t.Errorf("the ledger has %d queries, and the run says that it dropped %d", runs, result.Dropped)
	}
	goal{"Shapes kept by that run", "all the costliest"}.measured(t, kept == reports, "%d of the %d costliest", kept, reports)
}
