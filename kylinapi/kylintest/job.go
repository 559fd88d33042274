package kylintest

import (
	"cmp"
	"slices"
	"time"
)

// Job is a job as it really is.
type Job struct {
	Build
	ID, ModelID string
	// Status is PENDING, RUNNING, ERROR, STOPPED, FINISHED or DISCARDED.
	Status    string
	Submitter string
	// Tag is the JSON that was sent, if any.
	Tag       string
	Priority  int
	YarnQueue string
	// NamedIndexes and PartialBuild say whether batch_index_ids and partial_build were sent.
	NamedIndexes, PartialBuild bool
	SegmentIDs                 []string
	IndexIDs                   []int64
	Created, Started, Ended    time.Time
	// Worked is how long the job has been running, over all attempts.
	Worked  time.Duration
	Steered []Steering
}

// Steering is an action that someone took on a job.
type Steering struct {
	At         time.Time
	By, Action string
}

type job struct {
	Job
	project  *Project
	model    *model
	segments []*segment
	indexes  map[*index]bool
	sample   func() // in place of a model
	removed  bool

	stages   []Stage
	since    time.Time     // of the present status
	progress time.Duration // through the stages, as of since
	failing  bool
	cause    string // of the failure, if it lies in the source
	source   reading
	derived  map[*segment]map[*index]reading // what it takes from other indexes, or from a flat table
}

func (p *Project) enqueue(j *job, o order) *job {
	j.project, j.Project, j.Submitter, j.Tag = p, p.name, o.by, string(o.tag)
	j.Priority, j.YarnQueue, j.NamedIndexes, j.PartialBuild = o.priority, o.queue, len(o.indexIDs) > 0, o.partial
	j.Created = p.kylin.now
	j.become("PENDING", j.Created)
	p.jobs, p.unfinished = append(p.jobs, j), append(p.unfinished, j)
	return j
}

func (m *model) unfinishedJobs() []*job {
	return keep(m.project.unfinished, func(j *job) bool { return j.model == m })
}

// runJobs plays, in order of time, every start and end that is due.
func (p *Project) runJobs() {
	for len(p.unfinished) > 0 {
		j, at := p.nextJobEvent()
		if j == nil || at.After(p.kylin.now) {
			break
		}
		p.jobClock = at
		if j.Status == "PENDING" {
			j.start(at)
		} else {
			p.beforeWrite(at)
			j.end(at)
		}
	}
	p.jobClock = p.kylin.now
}

func (p *Project) nextJobEvent() (next *job, nextAt time.Time) {
	slots := p.limit("kylin.job.max-concurrent-jobs")
	for _, j := range p.unfinished {
		if j.Status == "RUNNING" {
			slots--
		}
	}
	for _, j := range p.unfinished {
		var at time.Time
		switch {
		case j.Status == "RUNNING":
			at = j.since.Add(j.goal() - j.progress)
		case j.Status == "PENDING" && slots > 0:
			at = later(j.since.Add(p.kylin.costs.PickUp), p.jobClock)
		default:
			continue
		}
		at = later(at, p.kylin.downUntil)
		if next == nil || cmp.Or(at.Compare(nextAt), j.Priority-next.Priority) < 0 {
			next, nextAt = j, at
		}
	}
	return next, nextAt
}

// goal is the progress at which this attempt ends. One that fails gets half of the remaining way.
func (j *job) goal() time.Duration {
	total := totalDuration(j.stages)
	if j.failing {
		return (j.progress + total) / 2
	}
	return total
}

// running is how long the job has been in its present stretch of work.
func (j *job) running(now time.Time) time.Duration {
	if j.Status != "RUNNING" {
		return 0
	}
	return now.Sub(j.since)
}

func (j *job) become(status string, at time.Time) {
	j.Worked += j.running(at)
	j.progress = min(j.progress+j.running(at), totalDuration(j.stages))
	j.Status, j.since = status, at
	if j.final() {
		j.Ended = at
		j.project.unfinished = keep(j.project.unfinished, func(other *job) bool { return other != j })
	}
}

func (j *job) final() bool { return j.Status == "FINISHED" || j.Status == "DISCARDED" }

func (j *job) start(at time.Time) {
	k := j.project.kylin
	j.Attempt++
	if j.stages == nil {
		if j.model != nil {
			j.prepare()
		}
		j.stages, j.source = slices.Clone(k.costs.Build(j.Build)), k.readingAt(at)
		if k.faults.SlowBuild != nil && len(j.stages) > 0 {
			j.stages[0].Duration += k.faults.SlowBuild(j.Build)
		}
	}
	j.cause = j.obstacle()
	j.failing = k.faults.FailBuild != nil && k.faults.FailBuild(j.Build) || j.cause != ""
	j.Started = cmp.Or(j.Started, at)
	j.become("RUNNING", at)
}

func (j *job) end(at time.Time) {
	switch {
	case j.failing:
		j.become("ERROR", at)
	case j.model == nil:
		j.become("FINISHED", at)
		j.sample()
	case j.orphaned():
		j.discard(at)
	default:
		j.become("FINISHED", at)
		j.publish()
	}
}

func (j *job) discard(at time.Time) {
	j.become("DISCARDED", at)
	for _, s := range j.segments {
		if !s.ready {
			j.model.removeSegment(s)
		}
	}
}

var steerable = map[string]map[string]bool{
	"PAUSE":   words("PENDING RUNNING"),
	"RESUME":  words("ERROR STOPPED"),
	"RESTART": words("RUNNING ERROR STOPPED"),
	"DISCARD": words("PENDING RUNNING ERROR STOPPED"),
}

// steer acts on all the jobs, or on none if one is in the wrong status.
func (k *Kylin) steer(by, action string, jobs []*job) {
	if steerable[action] == nil {
		refuse("KE-010043207", "The action %q is not one of RESUME, DISCARD, PAUSE and RESTART.", action)
	}
	for _, j := range jobs {
		if !steerable[action][j.Status] {
			refuse("KE-010032217", "Can't %s job %q, as it is %s.", action, j.ID, j.Status)
		}
	}
	for _, j := range jobs {
		j.Steered = append(j.Steered, Steering{k.now, by, action})
		switch action {
		case "PAUSE":
			j.become("STOPPED", k.now)
		case "DISCARD":
			j.discard(k.now)
		case "RESUME":
			j.become("PENDING", k.now)
		case "RESTART":
			j.become("PENDING", k.now)
			j.stages, j.progress = nil, 0
		}
	}
}

// listed reports whether REST still shows the job.
func (j *job) listed() bool {
	return !j.removed && (!j.final() || !j.Created.Before(j.project.kylin.retainedSince()))
}

func (p *Project) job(id string) *job {
	j := find(p.jobs, func(j *job) bool { return j.ID == id && j.listed() })
	if j == nil {
		refuse("KE-010032219", "Can't find job %q.", id)
	}
	return j
}
