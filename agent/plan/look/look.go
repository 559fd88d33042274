// Package look decides what to look at in the sources of the agent's models, and when.
package look

import (
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

const (
	// contentLife is how long a file fingerprint may stand in for the content.
	contentLife = 28
	// maxGaps bounds the ranges without rows that the watch asks about, the latest first.
	maxGaps = 100
	justNow = 15 * time.Minute
)

// Planner makes one plan.
type Planner struct{ *plan.Planner }

// From returns a planner that goes by these facts.
func From(f state.Facts) Planner { return Planner{&plan.Planner{Facts: f}} }

// Task is a scan for one model.
type Task struct {
	source.Scan
	ModelID string
	Rows    int64 // as far as they are known
	Watch   bool  // it is a part of the regular watch
}

// Rule plans the scans of one look.
type Rule func(Planner) []Task

// Both makes one look of two.
func Both(first, second Rule) Rule {
	return func(p Planner) []Task { return append(first(p), second(p)...) }
}

// Followed reports whether the agent looks at a model's source.
func (p Planner) Followed(m *state.Model) bool {
	return m.Own() && !m.Broken() && !m.Hidden && (m.Online() || m.Record.Offline.Exists()) && len(m.Record.Segments) > 0 &&
		!p.ExcludedTable(state.TablesOf(m.Model)).Exists()
}

func (p Planner) watched() []*state.Model {
	return slices.DeleteFunc(slices.Clone(p.Models), func(m *state.Model) bool {
		return !p.Followed(m) || p.JDBC(m) || !m.Record.Watch.Exists() || m.Record.Watch.Fact.Partition.Exists() != m.Partitioned()
	})
}

// daysOf lists the days of the chosen segments.
func daysOf(m *state.Model, chosen func(state.SegmentRecord) bool) (days source.Spans) {
	for _, s := range m.Record.Segments {
		if chosen(s) {
			days = append(days, s.Days)
		}
	}
	return days
}

// matters reports whether a change to a segment's days would matter. Most of a large table has never been built.
func (p Planner) matters(s state.SegmentRecord) bool {
	return s.Built || s.Used || s.Loading != nil || s.Days.To > p.Today()-source.RecentDays
}

func (p Planner) isRecent(part source.Part) bool {
	return part.To > p.Today()-source.RecentDays && part.To != source.Last || p.Now.Sub(part.Changed) < source.Recent
}

// Watch looks at what is most likely to change, for each model whose turn it is.
func (p Planner) Watch() (tasks []Task) {
	for m, due := range p.schedule() {
		if !due.After(p.Now) {
			tasks = append(tasks, p.watch(m)...)
		}
	}
	return tasks
}

// watch covers the recent partitions, and all days that had no rows, where new partitions would be. It also
// covers any segment that would otherwise soon turn stale.
func (p Planner) watch(m *state.Model) []Task {
	fact := m.Record.Watch.Fact
	var days, gaps source.Spans
	for _, s := range m.Record.Segments {
		switch {
		case !p.matters(s):
		case s.Days.To > p.Today()-source.RecentDays, !fact.Known.Contains(s.Days), !s.Ended.IsZero(),
			s.Built && p.Now.Sub(s.Looked) > p.Settings.Models.StaleAfter/3*2:
			days = append(days, s.Days)
		default:
			var filled source.Spans
			for _, part := range fact.In(s.Days) {
				filled = append(filled, fact.Filled(part)...)
				if p.isRecent(part) {
					days = append(days, part.Span)
				}
			}
			gaps = append(gaps, filled.Missing(s.Days)...)
		}
	}
	tasks := p.scan(m, append(days, gaps[max(len(gaps)-maxGaps, 0):]...), nil, true)
	for i := range tasks {
		tasks[i].Watch = true
	}
	return tasks
}

// Everything looks at all the files, and at the content that is recent or has its turn. It takes the models whose data
// is oldest first, in case the budget does not reach.
func (p Planner) Everything() (tasks []Task) {
	models := p.watched()
	slices.SortStableFunc(models, func(a, b *state.Model) int { return a.Record.DataTime().Compare(b.Record.DataTime()) })
	for _, m := range models {
		tasks = append(tasks, p.scan(m, daysOf(m, p.matters), func(part source.Part) bool {
			age := p.Now.Sub(part.Read)
			turn := age > plan.Day/2 && (int(part.From.Period(source.Month).From/30)+int(p.Today()))%contentLife == 0
			return p.isRecent(part) && part.Read.Before(p.Started) || turn || age > contentLife*plan.Day
		}, true)...)
	}
	return tasks
}

// Tables looks at all the files of some tables, or at the content of some of their days.
func Tables(names []string, days *source.Span) Rule {
	return func(p Planner) (tasks []Task) {
		for _, m := range p.watched() {
			inRange := func(s state.SegmentRecord) bool { return p.matters(s) && (days == nil || days.Overlaps(s.Days)) }
			all := p.scan(m, daysOf(m, inRange), func(part source.Part) bool { return days != nil && days.Overlaps(part.Span) }, days == nil)
			tasks = append(tasks, slices.DeleteFunc(all, func(t Task) bool { return !slices.Contains(names, t.Table) })...)
		}
		return tasks
	}
}

// Before takes the fingerprints that an action relies on. Whatever switches a model online relies on all of them.
func Before(a state.Action) Rule {
	return forModel(a.Model.ID, func(p Planner, m *state.Model) []Task {
		if !a.Kind.IsJob() && (a.Kind != state.BringOnline || m.Record.Offline.Reason == reason.Recutting || !m.Record.HasData()) {
			return nil
		}
		loads := func(s state.SegmentRecord) bool { return slices.Contains(a.Segments, s.ID) }
		files := daysOf(m, func(s state.SegmentRecord) bool { return s.Built && (!m.Online() || loads(s)) })
		if a.Kind != state.Build && a.Kind != state.Refresh {
			return p.scan(m, files, nil, false)
		}
		read := daysOf(m, func(s state.SegmentRecord) bool { return loads(s) && (a.Kind != state.Build || !p.justRead(m, s)) })
		tasks := p.split(m, m.Record.Watch.Fact, read, true)
		if len(tasks) > 0 { // before its first build, a model has never been watched
			tasks[0].Strays = tasks[0].Partition.Exists()
		}
		return append(tasks, p.scan(m, slices.DeleteFunc(files, read.Contains), nil, false)...)
	})
}

// justRead reports whether the content of a built segment was read a moment ago, as it is when its model gains a column.
func (p Planner) justRead(m *state.Model, s state.SegmentRecord) bool {
	now := m.Record.Watch.Fact.Sum(s.Days)
	return s.Built && s.Held != nil && !now.Doubtful && p.Now.Sub(now.Read) < justNow
}

// Confirmed reads the content of the segments that are known to be right, as these tables say.
func Confirmed(modelID string, tables source.Tables) Rule {
	return forModel(modelID, func(p Planner, m *state.Model) (tasks []Task) {
		days := daysOf(m, func(s state.SegmentRecord) bool { return s.Held != nil && len(s.Changes) == 0 })
		for _, t := range tables.All() {
			if len(days) > 0 {
				tasks = append(tasks, p.split(m, t, days, true)...)
			}
		}
		return tasks
	})
}

// Content looks at all of a model's data: at its content, or only at its files.
func Content(modelID string, content bool) Rule {
	return forModel(modelID, func(p Planner, m *state.Model) []Task {
		return p.scan(m, daysOf(m, func(s state.SegmentRecord) bool { return s.Built }), func(source.Part) bool { return content }, true)
	})
}

func forModel(id string, tasks func(Planner, *state.Model) []Task) Rule {
	return func(p Planner) []Task {
		if m := state.Find(p.watched(), func(m *state.Model) bool { return m.ID == id }); m != nil {
			return tasks(p, m)
		}
		return nil
	}
}

// AfterBuilds shows whether the source stood still during the jobs that have just ended.
func (p Planner) AfterBuilds() (tasks []Task) {
	for _, m := range p.watched() {
		if days := daysOf(m, func(s state.SegmentRecord) bool { return !s.Ended.IsZero() }); len(days) > 0 && m.Record.Watch.Failing.IsZero() {
			tasks = append(tasks, p.scan(m, days, nil, false)...)
		}
	}
	return tasks
}

// Doubts reads the content of whatever has other files now and as many rows as before, and of a joined table's old rows.
func (p Planner) Doubts(m *state.Model) (tasks []Task) {
	w := m.Record.Watch
	var days source.Spans
	upTo := map[string][]int64{}
	for _, s := range m.Record.Segments {
		if !s.Doubtful || !s.Built {
			continue
		}
		for _, part := range w.Fact.In(s.Days) {
			if part.Doubtful && w.Fact.Sum(s.Days).Rows == s.Held.Fact.Rows {
				days = append(days, part.Span)
			}
		}
		for _, t := range w.Joined {
			key, gained := t.OnlyGained(*s.Held)
			if _, read := t.UpTo[key]; gained && !read && !slices.Contains(upTo[t.Name], key) {
				upTo[t.Name] = append(upTo[t.Name], key)
			}
		}
	}
	tasks = p.split(m, w.Fact, days, true)
	for _, t := range w.Joined {
		if t.Sum(source.Always).Doubtful && !p.Unfit(m).Exists() {
			tasks = append(tasks, p.task(m, t, nil, true))
		}
		for _, key := range upTo[t.Name] {
			tasks = append(tasks, p.task(m, t, nil, true))
			tasks[len(tasks)-1].UpTo = &key
		}
	}
	return tasks
}

// scan looks at the files of some days and of the joined tables, and at the content of the chosen parts.
func (p Planner) scan(m *state.Model, days source.Spans, content func(source.Part) bool, strays bool) (tasks []Task) {
	for _, t := range m.Record.Watch.All() {
		var read source.Spans
		for _, part := range t.Parts {
			if content != nil && content(part) && part.Rows > 0 && (days.Overlaps(part.Span) || !t.Partition.Exists()) {
				read = append(read, part.Span)
			}
		}
		switch {
		case t.Partition.Exists():
			files := p.split(m, t, days, false)
			if len(files) > 0 {
				files[0].Strays = strays
			}
			tasks = slices.Concat(tasks, files, p.split(m, t, read, true))
		case len(days) > 0 || t.Name != m.Record.Watch.Fact.Name:
			tasks = append(tasks, p.task(m, t, nil, len(read) > 0))
		}
	}
	return tasks
}
