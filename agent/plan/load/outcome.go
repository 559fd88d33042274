package load

import (
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Outcome says how a job has ended, and why. A job that has vanished is the zero job, and a model that has gone is nil.
func Outcome(record state.JobRecord, job kylinapi.Job, m *state.Model) (state.Outcome, string) {
	switch why := record.Discarded; {
	case job.Status == kylinapi.JobFinished:
		return state.Finished, "took " + human.Duration(job.Duration.Duration())
	case why.Reason == reason.BuildFailed:
		return state.Failed, why.Detail
	case why.Exists():
		return state.Cancelled, why.Explain()
	case m == nil && record.Kind != state.Sample:
		return state.Cancelled, "its model was deleted"
	case job.Status == kylinapi.JobDiscarded:
		return state.Failed, "somebody discarded the job"
	}
	return state.Failed, "the job has vanished from Kylin"
}
