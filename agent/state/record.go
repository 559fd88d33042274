package state

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// ModelRecord is what the ledger remembers of a model: what Kylin cannot tell, and what was last seen.
type ModelRecord struct {
	Ref
	Own       bool        `json:"own"`
	Graph     Graph       `json:"graph"`
	Partition string      `json:"partition,omitzero"` // its column
	FirstSeen time.Time   `json:"first_seen"`
	Derives   []string    `json:"derives,omitzero"`  // the joined tables whose snapshots its indexes could answer with
	Foreign   bool        `json:"foreign,omitzero"`  // it has another installation's mark
	Moving    *string     `json:"moving,omitzero"`   // the partition column that the agent is giving it
	Unpruned  bool        `json:"unpruned,omitzero"` // see PruningKey
	Reach     *source.Day `json:"reach,omitzero"`    // the first day that its queries ask for
	Watch     Watch       `json:"watch,omitzero"`
	Voided    time.Time   `json:"voided,omitzero"` // its cached answers
	Dark      time.Time   `json:"dark,omitzero"`   // it has answered nothing since then

	Replaced source.Spans `json:"replaced,omitzero"` // days that have held data, though their present segments may not have

	Online    bool            `json:"online"`
	Broken    bool            `json:"broken,omitzero"`
	Segments  []SegmentRecord `json:"segments,omitzero"`   // by range
	LastBuild kylinapi.Millis `json:"last_build,omitzero"` // as of Segments
	Storage   int64           `json:"storage,omitzero"`
	Usage     int64           `json:"usage,omitzero"`
	Shrank    time.Time       `json:"shrank,omitzero"` // when an index was last seen to have gone
	Hold      Cause           `json:"hold,omitzero"`   // why the last run left a build or a recommendation alone

	// Offline is why the agent took it offline. OfflineBuild is the model's last build at that moment:
	// a later one switched it online, so if it is offline after that, a person did it.
	Offline      Cause           `json:"offline,omitzero"`
	OfflineBuild kylinapi.Millis `json:"offline_build,omitzero"`
	Late         Cause           `json:"late,omitzero"` // see [Project.NoteLate]
	LateAt       time.Time       `json:"late_at,omitzero"`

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
	Columns string `json:"columns,omitzero"` // for people to read
	Size    int64  `json:"size,omitzero"`

	Usage     int64     `json:"usage,omitzero"`
	Probes    int64     `json:"probes,omitzero"` // the agent's own hits that Usage does not show yet
	Idle      time.Time `json:"idle"`            // it has been seen able to answer, and unread, since then
	LastRead  time.Time `json:"last_read,omitzero"`
	HitsFrom  time.Time `json:"hits_from,omitzero"` // its earlier hits say too little: it could not answer, or another index did
	ByAgent   bool      `json:"by_agent,omitzero"`  // the agent added it
	ToBuild   bool      `json:"owed,omitzero"`      // the agent has yet to build it
	WasBuilt  bool      `json:"was_built,omitzero"`
	Requested bool      `json:"requested,omitzero"` // an administrator restored it
	Replaced  bool      `json:"replaced,omitzero"`  // a base index that the agent's addition locked
	Returned  bool      `json:"returned,omitzero"`  // it was dropped once and asked for again

	Reason reason.Reason `json:"fate,omitzero"` // why it stays or goes
	Due    time.Time     `json:"due,omitzero"`  // when it goes, unless it is read
}

// ProbeResult is the answer to a probe.
type ProbeResult struct {
	Rows     int64     `json:"rows"`
	TimedOut bool      `json:"timed_out,omitzero"`
	Failure  string    `json:"failure,omitzero"`
	At       time.Time `json:"at"`
}

// HasData reports whether any segment is built.
func (r *ModelRecord) HasData() bool {
	return slices.ContainsFunc(r.Segments, func(s SegmentRecord) bool { return s.Built })
}

// Loaded reports whether the model has had its first load.
func (r *ModelRecord) Loaded() bool {
	for _, x := range r.Indexes {
		if x.WasBuilt {
			return true
		}
	}
	return r.HasData()
}

// HasAgentIndex reports whether the agent added one of the model's indexes.
func (r *ModelRecord) HasAgentIndex() bool {
	for _, x := range r.Indexes {
		if x.ByAgent {
			return true
		}
	}
	return false
}

// DataTime says how old a model's data is, or is zero if it has none. The agent answers for every range of its own
// models, so their oldest counts. A person's model is as old as its latest range.
func (r *ModelRecord) DataTime() (at time.Time) {
	for _, s := range r.Segments {
		switch {
		case s.Built && r.Own:
			at = Earliest(at, s.Confirmed)
		case s.Built:
			at = s.Confirmed
		}
	}
	return at
}

// Expires is when one of the agent's models must go offline, or zero if it answers nothing.
func (r *ModelRecord) Expires(staleAfter time.Duration) time.Time {
	if !r.Own || !r.Online || !r.HasData() {
		return time.Time{}
	}
	return r.DataTime().Add(staleAfter)
}

// Off says why a model answers nothing, or is zero if it is online.
func (r *ModelRecord) Off() Cause {
	switch {
	case r.Online:
		return Cause{}
	case r.Gone != "":
		return Cause{Reason: r.Gone}
	case r.Broken:
		return Cause{Reason: reason.ModelBroken}
	}
	return cmp.Or(r.Offline, Cause{Reason: reason.SwitchedOff})
}

// Clone returns a copy that shares only what never changes.
func (r *ModelRecord) Clone() *ModelRecord {
	c := *r
	c.Segments, c.Indexes = slices.Clone(r.Segments), maps.Clone(r.Indexes)
	return &c
}

// Worth is a model's payback over unused_after, and the mean pushdown duration of its shapes.
type Worth struct {
	workload.Payback
	Before time.Duration
}

func (r *ModelRecord) noteDark(now time.Time) {
	if r.Online && r.HasData() {
		r.Dark = time.Time{}
	} else {
		r.Dark = cmp.Or(r.Dark, now)
	}
}
