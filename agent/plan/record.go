package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// ModelRecord is what the ledger remembers of a model: what Kylin cannot tell, and what was last seen.
type ModelRecord struct {
	Ref
	Own       bool      `json:"own"`
	Graph     Graph     `json:"graph"`
	FirstSeen time.Time `json:"first_seen"`
	Derives   []string  `json:"derives,omitzero"`   // the joined tables whose snapshots its indexes could answer with
	Submitted bool      `json:"submitted,omitzero"` // an administrator asked for it, so its table may be live

	Online    bool            `json:"online"`
	Broken    bool            `json:"broken,omitzero"`
	Loaded    time.Time       `json:"loaded,omitzero"`     // its data is no older
	LastBuild kylinapi.Millis `json:"last_build,omitzero"` // as of Loaded
	Storage   int64           `json:"storage,omitzero"`
	Usage     int64           `json:"usage,omitzero"`
	Shrank    time.Time       `json:"shrank,omitzero"` // when an index was last seen to have gone
	Hold      Cause           `json:"hold,omitzero"`   // why the last run left a build or a recommendation alone

	// Offline is why the agent took it offline. OfflineBuild is the model's last build at that moment:
	// a later one switched it online, so if it is offline after that, a person did it.
	Offline      Cause           `json:"offline,omitzero"`
	OfflineBuild kylinapi.Millis `json:"offline_build,omitzero"`

	Failures int       `json:"failures,omitzero"` // builds in a row
	Failure  string    `json:"failure,omitzero"`
	FailedAt time.Time `json:"failed_at,omitzero"`
	// AdditionFails means that those builds added indexes to data that is loaded, so refreshes need not back off.
	AdditionFails bool `json:"addition_fails,omitzero"`

	Gone   reason.Reason `json:"gone,omitzero"` // why it no longer exists
	GoneAt time.Time     `json:"gone_at,omitzero"`
	Cost   time.Duration `json:"cost,omitzero"` // its refresh time over unused_after, when it was retired

	Indexes map[int64]IndexRecord `json:"indexes"` // nil until they have been seen
}

// IndexRecord is what the ledger remembers of an index.
type IndexRecord struct {
	Usage     int64     `json:"usage,omitzero"`
	Probes    int64     `json:"probes,omitzero"` // the agent's own hits that Usage does not show yet
	Idle      time.Time `json:"idle"`            // it has been seen able to answer, and unread, since then
	LastRead  time.Time `json:"last_read,omitzero"`
	HitsFrom  time.Time `json:"hits_from,omitzero"` // its earlier hits say too little: it could not answer, or another index did
	Owed      bool      `json:"owed,omitzero"`      // the agent added it, and has yet to build it
	Requested bool      `json:"requested,omitzero"` // an administrator restored it
	Replaced  bool      `json:"replaced,omitzero"`  // a base index that the agent's addition locked
	Returned  bool      `json:"returned,omitzero"`  // it was dropped once and asked for again

	Fate reason.Reason `json:"fate,omitzero"`
	Due  time.Time     `json:"due,omitzero"` // when it goes, unless it is read
}

// JobRecord is a job of the agent's whose end has not been seen.
type JobRecord struct {
	ID        string             `json:"id"`
	Model     Ref                `json:"model"`
	Kind      Kind               `json:"kind"`
	Submitted time.Time          `json:"submitted"`
	Status    kylinapi.JobStatus `json:"status"`
	Resumed   bool               `json:"resumed,omitzero"`
	Discarded Cause              `json:"discarded,omitzero"` // by the agent
}

// Definition is a dropped index, saved so that it can be restored and known again.
type Definition struct {
	Model      Ref             `json:"model"`
	Fact       string          `json:"fact"`
	ID         int64           `json:"id"`
	Table      bool            `json:"table"`
	Origin     indexopt.Origin `json:"origin"`
	Dimensions []string        `json:"dimensions"`
	Measures   []string        `json:"measures"`
	ShardBy    []string        `json:"shard_by"`
	Size       int64           `json:"size"`
	Reason     reason.Reason   `json:"reason"`
	Dropped    time.Time       `json:"dropped"`
}

// Define returns the definition to save before x is dropped.
func (f Facts) Define(m *Model, x Index, why reason.Reason) Definition {
	return Definition{Model: m.Ref(), Fact: m.Record.Graph.Fact, ID: x.ID, Table: x.Table, Origin: x.Origin,
		Dimensions: x.Dimensions, Measures: x.Measures, ShardBy: x.ShardBy, Size: x.Size, Reason: why, Dropped: f.Now}
}

// Signature is the same for indexes that answer the same queries, whatever their model and id.
func (d Definition) Signature() string {
	return d.Fact + "|" + dimensionKey(d.Table, d.Dimensions) + "|" + strings.Join(slices.Sorted(slices.Values(d.Measures)), ",")
}

func dimensionKey(table bool, dimensions []string) string {
	names := make([]string, len(dimensions))
	for i, name := range dimensions {
		// Kylin names a computed column anew in each proposal.
		names[i], _, _ = strings.Cut(name, "CC_AUTO")
	}
	slices.Sort(names)
	if table {
		return "rows:" + strings.Join(names, ",")
	}
	return strings.Join(names, ",")
}
