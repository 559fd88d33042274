package bench

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestIdleBetweenBuilds(t *testing.T) {
	for _, c := range []struct {
		name      string
		job, idle time.Duration
		polls     float64
	}{{"two-second", 2 * time.Second, time.Second, 15}, {"hour-long", time.Hour, 15 * time.Second, 300}} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				models := size(3, 10)
				// Each job is a little longer than the last, so that they end at different points between two polls.
				took := c.job
				s := newStage(t, kylintest.Options{Costs: kylintest.Costs{Build: func(b kylintest.Build) []kylintest.Stage {
					took += min(c.job/40, 1500*time.Millisecond)
					return kylintest.Stages(took, 0)(b)
				}}})
				p, shapes := s.addProject(models), s.shapes(models, models)
				// A long job waits until its queries have cost as much.
				addHistory(p, 200*models, func(n int) kylintest.Query { return s.pushdown(shapes[n%models]) })
				s.settings = "[control]\ndaily_build_time = 12h\n"
				s.addLatency()
				_, used := s.run()

				jobs, idle := p.Jobs(), time.Duration(0)
				if len(jobs) != models {
					t.Fatalf("%d jobs for %d models", len(jobs), models)
				}
				for i := 1; i < len(jobs); i++ {
					idle = max(idle, jobs[i].Started.Sub(jobs[i-1].Ended))
				}
				polls := ratio(used.ByRoute["GET /jobs"], models)
				goal{"Cluster idle between two " + c.name + " jobs", fmt.Sprintf("%.0f s, %.0f polls a job", c.idle.Seconds(), c.polls)}.
					counted(t, idle <= c.idle && polls <= c.polls, "at most %.2f s, %.0f polls a job", idle.Seconds(), polls)
			})
		})
	}
}
