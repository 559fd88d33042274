package observe

import (
	"context"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// ActiveJobs counts the pending and running jobs of some projects. It leaves out a project that Kylin refuses
// to show, since one project must not hold up the others.
func (o *Observer) ActiveJobs(ctx context.Context, projects []string) (active int, err error) {
	for _, name := range projects {
		jobs, err := kylinapi.Collect(o.Project(name).Jobs(ctx, kylinapi.JobFilter{Statuses: []kylinapi.JobStatus{kylinapi.JobPending, kylinapi.JobRunning}}))
		if err != nil && !fault.Refused(err) {
			return 0, err
		}
		active += len(jobs)
	}
	return active, nil
}
