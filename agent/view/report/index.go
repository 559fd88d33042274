package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// What a report tells of one drop.
const (
	topIndexes = 10
	topReaders = 3
)

// Index is an index as the agent last saw it.
type Index struct {
	ID       int64         `json:"id"`
	Columns  string        `json:"columns"`
	Size     int64         `json:"bytes"`
	LastRead time.Time     `json:"last_read,omitzero"`
	Idle     time.Time     `json:"unread_since,omitzero"`
	Reason   reason.Reason `json:"reason,omitzero"` // why it stays or goes
	Due      time.Time     `json:"due,omitzero"`
	Readers  Top[Shape]    `json:"shapes,omitzero"` // only for a coming drop
}

// Drop is a model's indexes that go on one day, unless they are read.
type Drop struct {
	Model   string     `json:"model"`
	Indexes []int64    `json:"indexes"`
	Due     time.Time  `json:"due"`
	Details Top[Index] `json:"details"`

	record *state.ModelRecord
}

// index goes by today's settings, so that a new pin shows at once.
func (s source) index(r *state.ModelRecord, id int64) Index {
	x := r.Indexes[id]
	if s.settings.Optimize.Pin.Match(pinOf(r, id)) {
		x.Reason, x.Due = reason.Pinned, time.Time{}
	}
	return Index{ID: id, Columns: x.Columns, Size: x.Size, LastRead: x.LastRead, Idle: x.Idle, Reason: x.Reason, Due: x.Due}
}

func pinOf(r *state.ModelRecord, id int64) string { return fmt.Sprintf("%s:%d", r.Name, id) }

// Read says when the index was last read.
func (x Index) Read() string {
	switch {
	case !x.LastRead.IsZero():
		return human.Date(x.LastRead)
	case x.Idle.IsZero():
		return "not known"
	}
	return "not since " + human.Date(x.Idle)
}

// Future says whether the index stays.
func (x Index) Future() string {
	switch {
	case !x.Due.IsZero():
		return "dropped on " + human.Date(x.Due) + " if not read"
	case x.Reason == "":
		return "not decided yet"
	}
	return string(x.Reason)
}

// comingDrops leaves out the indexes that were read of late. Those have a date too, which moves on with each read.
func (s source) comingDrops() (Top[Drop], error) {
	horizon := s.now.Add(s.settings.Optimize.UnusedAfter / 5 * 4)
	var drops []Drop
	for _, r := range s.byName() {
		byDate := map[string]int{}
		for _, id := range slices.Sorted(maps.Keys(r.Indexes)) {
			due := s.index(r, id).Due
			if r.Gone != "" || due.IsZero() || due.After(horizon) {
				continue
			}
			i, known := byDate[human.Date(due)]
			if !known {
				i, drops = len(drops), append(drops, Drop{Model: r.Name, Due: due, record: r})
				byDate[human.Date(due)] = i
			}
			drops[i].Indexes = append(drops[i].Indexes, id)
		}
	}
	slices.SortStableFunc(drops, func(a, b Drop) int { return a.Due.Compare(b.Due) })
	top := topOf(drops, topDrops, len(drops))
	return top, s.addDetails(top.Items)
}

func (s source) addDetails(drops []Drop) error {
	if len(drops) == 0 {
		return nil
	}
	readers, err := s.ledger.Readers()
	if err != nil {
		return err
	}
	for i, d := range drops {
		var details []Index
		for _, id := range d.Indexes[:min(len(d.Indexes), topIndexes)] {
			x := s.index(d.record, id)
			x.Readers, err = s.topReaders(readers[ledger.DroppedKey(d.record.ID, id)])
			if err != nil {
				return err
			}
			details = append(details, x)
		}
		drops[i].Details = topOf(details, topIndexes, len(d.Indexes))
	}
	return nil
}

func (s source) topReaders(ids []sqlshape.ID) (Top[Shape], error) {
	var shapes []Shape
	for _, id := range ids[:min(len(ids), topReaders)] {
		found, _, err := s.ledger.Shape(id)
		if err != nil {
			return Top[Shape]{}, err
		}
		shapes = append(shapes, s.shape(found).shortened())
	}
	return topOf(shapes, topReaders, len(ids)), nil
}
