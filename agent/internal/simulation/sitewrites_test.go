package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// follow takes in a project's jobs, and the changes to its models.
func (s *site) follow(p *kylintest.Project) {
	for _, j := range p.Jobs() {
		if _, known := s.jobs[j.ID]; !known {
			s.event("job: "+j.Kind, j.Model, j.IndexIDs, " in ", j.Segments, " as ", j.ID[:8])
			s.checkSiteJob(p, j)
			s.loadDuring(p, j)
		} else if s.jobs[j.ID] != j.Status && !active(j) {
			s.event("job is "+j.Status, j.ID[:8])
			s.stayAwake()
			if !agents(j) {
				s.meddled = time.Now()
			}
		}
		s.jobs[j.ID] = j.Status
	}
	changes := p.Changes()
	for _, c := range changes[s.seen[p.Name()]:] {
		if c.Segment.ID == "" {
			s.event(string(c.Kind), c.Model)
		} else {
			s.event(string(c.Kind), c.Model, " ", c.Segment.From.In(s.zone).Format(time.DateOnly), " to ", c.Segment.To.In(s.zone).Format(time.DateOnly))
		}
		s.checkSiteChange(p, c)
	}
	s.seen[p.Name()] = len(changes)
}

func agents(j kylintest.Job) bool { return strings.Contains(j.Tag, state.TagPrefix) }

// loadDuring changes the source while a job reads it.
func (s *site) loadDuring(p *kylintest.Project, j kylintest.Job) {
	var odds float64
	switch {
	case j.Kind == "INDEX_MERGE" && s.tally["job: "+j.Kind] <= 2: // they are rare, so this goes on after the storm
		odds = 0.7
	case s.stormy:
		odds = 0.12
	}
	for _, f := range s.facts {
		if f.project == p && f.name == j.Tables[0].Name && s.chance(odds) {
			s.after(s.between(0, 20*time.Second), oneOf(s, func() { s.changeSource(f) }, func() { s.changeSource(f) }, s.beginSpell))
		}
	}
}

func (s *site) checkSiteJob(p *kylintest.Project, j kylintest.Job) {
	if !agents(j) {
		return
	}
	if j.ReadsSource && j.SourceBytes > maxSourceSize*1.1 { // it can only be estimated
		s.violate(costIsBounded, "a job on %s reads %d bytes", j.Model, j.SourceBytes)
	}
	s.unfollowed = s.unfollowed || s.blindTable == j.Tables[0].Name // it has no fingerprint, and the next run refreshes it
	s.checkOrders("a job", j.Model, j.Created)
	for _, project := range s.projects {
		for _, other := range project.Jobs() {
			if (project == p || s.oneJobInAll) && other.ID != j.ID && agents(other) && active(other) && s.hinderedAt.Before(other.Created.Add(-time.Minute)) {
				s.violate(costIsBounded, "job %s starts beside job %s", j.ID[:8], other.ID[:8])
			}
		}
	}
	for _, d := range p.Differences() {
		if strings.HasPrefix(d.Model, blogPrefix) { // the agent does not follow the source of a person's model
			continue
		}
		if j.Kind == "INDEX_BUILD" && slices.Contains(j.SegmentIDs, d.SegmentID) && time.Since(d.Since) > grace && s.hinderedAt.Before(d.Since) {
			s.violate(answersStayRight, "%s gains an index beside others that lack the change to %s %s at %s", j.Model, d.Table, d.Partition, stamp(d.Since))
		}
	}
}
