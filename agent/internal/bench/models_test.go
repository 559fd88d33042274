package bench

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func withModels(t *testing.T, options kylintest.Options, models, indexes int) *stage {
	s := newStage(t, options)
	s.addModels(s.addProject(models), models, indexes)
	return s
}

func TestNothingNew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		models := size(40, 200)
		s := withModels(t, instantBuilds, models, size(2, 30))
		time.Sleep(time.Hour)
		s.run() // it refreshes what has no fingerprint yet
		time.Sleep(time.Hour)
		_, used := s.run()
		each := ratio(used.Requests, models)
		goal{fmt.Sprintf("A run with nothing new, on %d models", models), "no write, 3 requests a model"}.
			counted(t, used.Writes == 0 && each <= 3, "%d writes, %.1f requests a model", used.Writes, each)
	})
}

func TestTenTimesTheModelsToRefresh(t *testing.T) {
	models := size(4, 20)
	requests := func(models int) (n int) {
		synctest.Test(t, func(t *testing.T) {
			s := withModels(t, kylintest.Options{Costs: kylintest.Costs{Build: kylintest.Stages(time.Duration(size(1, 5))*time.Minute, 0)}}, models, 3)
			time.Sleep(day)
			_, used := s.run()
			if n = used.Requests; len(s.projects[0].Jobs()) != models/2 {
				t.Fatalf("%d jobs for the agent's %d models", len(s.projects[0].Jobs()), models/2)
			}
		})
		return n
	}
	growth := ratio(requests(10*models), requests(models))
	goal{fmt.Sprintf("A run that refreshes half of %d models, against %d", 10*models, models), "about 10x the requests"}.
		counted(t, growth <= 11, "%.1fx the requests", growth)
}

// dryRun measures the planning of a run over so many models.
func dryRun(t *testing.T, models, indexes int) cost {
	s := withModels(t, instantBuilds, models, indexes)
	s.listen()
	c := s.typical("--run-now", "--dry-run", "--json")
	if run := decode[summary.Run](t, c); !run.Projects[0].Harvested {
		t.Fatal("the run did not come as far as pruning")
	}
	return c
}

func TestPlanningAHugeModel(t *testing.T) {
	needGoals(t)
	c := dryRun(t, 1, 10_000)
	goal{"A dry run on one model of 10,000 indexes", "under 1 s"}.measured(t, c.Wall < time.Second, "%.2f s, %.2f s of CPU", c.Wall.Seconds(), c.CPU.Seconds())
}

func TestPlanningTenTimesTheModels(t *testing.T) {
	needGoals(t)
	few, many := dryRun(t, 200, 30), dryRun(t, 2000, 30)
	wall, cpu, requests := ratio(many.Wall, few.Wall), ratio(many.CPU, few.CPU), ratio(many.requests, few.requests)
	goal{"A dry run on 2,000 models, against 200", "about 10x each"}.measured(t, max(wall, cpu, requests) <= 11,
		"%.1fx the time, %.1fx the CPU, %.1fx the requests", wall, cpu, requests)
}
