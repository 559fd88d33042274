package state

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Lag is how far a node of Kylin's may be behind the others.
const Lag = 8 * time.Second

// Version is the latest state in which something of a model was read, with the states that it has replaced within [Lag].
type Version struct {
	Now      uint64               `json:"now"`
	Replaced map[uint64]time.Time `json:"replaced,omitzero"`
}

func versionOf(parts ...any) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, parts...)
	return hash.Sum64()
}

// The things of a model that are read separately.
var versionKinds = [...]string{"/entry", "/segments", "/indexes"}

// ListVersions returns the versions in a list of models. If only is given, the list is of that one model.
func (p *Project) ListVersions(listed []kylinapi.Model, only string) map[string]uint64 {
	versions := map[string]uint64{}
	for id, r := range p.Records.rows {
		if r.Gone == "" && (only == "" || only == id) {
			versions[id+versionKinds[0]] = 0 // unless it is listed
		}
	}
	for _, m := range listed {
		versions[m.ID+versionKinds[0]] = versionOf(m.Online(), m.Partition.Column, m.LastBuild)
	}
	return versions
}

// DetailVersions returns the versions of a model's segments and, if they were read, its indexes.
func DetailVersions(id string, segments []kylinapi.Segment, indexes []Index) map[string]uint64 {
	versions := map[string]uint64{id + versionKinds[1]: 1}
	for _, s := range segments {
		if s.Ready() {
			versions[id+versionKinds[1]] += versionOf(s.ID, s.Indexes)
		}
	}
	if indexes != nil {
		versions[id+versionKinds[2]] = 1
	}
	for _, x := range indexes {
		versions[id+versionKinds[2]] += versionOf(x.ID, x.Built, x.Locked)
	}
	return versions
}

// SeeVersions takes in what a read showed. If any of it has just been replaced, the read proves nothing, and it reports false.
func (p *Project) SeeVersions(read map[string]uint64) bool {
	now := p.Now()
	recent := func(at time.Time) bool { return now.Sub(at).Abs() < Lag }
	for key, version := range read {
		if recent(p.Versions.Get(key).Replaced[version]) {
			return false
		}
	}
	for key, version := range read {
		old := p.Versions.Get(key)
		if old.Now == version {
			continue
		}
		replaced := map[uint64]time.Time{old.Now: now} // at first that is 0, which is how a new model was missing
		for version, at := range old.Replaced {
			if recent(at) {
				replaced[version] = at
			}
		}
		p.Versions.Put(key, Version{version, replaced})
	}
	return true
}

// NoteWrite comes before the agent changes a model, which may bring an earlier state back.
func (p *Project) NoteWrite(id string) {
	for _, kind := range versionKinds {
		if v := p.Versions.Get(id + kind); len(v.Replaced) > 0 {
			p.Versions.Put(id+kind, Version{Now: v.Now})
		}
	}
}

// ForgetVersions forgets those of the models that are gone.
func (p *Project) ForgetVersions() {
	for key := range p.Versions.all() {
		if id, _, _ := strings.Cut(key, "/"); p.find(id) == nil {
			p.Versions.Delete(key)
		}
	}
}

// Shows reports whether what was read of the model has the work of a job that has finished.
func (m *Model) Shows(job kylinapi.Job, record JobRecord) bool {
	return m.Broken() || m.Hidden || m.LastBuild >= job.Created &&
		slices.ContainsFunc(m.Segments, func(s kylinapi.Segment) bool { return s.LastBuild >= job.Created }) &&
		!slices.ContainsFunc(record.Indexes, func(id int64) bool { return m.Index(id) != nil && !m.Index(id).Built })
}
