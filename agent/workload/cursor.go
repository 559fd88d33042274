package workload

import (
	"slices"
	"time"
)

// Lateness is how long after its start a query may still reach history and be counted: an hour, and a
// margin for the clocks of Kylin's nodes.
const Lateness = 75 * time.Minute

// Cursor is where the next harvest starts. Harvests overlap by [Lateness], so it also names the rows
// after From that have been counted.
type Cursor struct {
	From time.Time `json:"from"`
	Gaps []int64   `json:"seen"` // the differences between those rows' ids, in order, which are short to store
}

func (c Cursor) ids() []int64 {
	ids := slices.Clone(c.Gaps)
	for i := 1; i < len(ids); i++ {
		ids[i] += ids[i-1]
	}
	return ids
}

// overlap follows a harvest to find the next cursor. It goes by the newest row's time, not by this
// machine's clock, which may run ahead of Kylin's.
type overlap struct {
	from, limit int64 // milliseconds
	rows        []sighting
}

type sighting struct{ id, at int64 }

func (o *overlap) note(id, at int64) {
	o.from = max(o.from, min(at, o.limit)-Lateness.Milliseconds())
	if at >= o.from {
		o.rows = append(o.rows, sighting{id, at})
	}
}

func (o *overlap) cursor() Cursor {
	var ids []int64
	for _, row := range o.rows {
		if row.at >= o.from {
			ids = append(ids, row.id)
		}
	}
	slices.Sort(ids)
	for i := len(ids) - 1; i > 0; i-- {
		ids[i] -= ids[i-1]
	}
	return Cursor{From: time.UnixMilli(o.from).UTC(), Gaps: ids}
}
