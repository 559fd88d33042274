package report

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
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
	topSQL     = 20_000 // characters
	fewestDays = 14
)

// History is what the agent did in a project over [state] keep, and what came of it.
type History struct {
	BuildTime summary.Seconds     `json:"build_seconds"`
	Storage   int64               `json:"bytes"` // of the agent's models, and of its indexes on other models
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
	Setbacks  int `json:"setbacks"` // failed jobs and writes, and models taken offline for more than a refresh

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

// Entry is a write to Kylin, or the end of a job.
type Entry struct {
	At    time.Time     `json:"at"`
	Kind  state.Kind    `json:"kind"`
	State state.Outcome `json:"state"`
	Model string        `json:"model,omitzero"`
	state.Cause
	Dates Dates  `json:"dates,omitzero"`
	Note  string `json:"note,omitzero"`
	Job   string `json:"job,omitzero"`
}

func (p *Project) addHistory(from source) error {
	var errs [6]error
	var worth map[string]state.Worth
	var advice map[string][]advise.Finding
	var activity []ledger.Activity
	h := &History{}
	worth, errs[0] = from.ledger.Worth(from.since)
	activity, errs[1] = from.ledger.Activity(from.since)
	h.Costliest, errs[2] = from.costliest(p.Shapes())
	h.Journal, errs[3] = from.journal()
	advice, errs[4] = ledger.Advice[advise.Finding]().All(from.ledger)
	h.Drops, errs[5] = from.comingDrops()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	p.History, p.Models = h, from.paidBack(worth)
	for _, m := range p.Models {
		h.BuildTime, h.Storage = h.BuildTime+m.Payback.BuildTime, h.Storage+m.Storage
	}
	h.Advice = topOf(advice[""], topAdvice, len(advice[""]))
	h.Days = calendar(p.days, activity, from.now)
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
		shapes[i] = s.shape(found[i]).shortened()
	}
	return topOf(shapes, topShapes, total), err
}

func (s source) shape(w workload.Shape) Shape {
	return Shape{ID: w.ID, SQL: s.names.Mask(w.Sample), Comparison: Comparison(w.Comparison), Cause: s.present(state.Cause{Reason: w.Reason, Detail: w.Detail}, w.ModelID),
		Model: w.Model, Index: w.Index, Submitted: w.Submitted, Verified: w.Verified,
		Pushdowns: w.Runs, Time: summary.SecondsOf(w.Time), First: w.First, Last: w.Last, Before: summary.SecondsOf(w.Before()),
		Hits: w.Hits, After: summary.SecondsOf(w.After())}
}

// shortened bounds the size of a report. `why` shows all of a query.
func (s Shape) shortened() Shape {
	s.SQL = shorten(s.SQL, topSQL)
	return s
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
	var days Dates
	if e.Action.Kind == state.Withdraw { // a job's cause has its dates already
		days = datesOf(e.Action.Days)
	}
	return Entry{e.At, e.Action.Kind, e.Outcome, e.Action.Model.Name, e.Action.Cause, days, e.Note, e.Action.Job}
}
