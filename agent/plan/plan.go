// Package plan decides what the agent does. It is pure: [Facts] go in, and actions come out, with a
// named reason for each and for all that is left alone. Where a decision needs a query to be run, the
// plan lists it as a [Probe], and is made again once the answer is among the facts.
package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Facts are all that is known of one project.
type Facts struct {
	Now       time.Time     // by Kylin's clock, as are all times here
	Started   time.Time     // of this run
	RunGap    time.Duration // the longest wait for the next run, or 0 if there is no schedule
	Settings  config.Project
	Account   string
	Kylin     kylinapi.ProjectConfig
	Models    []*Model
	Gone      []*ModelRecord // the agent's models that no longer exist
	Live      map[string]workload.Live
	Snapshots map[string]time.Time // when each table that has a lookup snapshot got it
	Findings  map[string]Finding   // by the probe's SQL
}

// Cause is a reason with its particulars. The zero Cause means that nothing stands in the way.
type Cause struct {
	Reason reason.Reason `json:"reason,omitzero"`
	Detail string        `json:"detail,omitzero"`
}

// Is reports whether there is a cause.
func (c Cause) Is() bool { return c.Reason != "" }

// Model returns the model with that id, or nil.
func (f Facts) Model(id string) *Model {
	return find(f.Models, func(m *Model) bool { return m.ID == id })
}

// Named returns the model with that name in any letter case, or nil.
func (f Facts) Named(name string) *Model {
	return find(f.Models, func(m *Model) bool { return strings.EqualFold(m.Name, name) })
}

// banned finds a table that must not be frozen in an index. Submitting a query lifts the ban on a live one.
func (f Facts) banned(tables []string, submitted bool) Cause {
	if i := slices.IndexFunc(tables, f.Settings.Pushdown.ExcludeTables.Match); i >= 0 {
		return Cause{reason.ExcludedTable, tables[i]}
	} else if submitted {
		return Cause{}
	}
	return f.liveAmong(tables)
}

// liveAmong finds a table that is loaded all day. The first table is the fact table.
func (f Facts) liveAmong(tables []string) Cause {
	for i, table := range tables {
		if live := f.Live[table]; !live.Direct.IsZero() || (i == 0 && !live.Joined.IsZero()) {
			return liveTable(table)
		}
	}
	return Cause{}
}

func liveTable(table string) Cause {
	return Cause{reason.LiveTable, table + " is asked about the current day"}
}

func (f Facts) verdict(c Cause, m Ref) workload.Verdict {
	return workload.Verdict{Reason: c.Reason, Detail: c.Detail, ModelID: m.ID, Model: m.Name, Decided: f.Now}
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
