package kylintest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// past is a project as it was before a write, which some nodes go on showing for a while.
type past struct {
	until   time.Time
	project *Project
}

// beforeWrite keeps what lagging nodes will show.
func (p *Project) beforeWrite(at time.Time) {
	k := p.kylin
	p.pasts = keep(p.pasts, func(old past) bool { return old.until.After(k.now) })
	if until := at.Add(k.faults.Lag); k.faults.Lag > 0 && until.After(k.now) {
		p.pasts = append(p.pasts, past{until, p.frozen()})
	}
}

// lagging is the project without the writes that a node has yet to hear of.
func (p *Project) lagging() *Project {
	for _, old := range p.pasts {
		if old.until.After(p.kylin.now) {
			return old.project
		}
	}
	return p
}

// view is the project as the node that took the call sees it. History and queries never lag.
func (c *call) view(p *Project) *Project {
	switch {
	case c.route.traits&writes != 0:
		p.beforeWrite(c.kylin.now)
	case c.lags && c.route.name != "GET /query/history_queries" && (c.request.Method == http.MethodGet || c.route.name == "POST /query/detection"):
		return p.lagging()
	}
	return p
}

// frozen copies what writes change: models, their segments, and jobs that have not ended.
func (p *Project) frozen() *Project {
	frozen := *p
	frozen.pasts = nil
	models, segments := map[*model]*model{}, map[*segment]*segment{}
	var segmentOf func(*segment) *segment
	segmentOf = func(s *segment) *segment {
		if segments[s] == nil {
			copied := *s
			segments[s], copied.data = &copied, maps.Clone(s.data)
			if s.replaces != nil {
				copied.replaces = collect(s.replaces, segmentOf)
			}
		}
		return segments[s]
	}
	frozen.models = collect(p.models, func(m *model) *model {
		copied := m.draft()
		copied.project, copied.overrides, copied.pending = &frozen, maps.Clone(m.overrides), slices.Clone(m.pending)
		copied.segments, models[m] = collect(m.segments, segmentOf), copied
		return copied
	})
	frozen.jobs = collect(p.jobs, func(j *job) *job {
		if j.final() {
			return j
		}
		copied := *j
		copied.project, copied.model, copied.indexes, copied.segments = &frozen, models[j.model], maps.Clone(j.indexes), collect(j.segments, segmentOf)
		return &copied
	})
	frozen.unfinished = keep(frozen.jobs, func(j *job) bool { return !j.final() })
	return &frozen
}

// lateCall is a request that a proxy gave up on, and that Kylin has yet to serve.
type lateCall struct {
	at   time.Time
	call *call
}

// serveLateCalls plays those that are due by now, each at its own time.
func (k *Kylin) serveLateCalls(now time.Time) {
	for len(k.late) > 0 && !k.late[0].at.After(now) {
		due := k.late[0]
		k.late = k.late[1:]
		k.advance(due.at)
		due.call.handle()
	}
}

func (k *Kylin) serveLater(c call, delay time.Duration) {
	defer k.enter().Unlock()
	c.reply = &reply{header: http.Header{}}
	k.late = append(k.late, lateCall{k.now.Add(delay), &c})
	slices.SortStableFunc(k.late, func(a, b lateCall) int { return a.at.Compare(b.at) })
}

// DenyQueries takes the right to run SQL (DATA_QUERY) from a user, or gives it back. The user's role stays.
func (p *Project) DenyQueries(user string, denied bool) {
	defer p.kylin.enter().Unlock()
	p.denied[strings.ToUpper(user)] = denied
}

func (p *Project) mayQuery(a *account) bool {
	return p.roleOf(a) != NoRole && !p.denied[strings.ToUpper(a.Name)]
}

// queryable finds a project in which the caller can run SQL.
func (c *call) queryable(name string) *Project {
	p := c.project(name, Read)
	if !p.mayQuery(c.account) {
		denyAccess()
	}
	if c.kylin.faults.JobNodeOnly {
		refuse("KE-040023202", "The job node is unavailable for queries. Please select a query node.")
	}
	return p
}

// Recreate deletes the project and makes one of the same name, with the same settings, rights and tables.
// It has a new id, and no models, snapshots, jobs or history.
func (p *Project) Recreate() {
	defer p.kylin.enter().Unlock()
	for _, m := range p.models {
		m.delete("")
	}
	for _, t := range p.tables {
		t.snapshot = nil
	}
	for _, j := range p.jobs {
		if j.removed = true; !j.final() {
			j.discard(p.kylin.now)
		}
	}
	p.id, p.created, p.history, p.pasts = p.kylin.newID(), p.kylin.now, history{}, nil
}
