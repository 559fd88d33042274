package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

// Days is how long [Weeks] simulates: enough for an index to go unread for unused_after.
const Days = 49

// Weeks has the agent run every morning, while reports come and go and the tables grow, and returns its report.
func Weeks(ctx context.Context, progress func(string)) (r report.Report, err error) {
	s, err := newSimulation(Days, 10*time.Minute, nil)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	for number := range Days {
		progress(fmt.Sprintf("simulating day %d of %d", number+1, Days))
		s.dawn(number)
		if _, err := s.run(ctx); err != nil {
			return r, err
		}
	}
	r, err = report.Load(s.agent.Settings(), s.clock.Now())
	r.Simulated = true
	return r, err
}
