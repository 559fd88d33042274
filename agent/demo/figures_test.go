package demo

import (
	"math"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestFiguresAgreeWithEachOtherAndWithTheSimulator(t *testing.T) {
	s, err := newSimulation(3, time.Second, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	for number := range 3 {
		s.dawn(number)
		if _, err := s.run(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	r, err := report.Load(s.agent.Settings(), s.clock.Now())
	if err != nil {
		t.Fatal(err)
	}
	p := r.Projects[0]
	var byDay, byModel, byReason report.Traffic
	var storage int64
	var builds summary.Seconds
	for _, d := range p.Days {
		byDay.PushdownTime, byDay.Saved = byDay.PushdownTime+d.PushdownTime, byDay.Saved+d.Saved
	}
	for _, m := range p.Models {
		byModel.Hits, byModel.Saved = byModel.Hits+m.Payback.Hits, byModel.Saved+m.Payback.Saved
		storage, builds = storage+m.Storage, builds+m.Payback.BuildTime
	}
	for _, standing := range p.Standing {
		byReason.PushdownTime += standing.Time
	}
	for _, c := range []struct {
		name      string
		got, want float64
		within    float64 // as a share
	}{
		{"pushdown time by day", float64(byDay.PushdownTime), float64(p.PushdownTime), 1e-6},
		{"pushdown time by reason", float64(byReason.PushdownTime), float64(p.PushdownTime), 1e-6},
		{"time saved by day", float64(byDay.Saved), float64(p.Saved), 1e-6},
		{"time saved by model", float64(byModel.Saved), float64(p.Saved), 1e-6},
		{"hits by model", float64(byModel.Hits), float64(p.Hits), 0},
		{"storage by model", float64(storage), float64(p.Storage), 0},
		{"build time by model", float64(builds), float64(p.BuildTime), 1e-6},
		{"the simulator's pushdown time", float64(p.PushdownTime), s.pushedDown.Seconds(), 1e-4},
		{"the simulator's storage", float64(p.Storage), float64(s.agentsBytes()), 0},
		{"the simulator's builds and looks", float64(p.BuildTime), (s.agentsBuilds() + s.Spent().Looks).Seconds(), 0.01},
	} {
		if c.want == 0 || math.Abs(c.got-c.want) > c.within*c.want {
			t.Errorf("%s: got %v, want %v", c.name, c.got, c.want)
		}
	}
}

// agentsBytes has all of the agent's models, and the indexes that it gave to RETURNS.
func (c *cluster) agentsBytes() (bytes int64) {
	for _, m := range c.Models() {
		for _, x := range m.Indexes {
			if m.Owner == account || m.Name == "RETURNS" && x.Origin == kylintest.Recommended {
				bytes += x.Bytes
			}
		}
	}
	return bytes
}

func (c *cluster) agentsBuilds() (total time.Duration) {
	for _, job := range c.Jobs() {
		if job.Submitter == account {
			total += job.Worked
		}
	}
	return total
}
