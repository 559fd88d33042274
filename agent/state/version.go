package state

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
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
const (
	entryVersion    = "/entry"
	segmentsVersion = "/segments"
	indexesVersion  = "/indexes"
)

// incomplete is the one version of all the states in which the segments of one of the agent's models leave a gap.
const incomplete = 2

// ListVersions returns the versions in a list of models. If only is given, the list is of that one model.
func (p *Project) ListVersions(listed []kylinapi.Model, only string) map[string]uint64 {
	versions := map[string]uint64{}
	for id, r := range p.Records.rows {
		if r.Gone == "" && (only == "" || only == id) {
			versions[id+entryVersion] = 0 // unless it is listed
		}
	}
	for _, m := range listed {
		versions[m.ID+entryVersion] = versionOf(m.Online(), m.Partition.Column, m.LastBuild)
	}
	return versions
}

// DetailVersions returns the versions of a model's segments and, if they were read, its indexes.
func DetailVersions(m *Model, segments []kylinapi.Segment, indexes []Index) map[string]uint64 {
	id := m.ID
	versions := map[string]uint64{id + segmentsVersion: 1}
	for _, s := range segments {
		if s.Ready() {
			versions[id+segmentsVersion] += versionOf(s.ID, s.Indexes)
		}
	}
	if m.Own() && !coversAllTime(segments) {
		versions[id+segmentsVersion] = incomplete
	}
	if indexes != nil {
		versions[id+indexesVersion] = 1
	}
	for _, x := range indexes {
		versions[id+indexesVersion] += versionOf(x.ID, x.Built, x.Locked)
	}
	return versions
}

func coversAllTime(segments []kylinapi.Segment) bool {
	segments = slices.SortedFunc(slices.Values(segments), func(a, b kylinapi.Segment) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
	upTo := kylinapi.Millis((24 * time.Hour).Milliseconds()) // the first day starts later west of UTC
	for _, s := range segments {
		if s.Ready() && s.Range.Start <= upTo {
			upTo = max(upTo, s.Range.End)
		}
	}
	return upTo == math.MaxInt64 || source.DayOf(upTo.Time().UTC()) == source.Last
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

// ExpectWrite comes before a write that may bring back a state that was just replaced, or pass through states that nobody reads.
func (p *Project) ExpectWrite(a Action) {
	m := p.find(a.Model.ID)
	switch {
	case m == nil:
	case a.Kind == TakeOffline, a.Kind == BringOnline:
		p.allow(m.ID+entryVersion, versionOf(a.Kind == BringOnline, m.Partition.Column, m.LastBuild))
	case a.Kind == Tile:
		p.allow(m.ID+segmentsVersion, incomplete)
		p.SeeVersions(map[string]uint64{m.ID + segmentsVersion: incomplete})
	case a.Kind == Withdraw:
		after := slices.Clone(m.Segments)
		for i := range after {
			if slices.Contains(a.Segments, after[i].ID) {
				after[i].Indexes = 0
			}
		}
		p.allow(m.ID+segmentsVersion, DetailVersions(m, after, nil)[m.ID+segmentsVersion])
	}
}

func (p *Project) allow(key string, version uint64) {
	v := p.Versions.Get(key)
	v.Replaced = maps.Clone(v.Replaced)
	delete(v.Replaced, version)
	p.Versions.Put(key, v)
}

// JustChanged reports whether some node may have yet to see a change to a model.
func (p *Project) JustChanged() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Versions.rows)), p.isNew)
}

// JustBuilt is [Project.JustChanged] for the changes that can make a query hit: those to a job, or to a model's entry in the list.
func (p *Project) JustBuilt() bool {
	for key, v := range p.Versions.rows {
		if p.isNew(v) && !strings.HasSuffix(key, segmentsVersion) && !strings.HasSuffix(key, indexesVersion) {
			return true
		}
	}
	return false
}

func (p *Project) isNew(v Version) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v.Replaced)), func(at time.Time) bool { return p.Now().Sub(at).Abs() < Lag })
}

// Behind reports whether segments lack a build that the model's entry in the list has just shown.
func (p *Project) Behind(m *Model, segments []kylinapi.Segment) bool {
	return m.Own() && m.LastBuild > m.Record.LastBuild && p.isNew(p.Versions.Get(m.ID+entryVersion)) &&
		!slices.ContainsFunc(segments, func(s kylinapi.Segment) bool { return s.LastBuild >= m.LastBuild })
}

// ForgetVersions forgets those of the models that are gone, and of the jobs that no node can list any more.
func (p *Project) ForgetVersions() {
	for key, v := range p.Versions.all() {
		if id, _, _ := strings.Cut(key, "/"); p.find(id) == nil && p.Now().Sub(v.Replaced[0]).Abs() >= Lag {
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
