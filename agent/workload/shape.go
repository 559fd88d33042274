// Package workload turns query history into shapes and their demand. It does no I/O, and its memory
// grows with shapes, not with queries.
package workload

import (
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// Marker starts every query that the agent sends, so that none of them counts as demand or as a read.
const Marker = "/* kylin-autopilot */ "

// Shape is the queries that differ only in their literals and spelling.
type Shape struct {
	ID     sqlshape.ID
	Sample string // one real query; its literals may be personal data, so show only sqlshape.Mask of it
	Demand
	Verdict
	HitSample  string // one that an index of the agent's answered, until it has been compared
	User       string // who ran the latest of the two
	Comparison Comparison
	Submitted  bool          // an administrator asked for it
	Verified   time.Time     // when Kylin last confirmed a hit
	Proven     bool          // it was accelerated once, so one more pushdown is enough to bring it back
	Unserved   time.Duration // pushdown time since Verified
}

// Demand is how a shape's queries ran.
type Demand struct {
	Runs                      int64 // pushdowns
	Time                      time.Duration
	First, Last               time.Time
	ScannedBytes, ScannedRows int64 // of the pushdown that read the most

	Hits    int64 // answers from an index, once it had one
	HitTime time.Duration
	LastHit time.Time
}

// Before is the mean duration of a pushdown.
func (d Demand) Before() time.Duration { return d.Time / time.Duration(max(d.Runs, 1)) }

// After is the mean duration of an answer from an index.
func (d Demand) After() time.Duration { return d.HitTime / time.Duration(max(d.Hits, 1)) }

// Verdict is the latest decision on a shape.
type Verdict struct {
	Reason  reason.Reason
	Detail  string
	ModelID string // of the model that answers it, will, or stands in the way
	Model   string
	Index   int64 // once verified
	Decided time.Time
}

// Day is one day of a project's history, by Kylin's calendar.
type Day struct {
	Pushdowns    int64
	PushdownTime time.Duration
	Hits         int64         // of shapes that the agent accelerated
	Saved        time.Duration // for each hit, the shape's mean pushdown less the hit's own duration
}

// Payback sets what a model gave against what it cost, over some period.
type Payback struct {
	Hits        int64         // of shapes with a known pushdown time
	Saved       time.Duration // by those hits
	OtherHits   int64         // of shapes that were never pushed down
	Reads       int64         // how far Kylin's own usage counter moved
	RefreshTime time.Duration
	BuildTime   time.Duration // of new indexes
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Comparison is how a shape's rows from an index compared with those from pushdown.
type Comparison struct {
	Outcome string // equal, different or not_compared; empty while it waits
	At      time.Time
	Note    string // it holds no value of any row
}
