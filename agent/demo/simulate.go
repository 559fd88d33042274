package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// simulation is a stage with an agent on it, and a clock that they share.
type simulation struct {
	*stage
	agent *agent.Agent
	clock *jumpingClock
	first time.Time // the first run
}

// newSimulation starts early enough for the last of so many daily runs to lie in the past.
func newSimulation(runs int, stride time.Duration, progress func(string)) (*simulation, error) {
	const runAt, longestRun = 6 * time.Hour, 3 * time.Hour
	last := time.Now().Add(-runAt - longestRun).Truncate(day).Add(runAt)
	s := &simulation{clock: &jumpingClock{stride: stride}, first: last.Add(-time.Duration(runs-1) * day)}
	s.clock.set(s.first)
	var err error
	if s.stage, err = newStage(newCluster(s.clock.Now, s.clock.add, 1), 0); err != nil {
		return nil, err
	}
	settings, err := config.Load([]string{s.settingsFile()}, func(string) string { return "" })
	if err == nil {
		// A look beside the run would be charged for each jump of the clock.
		settings.Source.WatchEvery = day / 2
		s.agent, err = agent.New(settings, agent.Options{Clock: s.clock, Progress: progress})
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// dawn moves to the time of the run with that number, and returns how long the queries since the one before took.
func (s *simulation) dawn(number int) time.Duration {
	s.clock.set(s.first.Add(time.Duration(number) * day))
	return s.askAllDay(number, s.clock.Now())
}

// run is the agent's daily run, which finds the nightly load still under way.
func (s *simulation) run(ctx context.Context) (summary.Run, error) {
	if err := s.loadNightly(s.clock.Now()); err != nil {
		return summary.Run{}, err
	}
	run, err := s.agent.Run(ctx, "")
	if err == nil && run.Failed() {
		err = fmt.Errorf("the simulated run failed:\n%s", run.Text())
	}
	return run, errors.Join(err, context.Cause(ctx))
}
