package load

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	// comingDays is how far ahead each day gets a segment. The tail is cut again when only fewestComing are left.
	comingDays   = 14
	fewestComing = 3
	// backfillStep is how many segments of a large table's history are cut at a time.
	backfillStep = 24
	decade       = 3650
	manyJobs     = 10
)

// recentFrom is the first day that has a segment of its own.
func (p Planner) recentFrom(m *state.Model) source.Day {
	return p.partitionOf(m).Of(p.Today() - source.RecentDays).From
}

func (p Planner) recent(m *state.Model, s state.SegmentRecord) bool {
	return s.Days.To > p.recentFrom(m)
}

// partitionOf returns as much of a model's partition as cutting needs.
func (Planner) partitionOf(m *state.Model) source.Partition {
	return source.Partition{Format: m.Partition.Format}
}

// reach is the first day that should be built. A large table is filled only as far back as its queries go.
func (p Planner) reach(m *state.Model) source.Day {
	r := m.Record
	if !m.Partitioned() || !p.Large(r.Graph.Fact) {
		return source.First
	}
	from := p.recentFrom(m)
	if r.Reach != nil {
		from = min(from, p.partitionOf(m).Of(*r.Reach).From)
	}
	return from
}

// wanted reports whether a segment should hold data. The head of a large table does not, unless its queries reach past its history.
func (p Planner) wanted(m *state.Model, s state.SegmentRecord) bool {
	if s.Days.From == source.First && m.Partitioned() && !s.Used && p.Large(m.Record.Graph.Fact) {
		return p.reach(m) < s.Days.To && s.Days.To <= p.Sources[m.Record.Graph.Fact].Oldest
	}
	return s.Days.To > p.reach(m) || s.Used
}

// size estimates what a job reads for a segment. Joined tables are read whole for each.
func (p Planner) size(m *state.Model, s state.SegmentRecord) int64 {
	fact := m.Record.Watch.Fact
	rows := fact.Sum(s.Days).Rows
	if m.Partitioned() && !fact.Known.Contains(s.Days) {
		described, by, end := p.Sources[m.Record.Graph.Fact], p.partitionOf(m), min(s.Days.To, p.Today()+1)
		for d := max(s.Days.From, described.Oldest); d < end; d = by.Of(d).To {
			rows += described.RowsEach
		}
	}
	return p.Bytes(m.Record.Graph.Fact, rows) + p.joinedSize(m)
}

func (p Planner) joinedSize(m *state.Model) (size int64) {
	for _, table := range state.TablesOf(m.Model)[1:] {
		rows := p.Results[plan.CountProbe(table).SQL].Rows
		if i := slices.IndexFunc(m.Record.Watch.Joined, func(t source.Table) bool { return t.Name == table && len(t.Known) > 0 }); i >= 0 {
			rows = m.Record.Watch.Joined[i].Sum(source.Always).Rows
		}
		size += p.Bytes(m.Record.Graph.Fact, rows)
	}
	return size
}

// repartition gives a model the layout that its source calls for. That loses its data, so it
// takes the place of a load that is due anyway, or ends a cause that keeps the model offline.
func (p Planner) repartition(m *state.Model, next plan.Work) state.Action {
	r, unfit := m.Record, p.Unfit(m)
	stuck := !m.Partitioned() && next.Hold.Reason == reason.TooLarge // no job will come that could end its failures, or ask the probes
	loadDue := !m.Partitioned() && (next.Action.Kind == state.Refresh || next.Action.Exists() && !r.HasData())
	if timely := stuck || unfit.Exists() || loadDue && r.Failures == 0; !timely || p.Task != state.Run || len(r.Indexes) == 0 {
		return state.Action{}
	}
	a := state.Action{Kind: state.Partition, Model: m.Ref(), NewWork: true}
	if r.HasData() && !unfit.Exists() && p.Spent[state.NewWork].LastDay(p.Now) >= p.Settings.Control.DailyBuildTime {
		return state.Action{} // a plain refresh has no budget to wait for
	}
	described := p.Describe(r.Graph.Fact, p.Started)
	by, obstacle := p.Partition(r.Graph.Fact, m.StorageType)
	undescribed := described.Failure != "" || described.Described.IsZero()
	layoutMayHelp := stuck || m.Partitioned() && unfit.Exists() && unfit.Reason != reason.ExcludedTable
	mayPass := unfit.Exists() && (unfit == obstacle || !unfit.Reason.NeedsPerson())
	hasDates := m.Partitioned() || described.Partition.Exists()
	switch {
	case len(p.Probes) > 0 && (layoutMayHelp && undescribed || mayPass && hasDates):
		return a // the probes decide
	case described.Failure != "", by.Exists() == m.Partitioned():
		return state.Action{}
	case by.Exists() && (!unfit.Exists() || unfit == p.LiveAmong([]string{r.Graph.Fact})):
		_, table := sqlshape.SplitName(m.Fact)
		a.Partition = kylinapi.Partition{Column: cmp.Or(m.FactAlias, table) + "." + by.Column, Format: by.Format}
		a.Cause = state.Because(reason.Recutting, "by "+by.Column)
	case unfit == obstacle && !p.Large(r.Graph.Fact) && !p.Live(r.Graph.Fact):
		a.Cause = state.Because(reason.Recutting, "to a full load, because "+obstacle.Detail)
	default:
		return state.Action{}
	}
	return a
}

func (p Planner) needsSegments(m *state.Model) bool {
	return len(m.Record.Gaps()) > 0 || len(p.toCut(m)) > 0
}

// tile makes a model's segments cover all time. It needs no memory: it fills whatever gaps it finds.
func (p Planner) tile(m *state.Model) state.Action {
	if !p.needsSegments(m) || len(m.Record.Segments) == 0 && !m.Record.Offline.Exists() {
		return state.Action{}
	}
	a := plan.On(state.Tile, state.Cause{Reason: reason.Recutting}, m, p.toCut(m)...)
	gaps := source.Union(slices.Concat(a.Days, m.Record.Gaps())...)
	a.Days = nil
	for _, gap := range gaps {
		a.Days = append(a.Days, p.cut(m, gap)...)
	}
	a.Detail = human.Count(len(a.Days), "new segment")
	return a
}

// toCut lists the segments that make way for new ones. Kylin takes a job to refresh each segment that has held data,
// but fills any number of new ones in one job. So many withdrawn ones go too.
func (p Planner) toCut(m *state.Model) (old []state.SegmentRecord) {
	for _, s := range m.Record.Segments {
		if !s.Built && s.Used && !p.Open(m, s) && p.settled(m, s) {
			old = append(old, s)
		}
	}
	if len(old) < manyJobs || len(m.Jobs) > 0 || p.Large(m.Record.Graph.Fact) {
		return p.tooCoarse(m)
	}
	return old
}

// tooCoarse lists the segments that should be cut into smaller ones.
func (p Planner) tooCoarse(m *state.Model) (coarse []state.SegmentRecord) {
	if !m.Partitioned() {
		return nil
	}
	waiting := slices.ContainsFunc(m.Record.Segments, func(s state.SegmentRecord) bool {
		return !s.Built && s.Days.From > source.First && !p.recent(m, s) && p.wanted(m, s)
	})
	for _, s := range m.Record.Segments {
		var split bool
		switch {
		case s.Days.To == source.Last:
			split = s.Days.From <= p.Today()+fewestComing
		case s.Built:
		case s.Days.From == source.First && !s.Used:
			split = p.Task == state.Run && !waiting && max(p.reach(m), p.Sources[m.Record.Graph.Fact].Oldest) < s.Days.To
		default:
			split = p.wanted(m, s) && p.size(m, s) > p.Settings.Pushdown.MaxSourceSize
		}
		if split && len(p.cut(m, s.Days)) > 1 {
			coarse = append(coarse, s)
		}
	}
	return coarse
}

// cut divides a gap into segments: a head, history, a partition each for recent and coming days, and a tail.
func (p Planner) cut(m *state.Model, gap source.Span) (spans source.Spans) {
	if !m.Partitioned() {
		return source.Spans{source.Always}
	}
	by, described := p.partitionOf(m), p.Sources[m.Record.Graph.Fact]
	from, recent := gap.From, p.recentFrom(m)
	if gap.From == source.First { // with no description, history stays in one piece
		from = min(max(p.reach(m), cmp.Or(described.Oldest, recent)), recent, gap.To)
	}
	for d := from; d < gap.To; d = spans[len(spans)-1].To {
		end := by.Of(d).To
		switch {
		case d > p.Today()+comingDays:
			end = source.Last
		case d < recent:
			end = p.fitting(m, source.Span{From: d, To: min(p.period(m, d).To, recent)})
		}
		spans = append(spans, source.Span{From: d, To: min(end, gap.To)})
	}
	if gap.From < from {
		history := len(slices.DeleteFunc(slices.Clone(spans), func(s source.Span) bool { return s.From >= recent }))
		if p.Large(m.Record.Graph.Fact) && history > backfillStep {
			spans = spans[history-backfillStep:]
			from = spans[0].From
		}
		spans = slices.Insert(spans, 0, source.Span{From: gap.From, To: from})
	}
	return spans
}

// period returns the days that a day of history should share a segment with.
func (p Planner) period(m *state.Model, d source.Day) source.Span {
	switch year := d.Period(source.Year); {
	case p.Today()-p.Sources[m.Record.Graph.Fact].Oldest >= decade-source.RecentDays && year.To < p.Today()-2*365:
		return year
	case d.Period(source.Quarter).To <= p.recentFrom(m):
		return d.Period(source.Quarter)
	}
	return d.Period(source.Month)
}

// fitting returns where a segment that starts these days must end, so that one job may read it with room to grow.
func (p Planner) fitting(m *state.Model, days source.Span) source.Day {
	by, fact := p.partitionOf(m), m.Record.Watch.Fact
	room := p.Settings.Pushdown.MaxSourceSize/5*4 - p.joinedSize(m)
	for d := days.From; d < days.To; d = by.Of(d).To {
		rows := p.Sources[m.Record.Graph.Fact].RowsEach
		for _, part := range fact.In(by.Of(d)) {
			rows = max(rows, part.Rows/int64(max(bits.OnesCount32(part.Days), 1)))
		}
		room -= p.Bytes(m.Record.Graph.Fact, rows)
		if room < 0 && d > days.From {
			return d
		}
	}
	return days.To
}

// merge joins the segments of a month or a quarter that is over, once none of them has changed of late.
func (p Planner) merge(m *state.Model) plan.Work {
	if p.Task != state.Run || !m.Partitioned() || !m.Record.Watch.Failing.IsZero() || len(m.ToBuild()) > 0 {
		return plan.Work{}
	}
	var group []state.SegmentRecord
	size, partial := int64(0), slices.DeleteFunc(m.Wanted(), state.Index.Whole)
	for _, s := range m.Record.Segments {
		period, own := p.period(m, s.Days.From), p.size(m, s)-p.joinedSize(m)
		ready := s.Built && s.Held != nil && len(s.Changes) == 0 && !s.Doubtful && len(lacking(partial, s.ID)) == 0 &&
			period.To <= p.recentFrom(m) && period.Contains(s.Days) && p.Now.Sub(m.Record.Watch.Fact.Sum(s.Days).Changed) >= plan.Day
		fits := ready && len(group) > 0 && period.Contains(group[0].Days) && size+own+p.joinedSize(m) <= p.Settings.Pushdown.MaxSourceSize/5*4
		if !fits && len(group) > 1 {
			break
		} else if !fits {
			group, size = nil, 0
		}
		if ready {
			group, size = append(group, s), size+own
		}
	}
	if len(group) < 2 {
		return plan.Work{}
	}
	a := plan.On(state.Merge, state.Cause{Reason: reason.Settled}, m, group...)
	a.Detail = human.Count(len(group), "segment") + ", " + a.Days[0].String()
	return plan.Work{Action: a}
}
