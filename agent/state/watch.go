package state

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// rebuildsOfLive is how many rebuilds of one range within a day show that its table is live.
const rebuildsOfLive = 3

// Watch is what the looks have seen of the source of one of the agent's models.
type Watch struct {
	source.Tables
	For string `json:"for,omitzero"` // the model's definition, when its columns were listed

	Tried    time.Time     `json:"tried,omitzero"` // the last look at all that is recent
	Cost     time.Duration `json:"cost,omitzero"`  // of such a look
	LastCost time.Duration `json:"last_cost,omitzero"`
	Spent    time.Duration `json:"spent,omitzero"` // on all looks since the last run
	Failing  time.Time     `json:"failing,omitzero"`
	Failure  Cause         `json:"failure,omitzero"`
}

// Exists reports whether the agent knows what to look at.
func (w Watch) Exists() bool { return w.Fact.Name != "" }

// Definition changes whenever the model may use other columns.
func (r *ModelRecord) Definition() string {
	hash := fnv.New64a()
	fmt.Fprint(hash, r.Graph.Key(), r.Partition, slices.Sorted(maps.Keys(r.Indexes)))
	return strconv.FormatUint(hash.Sum64(), 36)
}

// SeeReadings takes in what a look found for a model, and what that took.
func (p *Project) SeeReadings(id string, readings []source.Reading, took time.Duration) {
	p.editRecord(id, func(r *ModelRecord) {
		before := r.Clone()
		for _, reading := range readings {
			r.see(reading)
			p.seeSource(reading)
		}
		r.Watch.Spent += took
		r.compare()
		for i, t := range r.Watch.All() {
			p.editSource(t.Name, func(s *Source) { s.Changed = workload.Later(s.Changed, t.Sum(source.Always).Changed) })
			p.countRebuilds(r, before, i)
		}
	})
}

func (r *ModelRecord) see(reading source.Reading) {
	matches := func(t source.Table) bool { return t.Name == reading.Table && t.Partition == reading.Partition }
	r.Watch.Tables = r.Watch.Map(func(t source.Table) source.Table {
		if matches(t) {
			return t.See(reading, r.Starts())
		}
		return t
	})
	for i, s := range r.Segments {
		if matches(r.Watch.Fact) && reading.UpTo == nil && (reading.Days.Contains(s.Days) || !reading.Partition.Exists()) {
			r.Segments[i].Looked = workload.Later(s.Looked, reading.At)
		}
	}
}

// compare sets each segment against the source as last seen.
func (r *ModelRecord) compare() {
	if !r.Own || !r.Watch.Exists() {
		return
	}
	for i := range r.Segments {
		s := &r.Segments[i]
		s.Changes, s.Doubtful = nil, false
		if l := s.Loading; l != nil && l.Held != nil {
			s.Loading = &Loading{At: l.At, Held: r.spoil(s.Days, l.Held), Refresh: l.Refresh}
			s.Used = s.Used || s.Loading.Spoiled() != ""
		}
		switch {
		case s.Built && s.Held != nil:
			r.confirm(s)
		case s.Built:
			r.detectChanges(s)
		}
	}
}

func (r *ModelRecord) spoil(days source.Span, h *source.Held) *source.Held {
	if moved := r.Watch.Moved(days, *h); moved != "" && h.Spoiled == "" {
		return &source.Held{Fact: h.Fact, Joined: h.Joined, Spoiled: moved}
	}
	return h
}

func (r *ModelRecord) confirm(s *SegmentRecord) {
	looked := s.Looked
	for _, joined := range r.Watch.Joined {
		if s.Held.Fact.Rows > 0 && joined.Looked.Before(looked) {
			looked = joined.Looked
		}
	}
	if !s.Ended.IsZero() {
		s.Held = r.spoil(s.Days, s.Held)
	}
	s.Changes, s.Doubtful = r.Watch.Compare(s.Days, *s.Held)
	if looked.Before(s.Ended) {
		return
	}
	s.Ended = time.Time{}
	if now := r.Watch.Hold(s.Days); len(s.Changes) == 0 && !s.Doubtful && now != nil {
		s.Held, s.Confirmed = now, workload.Later(s.Confirmed, looked) // a joined table may have gained rows
	}
}

// detectChanges is all that looks can do for an unconfirmed segment: a first look is never a baseline.
func (r *ModelRecord) detectChanges(s *SegmentRecord) {
	s.Ended = time.Time{}
	for _, t := range r.Watch.All() {
		if t.Sum(s.Days).Changed.After(s.Loaded) {
			s.Changes = append(s.Changes, source.Change{Table: t.Name, Share: 1})
		}
	}
}

// countRebuilds finds out whether the model's nth table is live. A range needs a rebuild when its data turns out of date.
// It would also have needed one if it changes again after it had settled.
func (p *Project) countRebuilds(r, before *ModelRecord, n int) {
	now, table := p.Now(), r.Watch.All()[n]
	inTable := func(c source.Change) bool { return c.Table == table.Name }
	for i, s := range r.Segments {
		was, is := before.Watch.All()[n].Sum(s.Days), table.Sum(s.Days)
		outOfDate := slices.ContainsFunc(s.Changes, inTable)
		turned := outOfDate && !slices.ContainsFunc(before.Segments[i].Changes, inTable)
		waits := outOfDate || n == 0 && !s.Built
		changedAgain := is.Changed.After(was.Changed) && is.Rows != was.Rows && is.Changed.Sub(was.Changed) >= p.session.Settings.Source.Settle
		if needed := turned || waits && changedAgain; !needed {
			continue
		}
		rebuilds := slices.DeleteFunc(slices.Clone(s.Rebuilds), func(b Rebuild) bool { return now.Sub(b.At) >= 24*time.Hour || b.Table != table.Name })
		rebuilds = append(rebuilds, Rebuild{now, table.Name})
		r.Segments[i].Rebuilds = rebuilds[max(len(rebuilds)-rebuildsOfLive, 0):]
		if len(r.Segments[i].Rebuilds) == rebuildsOfLive {
			p.editSource(table.Name, func(s *Source) { s.Busy = now })
		}
	}
}

// NoteColumns switches a model's watch to the columns that it uses now. readings has their content, in the segments that
// had just been confirmed by the old columns. If no file has changed since, those segments hold that content too.
func (p *Project) NoteColumns(id, definition string, wanted source.Tables, readings []source.Reading) {
	p.editRecord(id, func(r *ModelRecord) {
		before := r.Watch.Tables
		r.Watch.For, r.Watch.Tables = definition, before.WithColumns(wanted)
		if before.SameColumns(wanted) {
			return
		}
		for _, reading := range readings {
			r.see(reading)
		}
		for i, s := range r.Segments {
			r.Segments[i].Loading = nil
			if s.Held == nil {
				continue
			}
			held := r.Watch.Hold(s.Days)
			switch {
			case len(s.Changes) > 0:
				held = &source.Held{Fact: s.Held.Fact, Joined: s.Held.Joined, Spoiled: s.Changes[0].Table}
			case s.Doubtful, held != nil && !held.SameFiles(*s.Held):
				held = &source.Held{Spoiled: wanted.Fact.Name}
			}
			r.Segments[i].Held = held
		}
		r.compare()
	})
}

// NoteLook records how a look at a model's source went. The zero cause means that all of it worked.
func (p *Project) NoteLook(id string, failure Cause) {
	p.editRecord(id, func(r *ModelRecord) {
		r.Watch.Failure = failure
		if failure.Exists() {
			r.Watch.Failing = cmp.Or(r.Watch.Failing, p.Now())
		} else {
			r.Watch.Failing = time.Time{}
		}
		if failure.Reason == reason.SourceMissing {
			r.Watch.For = "" // the model may have lost that column too
		}
	})
}

// NoteWatched records a look at all that is recent in a model's source, and its cost. It takes two slow looks
// in a row to make a source costly, or one timeout would thin out the watch for hours.
func (p *Project) NoteWatched(id string, at time.Time, cost time.Duration) {
	p.editRecord(id, func(r *ModelRecord) {
		w := &r.Watch
		w.Tried, w.Cost, w.LastCost = at, min(cmp.Or(w.LastCost, cost), cost), cost
	})
}

// TakeLookTime returns the time that the looks at a model's source have taken since the last call.
func (p *Project) TakeLookTime(id string) (spent time.Duration) {
	p.editRecord(id, func(r *ModelRecord) { spent, r.Watch.Spent = r.Watch.Spent, 0 })
	return spent
}
