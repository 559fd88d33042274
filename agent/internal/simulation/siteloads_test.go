package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// nightlyLoad comes just before each run. A live table has rows for today, and gains more after the run has looked.
func (s *site) nightlyLoad(f *fact) {
	if f.joined != "" && s.chance(0.5) {
		s.rewrite(f, f.joined, "", kylintest.Rewrite{AddedRows: 10})
	}
	if f.layout.partitioned() || s.chance(0.5) {
		s.add(f, f.name, s.partition(f, 1))
	}
	if f.live {
		s.add(f, f.name, s.partition(f, 0))
		s.after(watchEvery+4*time.Minute, func() { s.add(f, f.name, s.partition(f, 0)) })
	}
}

func hasRows(f *fact, table, partition string) bool {
	return slices.ContainsFunc(f.project.Partitions(table), func(p kylintest.Partition) bool { return p.Value == partition && p.Rows > 0 })
}

func (s *site) add(f *fact, table, partition string) {
	s.change(f, "file is added", table, partition, false, func() { f.project.Append(table, partition, 100) })
}

func (s *site) rewrite(f *fact, table, partition string, r kylintest.Rewrite) {
	what := "rows are rewritten"
	switch {
	case !hasRows(f, table, partition):
		return
	case r.SameFiles:
		what = "rows are rewritten in the same files"
	case r.AddedRows == 0 && len(r.Columns) == 0:
		what = "files are compacted"
	}
	s.change(f, what, table, partition, r.SameFiles, func() { f.project.Rewrite(table, partition, r) })
	s.note("  %+v", r)
}

// overwrite leaves a partition empty for a while, and then brings the same rows or others.
func (s *site) overwrite(f *fact, table, partition string) {
	if !hasRows(f, table, partition) {
		return
	}
	s.change(f, "partition is dropped", table, partition, false, func() { f.project.DropPartition(table, partition) })
	if partition != "" && s.chance(0.2) {
		return
	}
	s.after(s.between(time.Second, 3*watchEvery), func() {
		if hasRows(f, table, partition) {
			return
		}
		s.change(f, "partition is restored", table, partition, false, func() { f.project.Restore(table, partition) })
		if s.chance(0.4) {
			s.after(0, func() { s.rewrite(f, table, partition, kylintest.Rewrite{Columns: []string{"AMOUNT", "TIER"}}) })
		}
	})
}

// changeSource is a load that nobody planned.
func (s *site) changeSource(f *fact) {
	daysAgo := oneOf(s, -1, 0, 1, 1, 2, 3, 5, 8, 9, 12, 30, s.roll(f.days), f.days+70)
	table, partition, column := f.name, s.partition(f, daysAgo), oneOf(s, "AMOUNT", "AMOUNT", "CHANNEL", "PRICE", "DEVICE", "NOTE")
	if f.joined != "" && s.chance(0.35) {
		table, partition, column = f.joined, "", oneOf(s, "TIER", "TIER", "PHONE")
	}
	switch roll := s.roll(100); {
	case roll < 25:
		s.add(f, table, partition)
	case roll < 45:
		s.rewrite(f, table, partition, kylintest.Rewrite{Columns: []string{column}})
	case roll < 55:
		s.rewrite(f, table, partition, kylintest.Rewrite{Columns: []string{column}, SameFiles: true})
	case roll < 67:
		s.rewrite(f, table, partition, kylintest.Rewrite{})
	case roll < 72:
		s.rewrite(f, table, partition, kylintest.Rewrite{AddedRows: oneOf[int64](s, -5, 5)})
	case roll < 88:
		s.overwrite(f, table, partition)
	case roll < 93 && partition != "":
		for n := range 6 {
			s.after(time.Duration(n)*oneOf(s, 0, 10*time.Second), func() {
				s.rewrite(f, table, s.partition(f, daysAgo+n), kylintest.Rewrite{Columns: []string{column}})
			})
		}
	case roll < 95 && partition != "" && f.junk == "":
		s.addJunk(f)
	case table == f.joined && f.join == "LEFT JOIN":
		s.change(f, "keys repeat", table, "", false, func() { f.project.AppendRepeatedKeys(table) })
		s.after(s.between(time.Minute, day), func() {
			s.change(f, "keys are unique", table, "", false, func() { f.project.SetRepeatedKeys(table, false) })
		})
	}
	if s.chance(0.25) {
		s.after(s.between(0, 20*time.Second), func() { s.syncTable(f, table, daysAgo) })
	}
}

func (s *site) addJunk(f *fact) {
	f.junk = kylintest.Null
	if f.layout == byText {
		f.junk = oneOf(s, kylintest.Null, "unknown", "9999-12-31", "1900-01-01")
	}
	s.change(f, "junk is added", f.name, f.junk, false, func() { f.project.Append(f.name, f.junk, 10) })
	s.after(s.between(time.Minute, 2*day), func() {
		s.change(f, "junk is dropped", f.name, f.junk, false, func() { f.project.DropPartition(f.name, f.junk) })
	})
}

// meddle has a person work on one of the agent's models.
func (s *site) meddle(f *fact) {
	for _, m := range f.project.Models() {
		switch roll := s.roll(3); {
		case m.Fact != f.name, strings.HasPrefix(m.Name, blogPrefix):
		case roll == 0:
			_, err := f.project.Refresh("alice", m.Name)
			s.byPerson("refreshes", m.Name, err)
		case roll == 1:
			_, err := f.project.BuildMissing("alice", m.Name)
			s.byPerson("builds what is missing", m.Name, err)
		default:
			s.switchOn(f.project, m.Name)
		}
	}
}

func (s *site) switchOn(p *kylintest.Project, model string) {
	s.unfollowed = s.unfollowed || slices.Contains(s.orphans, model)
	s.byPerson("switches online", model, p.SetOnline("alice", model, true))
}

func (s *site) byPerson(what, model string, refusal error) {
	if s.event("person "+what, model); refusal != nil {
		s.note("  Kylin refuses: %v", refusal)
	}
	s.meddled = time.Now()
}
