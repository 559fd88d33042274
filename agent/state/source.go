package state

import (
	"reflect"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Source is what is known of a table, whichever models read it.
type Source struct {
	Description
	Use      workload.TableUse `json:"use,omitzero"`
	RowBytes float64           `json:"row_bytes,omitzero"` // as pushdown queries read it
	Changed  time.Time         `json:"changed,omitzero"`   // when a look last saw a change
	NoFiles  bool              `json:"no_files,omitzero"`  // only its content tells of a change

	// MaxRows bounds a look at its content, for a week after one has timed out.
	MaxRows  int64     `json:"max_rows,omitzero"`
	TimedOut time.Time `json:"timed_out,omitzero"`

	Busy   time.Time `json:"busy,omitzero"` // when one range last needed three rebuilds within a day
	Today  Today     `json:"today,omitzero"`
	Steady bool      `json:"steady,omitzero"` // the last partition that had rows on its own day stayed as it was
}

// Description is what Kylin and the metastore say of a table.
type Description struct {
	Described time.Time `json:"described,omitzero"`
	Failure   string    `json:"failure,omitzero"`
	JDBC      bool      `json:"jdbc,omitzero"`

	Partition  source.Partition `json:"partition,omitzero"`
	Junk       bool             `json:"junk,omitzero"` // it has a partition that no segment can hold
	Oldest     source.Day       `json:"oldest,omitzero"`
	Partitions int64            `json:"partitions,omitzero"`
	RowsEach   int64            `json:"rows_each,omitzero"` // the mean of the latest partitions
}

// Today is the last partition that had rows on its own day.
type Today struct {
	Day   source.Day `json:"day"`
	Rows  int64      `json:"rows"`
	Seen  time.Time  `json:"seen"`
	Grown bool       `json:"grown,omitzero"`
}

// Live reports whether the looks have shown the table to be loaded all day, or have yet to show that it is not.
func (s Source) Live(now time.Time) bool {
	return now.Sub(s.Busy) < source.Recent || !s.Steady && now.Sub(s.Today.Seen) < source.Recent
}

func (p *Project) editSource(table string, change func(*Source)) {
	s := p.Sources.Get(table)
	change(&s)
	if !reflect.DeepEqual(s, p.Sources.Get(table)) {
		p.Sources.Put(table, s)
	}
}

// SeeTable takes in Kylin's entry for a table.
func (p *Project) SeeTable(name string, t kylinapi.Table) {
	p.editSource(name, func(s *Source) { s.JDBC, s.NoFiles = t.JDBC, s.NoFiles || strings.Contains(t.Type, "VIEW") })
}

// SeeDescription takes in a table's partitions, with a reading of the latest ones. If that failed, what was known stays.
func (p *Project) SeeDescription(table string, d Description, latest source.Reading) {
	p.editSource(table, func(s *Source) {
		d.JDBC = s.JDBC
		if d.Failure == "" {
			s.Description = d
		}
		s.Described, s.Failure = p.Now(), d.Failure
	})
	p.seeSource(latest)
}

func (p *Project) seeSource(r source.Reading) {
	p.editSource(r.Table, func(s *Source) {
		s.Junk, s.NoFiles = s.Junk || r.Junk, s.NoFiles || r.Nameless()
		if !r.Partition.Exists() {
			return
		}
		today := r.Partition.Of(source.DayOf(r.At.In(p.Server().Zone()))).From
		if last := &s.Today; last.Rows > 0 && r.Days.Contains(r.Partition.Of(last.Day)) && !r.At.Before(last.Seen) {
			last.Grown = last.Grown || r.Found[last.Day].Rows != last.Rows
			s.Steady = !last.Grown && (s.Steady || last.Day < today)
		}
		if rows := r.Found[today].Rows; rows > 0 {
			s.Today = Today{Day: today, Rows: rows, Seen: r.At.Truncate(time.Hour), Grown: s.Today.Day == today && s.Today.Grown}
		}
	})
}

// SeeUse takes in how queries have used dates on each table.
func (p *Project) SeeUse(tables map[string]workload.TableUse) {
	for table, use := range tables {
		p.editSource(table, func(s *Source) { s.Use = s.Use.Merge(use) })
	}
}

// SeeScan takes in what a pushdown query read of a table.
func (p *Project) SeeScan(table string, d workload.Demand) {
	if d.ScannedRows > 0 {
		p.editSource(table, func(s *Source) { s.RowBytes = max(s.RowBytes, float64(d.ScannedBytes)/float64(d.ScannedRows)) })
	}
}

// NoteTimeout makes the next looks at a table smaller.
func (p *Project) NoteTimeout(table string, maxRows int64) {
	p.editSource(table, func(s *Source) { s.MaxRows, s.TimedOut = max(maxRows, 1), p.Now() })
}

// ForgetUse forgets the queries from before a time, and the tables that nothing is said of since.
func (p *Project) ForgetUse(before time.Time) {
	read := map[string]bool{}
	for _, m := range p.models {
		for _, table := range TablesOf(m.Model) {
			read[table] = true
		}
	}
	for table, s := range p.Sources.all() {
		s.Use = s.Use.Since(before)
		if !read[table] && s.Described.Before(before) && reflect.DeepEqual(s.Use, workload.TableUse{}) {
			p.Sources.Delete(table)
		} else {
			p.editSource(table, func(kept *Source) { kept.Use = s.Use })
		}
	}
}

// Spending is the time that was spent on something, by the hour.
type Spending map[int64]time.Duration

// Keys of [Facts.Spent].
const (
	Looks       = "looks"        // of the watch, and at the start of a run
	ForcedLooks = "forced_looks" // that are never refused, such as those around a build
	Comparisons = "comparisons"
	NewWork     = "new_work"
)

// LastDay is what was spent in the 24 hours up to now.
func (s Spending) LastDay(now time.Time) (total time.Duration) {
	for hour, spent := range s {
		if age := now.Unix()/3600 - hour; age >= 0 && age < 24 {
			total += spent
		}
	}
	return total
}

// Spend adds to what has been spent. New work counts from the start of its run, or the next day's run would find no budget.
func (p *Project) Spend(on string, took time.Duration) {
	now := p.Now().Unix() / 3600
	spending := Spending{now: took}
	if on == NewWork {
		spending = Spending{min(max(p.session.Started.Unix()/3600, now-12), now): took}
	}
	for hour, spent := range p.Spent.Get(on) {
		if hour > now-24 && hour <= now {
			spending[hour] += spent
		}
	}
	p.Spent.Put(on, spending)
}
