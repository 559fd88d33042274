// Package state is what is known of a project, and how each event changes it. A [Project] takes the events.
// Planning gets only its [Facts], which are a copy, so a plan cannot change what is known.
package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Session is what stays the same during one command.
type Session struct {
	Started      time.Time     // by Kylin's clock, as are all times here
	RunGap       time.Duration // the longest wait for the next run, or 0 if there is no schedule
	Settings     config.Project
	Account      string
	Installation Installation
	Task         Task
	Clock        Clock
}

// Task says how much a command does.
type Task int

// The tasks.
const (
	Run   Task = iota // all that is due
	Sync              // only keeps the agent's models right and fresh
	Round             // as Sync, but a change must settle before it is rebuilt
)

// Server is how Kylin is set up for the project.
type Server struct {
	kylinapi.ProjectConfig
	ProjectID string            `json:"project_id"`
	Role      kylinapi.Role     `json:"role"`
	Settings  map[string]string `json:"settings,omitzero"` // those of WatchedSettings that are set, in lower case
	SQLLimit  int               `json:"sql_limit"`         // how many queries one modelling request takes
	ZoneName  string            `json:"zone,omitzero"`
}

var zones sync.Map // by name, since loading one reads a file

// Zone is Kylin's time zone, or UTC if that is not known.
func (s Server) Zone() *time.Location {
	zone, ok := zones.Load(s.ZoneName)
	if !ok {
		parsed, _ := kylinapi.ParseZone(s.ZoneName)
		zone, _ = zones.LoadOrStore(s.ZoneName, cmp.Or(parsed, time.UTC))
	}
	return zone.(*time.Location)
}

// Facts are all that is known of one project at one moment.
type Facts struct {
	Session
	Now       time.Time
	Kylin     Server
	Models    []*Model       // by name
	Gone      []*ModelRecord // the agent's models that no longer exist, the latest first
	Jobs      []kylinapi.Job // unfinished, whoever submitted them
	OwnJobs   map[string]JobRecord
	Sources   map[string]Source // by table
	Spent     map[string]Spending
	Bans      map[string][]Ban
	Spoiled   map[string]int         // how many of a model's jobs this command has discarded for a change in the source
	Snapshots map[string]time.Time   // when each table that has a lookup snapshot got it
	Results   map[string]ProbeResult // by the probe's SQL
	Times     map[string]time.Time
	Halt      Cause // why nothing may start
	Vetoes    map[string]Veto
	Adoptions map[string]Adoption
	JobCosts  []JobCost
}

// Keys of [Facts.Times].
const (
	UsageMoved    = "usage_moved"   // when a usage counter was last seen to have moved
	UsageSeen     = "usage_seen"    // when the counters were last read
	UsageCounted  = "usage_counted" // Kylin is known to have been counting after this time
	SnapshotsRead = "snapshots_read"
	Looked        = "looked"    // the last round of the watch, or the last look at everything
	LastRun       = "last_run"  // when it began
	Watched       = "watched"   // the last look between runs
	Unwatched     = "unwatched" // set while nothing has looked between the last two runs, or since
	StoodDown     = "stood_down"
	HitsRead      = "hits_read" // how far the looks at history between runs have come
)

// Cause is a reason with its particulars. The zero Cause means that nothing stands in the way.
type Cause struct {
	Reason reason.Reason `json:"reason,omitzero"`
	Detail string        `json:"detail,omitzero"`
}

// Because makes a [Cause].
func Because(why reason.Reason, detail string) Cause { return Cause{why, detail} }

// Exists reports whether there is a cause.
func (c Cause) Exists() bool { return c.Reason != "" }

// Explain writes a cause for people, with the reason's name for looking it up.
func (c Cause) Explain() string {
	return fmt.Sprintf("%s (%s)", cmp.Or(c.Detail, c.Reason.Meaning()), cmp.Or(c.Reason, "new"))
}

// Model returns the model with that id, or nil.
func (f Facts) Model(id string) *Model {
	return Find(f.Models, func(m *Model) bool { return m.ID == id })
}

// Named returns the model with that name in any letter case, or nil.
func (f Facts) Named(name string) *Model {
	return Find(f.Models, func(m *Model) bool { return strings.EqualFold(m.Name, name) })
}

// Ours reports whether an index is the agent's to answer for.
func (f Facts) Ours(modelID string, index int64) bool {
	m := f.Model(modelID)
	return m != nil && (m.Record.Indexes[index].ByAgent || m.Own() && (m.Index(index) == nil || m.Index(index).Origin == indexopt.Recommended))
}

// Excluded reports whether a model is never touched.
func (f Facts) Excluded(m *Model) bool {
	return m.Hidden || (m.Type != "" && m.Type != "BATCH") || (!m.Own() && f.Settings.Models.Exclude.Match(m.Name))
}

// Readable lists the models that may be touched.
func (f Facts) Readable() []*Model {
	return slices.DeleteFunc(slices.Clone(f.Models), func(m *Model) bool { return m.Broken() || f.Excluded(m) })
}

// OwnsJob reports whether the agent submitted a job. The account alone does not tell, as it may be shared, and may have changed.
func (f Facts) OwnsJob(j kylinapi.Job) bool {
	_, recorded := f.OwnJobs[j.ID]
	m := f.Model(j.ModelID)
	return strings.HasPrefix(string(j.Tag), TagPrefix) && (strings.EqualFold(j.Submitter, f.Account) || recorded || m != nil && m.Own())
}

// FirstExpiry is when the first of the agent's models turns stale, or zero if none answers.
func (f Facts) FirstExpiry() (first time.Time) {
	for _, m := range f.Models {
		first = Earliest(first, m.Record.Expires(f.Settings.Models.StaleAfter))
	}
	return first
}

// Offline lists the ids of the models that are offline.
func (f Facts) Offline() (ids []string) {
	for _, m := range f.Models {
		if !m.Online() {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// AnyOnline reports whether one of these models is online.
func (f Facts) AnyOnline(ids []string) bool {
	return slices.ContainsFunc(f.Models, func(m *Model) bool { return m.Online() && slices.Contains(ids, m.ID) })
}

// Verdict is a decision on a shape, made now.
func (f Facts) Verdict(c Cause, m Ref) workload.Verdict {
	return workload.Verdict{Reason: c.Reason, Detail: c.Detail, ModelID: m.ID, Model: m.Name, Decided: f.Now}
}

// Find returns the first item that matches, or nil.
func Find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// Earliest returns the earlier of two times. The zero time stands for none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// The settings of Kylin's that can make an index answer wrongly, and that no override of a model's can pin.
const (
	MatchRulesKey     = "kylin.query.index-match-rules"
	PartialJoinKey    = "kylin.query.match-partial-inner-join-model"
	HeterogeneousKey  = "kylin.query.heterogeneous-segment-enabled"
	DimensionRangeKey = "kylin.query.dimension-range-filter-enabled"
	DryRunKey         = "kylin.query.dryrun-enabled"
	StorageTypeKey    = "kylin.storage.default-storage-type"
)

// WatchedSettings lists them.
var WatchedSettings = []string{MatchRulesKey, PartialJoinKey, HeterogeneousKey, DimensionRangeKey, DryRunKey, StorageTypeKey}

// Today is the date by Kylin's calendar.
func (f Facts) Today() source.Day { return source.DayOf(f.Now.In(f.Kylin.Zone())) }
