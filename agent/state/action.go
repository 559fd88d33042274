package state

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Kind is a way of changing Kylin.
type Kind string

// Every write that the agent makes is one of these.
const (
	Create       Kind = "create"
	Extend       Kind = "extend"
	Approve      Kind = "approve"
	Configure    Kind = "configure"
	Build        Kind = "build"
	Refresh      Kind = "refresh"
	Merge        Kind = "merge"
	Partition    Kind = "partition"
	Tile         Kind = "cut_segments"
	Withdraw     Kind = "withdraw"
	VoidCache    Kind = "void_cache"
	Resume       Kind = "resume"
	Discard      Kind = "discard"
	TakeOffline  Kind = "take_offline"
	BringOnline  Kind = "bring_online"
	Drop         Kind = "drop"
	Retire       Kind = "retire"
	Restore      Kind = "restore"
	Sample       Kind = "sample"
	CleanStorage Kind = "clean_storage"
)

// Ref names a model. One that is yet to be created has no id, and its name lacks the number.
// For Sample it names a table.
type Ref struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
}

// Action is one write. The journal keeps it, with enough to tell afterwards whether it happened.
type Action struct {
	Kind Kind `json:"kind"`
	Cause
	Model Ref `json:"model,omitzero"`

	SQL       []string      `json:"-"` // has literals
	Shapes    []sqlshape.ID `json:"shapes,omitzero"`
	Seed      bool          `json:"seed,omitzero"`      // Create makes only the joins, and the shapes extend it afterwards
	Submitted bool          `json:"submitted,omitzero"` // an administrator asked for one of the shapes
	Fact      string        `json:"fact,omitzero"`
	Existing  []string      `json:"existing,omitzero"` // Create: the models on that table beforehand
	Adds      []Added       `json:"adds,omitzero"`
	Item      int64         `json:"item,omitzero"` // Approve: the recommendation

	Indexes     []int64      `json:"indexes,omitzero"`
	Segments    []string     `json:"segments,omitzero"`
	Days        source.Spans `json:"days,omitzero"`         // of those segments; for Tile, of the ones to add in their place
	NewWork     bool         `json:"new_work,omitzero"`     // it counts against daily_build_time
	AddsIndexes bool         `json:"adds_indexes,omitzero"` // to data that is loaded
	AllIndexes  bool         `json:"all_indexes,omitzero"`  // Refresh builds the unbuilt ones too
	Job         string       `json:"job,omitzero"`
	Tag         string       `json:"tag,omitzero"`

	Settings  map[string]string  `json:"settings,omitzero"` // an empty value removes the override
	Partition kylinapi.Partition `json:"partition,omitzero"`

	Run     int64   `json:"run,omitzero"` // whose action it is, for `undo`
	Outline Outline `json:"-"`

	Patience time.Duration `json:"-"` // how long it may take effect after a lost reply, if it is known to be slow

	Restores *Definition   `json:"restores,omitzero"`
	Dropped  []Definition  `json:"-"`             // saved with the intent
	Cost     time.Duration `json:"cost,omitzero"` // Retire: refresh time over unused_after
}

// Added is an index that an action should add, known by its model and its dimensions.
type Added struct {
	ModelID    string `json:"model_id"`
	Dimensions string `json:"dimensions"`
}

// IsJob reports whether the action submits a job.
func (k Kind) IsJob() bool { return k.JobName() != "" }

// Protective reports whether the action only keeps old data from answering, and so must not wait for anything.
func (a Action) Protective() bool {
	return a.Kind == TakeOffline || a.Kind == Discard || a.Kind == Withdraw || a.Kind == VoidCache || a.Settings[MarkOffline] != ""
}

// Models lists the ids of the existing models that the action changes.
func (a Action) Models() (ids []string) {
	if a.Model.ID != "" && a.Kind != Create {
		ids = append(ids, a.Model.ID)
	}
	for _, add := range a.Adds {
		if !slices.Contains(ids, add.ModelID) {
			ids = append(ids, add.ModelID)
		}
	}
	return ids
}

// IsSetIn reports whether a model with this configuration has the action's settings, and neither merges nor expires segments by itself.
func (a Action) IsSetIn(c kylinapi.ModelConfig) bool {
	for key, value := range a.Settings {
		if c.Overrides[key] != value {
			return false
		}
	}
	return c.AutoMerge != nil && !*c.AutoMerge && c.Retention != nil && !c.Retention.Enabled
}

// Exists reports whether there is something to do.
func (a Action) Exists() bool { return a.Kind != "" }

// AddedTo names an index that a model is to gain.
func AddedTo(modelID string, x indexopt.Index) Added {
	return Added{modelID, dimensionKey(x.Table, x.Dimensions)}
}

// Outcome is how a write or a job turned out.
type Outcome string

// The outcomes of a write, then those of a job that has ended.
const (
	Planned Outcome = "planned" // in a dry run
	Pending Outcome = "pending" // sent, and not known to have happened
	Done    Outcome = "done"
	NotDone Outcome = "not_done"

	Finished  Outcome = "finished"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled" // by the agent, with no fault of the job's
)

// Segment is the segment of a refresh, which always has just one.
func (a Action) Segment() string { return strings.Join(a.Segments, "") }

// Subjects lists what the action changes: its models, or the table of a new one.
func (a Action) Subjects() []string {
	if a.Kind == Create {
		return []string{a.Fact}
	}
	return a.Models()
}
