package plan

import (
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// largeJob is the source size from which a job's time says more about the data than about starting Spark.
const largeJob = 1 << 30

// Estimate says what it should cost to build some indexes from this much of the source.
func (p *Planner) Estimate(sourceBytes int64, indexes int) state.Estimate {
	e := state.Estimate{SourceBytes: sourceBytes, BuildSeconds: state.Seconds(p.buildTime(sourceBytes))}
	if indexes > 0 { // indexShare goes through all models, which is too slow to do for each refresh
		e.StorageBytes = int64(float64(sourceBytes) * float64(indexes) * p.indexShare())
	}
	return e
}

// buildTime is the time of the quickest small job, plus the time for each byte that the large jobs took.
func (p *Planner) buildTime(sourceBytes int64) time.Duration {
	var start time.Duration
	for _, job := range p.JobCosts {
		if job.Bytes < largeJob && (start == 0 || job.Took < start) {
			start = job.Took
		}
	}
	var took, bytes float64
	for _, job := range p.JobCosts {
		if job.Bytes >= largeJob {
			took, bytes = took+float64(max(job.Took-start, 0)), bytes+float64(job.Bytes)
		}
	}
	if bytes == 0 {
		return start
	}
	return start + time.Duration(min(took/bytes*float64(sourceBytes), float64(365*Day)))
}

// indexShare is the mean size of the project's built indexes, as a share of their source.
func (p *Planner) indexShare() float64 {
	var stored, read float64
	for _, m := range p.Models {
		for _, x := range m.Indexes {
			if x.Built && m.Source > 0 {
				stored, read = stored+float64(x.Size), read+float64(m.Source)
			}
		}
	}
	return stored / max(read, 1)
}
