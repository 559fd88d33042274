package report

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// What a report lists of each project.
const (
	topShapes  = 50
	topDrops   = 50
	topAdvice  = 50
	topEntries = 300
	topSQL     = 2000 // characters
	fewestDays = 14
)

// History is what the agent did in a project over [state] keep, and what came of it.
type History struct {
	BuildTime summary.Seconds     `json:"build_seconds"`
	Storage   int64               `json:"bytes"` // of the agent's models
	Days      []Day               `json:"days"`  // without gaps, up to today
	Costliest Top[Shape]          `json:"costliest_shapes"`
	Drops     Top[Drop]           `json:"coming_drops"`
	Advice    Top[advise.Finding] `json:"advice"`  // as of the last run in which a job finished
	Journal   Top[Entry]          `json:"journal"` // newest first, without the refreshes that went well over a day ago
}

// Day is one day's queries, and how often the agent acted.
type Day struct {
	Date string `json:"date"`
	Traffic
	Added     int `json:"added"` // models and indexes
	Refreshed int `json:"refreshed"`
	Dropped   int `json:"dropped"`
	Setbacks  int `json:"setbacks"` // failed jobs and writes, and models taken offline

	start time.Time
}

// Shape is a shape's demand, and where it stands.
type Shape struct {
	ID  sqlshape.ID `json:"shape"`
	SQL string      `json:"sql"` // masked
	state.Cause
	Model      string          `json:"model,omitzero"`
	Index      int64           `json:"index,omitzero"`
	Submitted  bool            `json:"submitted,omitzero"`
	Verified   time.Time       `json:"verified,omitzero"`
	Comparison Comparison      `json:"comparison,omitzero"`
	Pushdowns  int64           `json:"pushdown_queries"`
	Time       summary.Seconds `json:"pushdown_seconds"`
	First      time.Time       `json:"first_pushdown,omitzero"`
	Last       time.Time       `json:"last_pushdown,omitzero"`
	Before     summary.Seconds `json:"mean_pushdown_seconds"`
	Hits       int64           `json:"hits"`
	After      summary.Seconds `json:"mean_hit_seconds,omitzero"`
}

// Comparison is how a shape's rows from an index compared with those from pushdown.
type Comparison struct {
	Outcome string    `json:"outcome,omitzero"`
	At      time.Time `json:"at,omitzero"`
	Note    string    `json:"note,omitzero"`
}

// Drop is a model's indexes that go on one day, unless they are read.
type Drop struct {
	Model   string    `json:"model"`
	Indexes []int64   `json:"indexes"`
	Due     time.Time `json:"due"`
}

// Entry is a write to Kylin, or the end of a job.
type Entry struct {
	At    time.Time     `json:"at"`
	Kind  state.Kind    `json:"kind"`
	State state.Outcome `json:"state"`
	Model string        `json:"model,omitzero"`
	state.Cause
	Note string `json:"note,omitzero"`
	Job  string `json:"job,omitzero"`
}

func (p *Project) addHistory(from source) error {
	var errs [5]error
	var worth map[string]state.Worth
	var advice map[string][]advise.Finding
	var activity []ledger.Activity
	h := &History{Drops: from.comingDrops()}
	worth, errs[0] = from.ledger.Worth(from.since)
	activity, errs[1] = from.ledger.Activity(from.since)
	h.Costliest, errs[2] = from.costliest(p.Shapes())
	h.Journal, errs[3] = from.journal()
	advice, errs[4] = ledger.Advice[advise.Finding]().All(from.ledger)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for _, w := range worth {
		h.BuildTime += summary.SecondsOf(w.BuildTime + w.RefreshTime)
	}
	for _, m := range p.Models {
		h.Storage += m.Storage
	}
	h.Advice = topOf(advice[""], topAdvice, len(advice[""]))
	h.Days = calendar(p.days, activity, from.now)
	p.History, p.Models = h, from.paidBack(worth)
	return nil
}

// calendar has a day for each date from the first that saw anything. Queries go by Kylin's calendar, and actions by this machine's.
func calendar(traffic map[workload.Date]workload.Day, activity []ledger.Activity, now time.Time) []Day {
	days := map[workload.Date]Day{}
	for _, a := range activity {
		date := workload.DateOf(a.At.Local())
		days[date] = days[date].with(a)
	}
	dates := slices.Concat(slices.Collect(maps.Keys(traffic)), slices.Collect(maps.Keys(days)))
	if len(dates) == 0 {
		return []Day{}
	}
	today := workload.DateOf(now.Local()).Time()
	first := min(slices.Min(dates), workload.DateOf(today.AddDate(0, 0, 1-fewestDays)))
	// Kylin's day may be the next one. Anything later comes of a wrong clock.
	last := min(max(slices.Max(dates), workload.DateOf(today)), workload.DateOf(today.AddDate(0, 0, 1)))
	var all []Day
	for start := first.Time(); !start.After(last.Time()); start = start.AddDate(0, 0, 1) {
		day := days[workload.DateOf(start)]
		day.start, day.Date = start, start.Format(time.DateOnly)
		day.add(traffic[workload.DateOf(start)])
		all = append(all, day)
	}
	return all
}

func (d Day) with(a ledger.Activity) Day {
	switch done := a.Outcome == state.Done; {
	case a.Outcome == state.Failed, a.Outcome == state.NotDone, done && a.Kind == state.TakeOffline:
		d.Setbacks += a.Entries
	case a.Outcome == state.Finished && a.Kind == state.Refresh:
		d.Refreshed += a.Entries
	case done && (a.Kind == state.Drop || a.Kind == state.Retire):
		d.Dropped += a.Entries
	case done && slices.Contains([]state.Kind{state.Create, state.Extend, state.Approve, state.Restore}, a.Kind):
		d.Added += a.Entries
	}
	return d
}

func (s source) costliest(total int) (Top[Shape], error) {
	found, err := s.ledger.Costliest(topShapes)
	shapes := make([]Shape, len(found))
	for i := range found {
		shapes[i] = s.shape(found[i])
		shapes[i].SQL = shorten(shapes[i].SQL, topSQL)
	}
	return topOf(shapes, topShapes, total), err
}

func (s source) shape(w workload.Shape) Shape {
	return Shape{ID: w.ID, SQL: s.names.Mask(w.Sample), Comparison: Comparison(w.Comparison), Cause: s.present(state.Cause{Reason: w.Reason, Detail: w.Detail}, w.ModelID),
		Model: w.Model, Index: w.Index, Submitted: w.Submitted, Verified: w.Verified,
		Pushdowns: w.Runs, Time: summary.SecondsOf(w.Time), First: w.First, Last: w.Last, Before: summary.SecondsOf(w.Before()),
		Hits: w.Hits, After: summary.SecondsOf(w.After())}
}

// comingDrops leaves out the indexes that were read of late. Those have a date too, which moves on with each read.
func (s source) comingDrops() Top[Drop] {
	horizon := s.now.Add(s.settings.Optimize.UnusedAfter / 5 * 4)
	var drops []Drop
	for _, r := range s.byName() {
		byDate := map[string]int{}
		for _, id := range slices.Sorted(maps.Keys(r.Indexes)) {
			due := r.Indexes[id].Due
			if r.Gone != "" || due.IsZero() || due.After(horizon) {
				continue
			}
			i, known := byDate[human.Date(due)]
			if !known {
				i, drops = len(drops), append(drops, Drop{Model: r.Name, Due: due})
				byDate[human.Date(due)] = i
			}
			drops[i].Indexes = append(drops[i].Indexes, id)
		}
	}
	slices.SortStableFunc(drops, func(a, b Drop) int { return a.Due.Compare(b.Due) })
	return topOf(drops, topDrops, len(drops))
}

func (s source) journal() (Top[Entry], error) {
	found, err := s.ledger.Notable(s.now.Add(-24*time.Hour), topEntries)
	total, countErr := s.ledger.JournalLength()
	entries := make([]Entry, len(found))
	for i, e := range found {
		entries[i] = entryOf(e)
	}
	return topOf(entries, topEntries, total), cmp.Or(err, countErr)
}

func entryOf(e ledger.Entry) Entry {
	return Entry{e.At, e.Action.Kind, e.Outcome, e.Action.Model.Name, e.Action.Cause, e.Note, e.Action.Job}
}
