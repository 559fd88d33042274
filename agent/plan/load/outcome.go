package load

import (
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// DiscardedByPerson reports whether somebody ended a job that was still wanted. Kylin discards a job by itself
// once its segments or all of its indexes have gone.
func DiscardedByPerson(record state.JobRecord, job kylinapi.Job, m *state.Model) bool {
	if job.Status != kylinapi.JobDiscarded || record.Discarded.Exists() || m == nil || m.Broken() {
		return false
	}
	lostSegment := slices.ContainsFunc(record.Segments, func(id string) bool {
		return !slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool { return s.ID == id })
	})
	return !lostSegment && (len(record.Indexes) == 0 || slices.ContainsFunc(record.Indexes, func(id int64) bool { return m.Index(id) != nil }))
}

// Outcome says how a job has ended, and why. A job that has vanished is the zero job, and a model that has gone is nil.
func Outcome(record state.JobRecord, job kylinapi.Job, m *state.Model) (state.Outcome, string) {
	switch why := record.Discarded; {
	case job.Status == kylinapi.JobFinished:
		note := "took " + human.Duration(job.Duration.Duration())
		if estimate := record.Estimate.BuildTime(); estimate > 0 {
			note += ", estimated " + human.Duration(estimate)
		}
		return state.Finished, note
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
