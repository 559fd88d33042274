package look

import (
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// What one query may take on, so that it ends well within Kylin's timeout. A look at the files takes contentFactor times as many rows.
const (
	maxContentRows = 1_000_000_000
	contentFactor  = 20
	maxScans       = 40
	maxPartitions  = source.MaxRows / 2
	maxTerms       = 1000
)

func (p Planner) task(m *state.Model, t source.Table, days source.Spans, content bool) Task {
	noFiles := p.Sources[t.Name].NoFiles
	task := Task{ModelID: m.ID, Scan: source.Scan{Table: t.Name, Partition: t.Partition, NoFiles: noFiles, Content: content || noFiles}}
	if task.Content {
		task.Columns, task.Keys = t.Columns, t.Keys
	}
	if !t.Partition.Exists() {
		days = source.Spans{source.Always}
	}
	task.Days = source.Union(days...)
	for _, s := range task.Days {
		task.Rows += p.rows(m, t, s)
	}
	return task
}

// rows estimates how many rows some days have.
func (p Planner) rows(m *state.Model, t source.Table, days source.Span) (rows int64) {
	if fact := m.Record.Watch.Fact; t.Name == fact.Name && t.Partition == fact.Partition {
		t = fact
	}
	for _, part := range t.In(days) {
		if days.Contains(part.Span) {
			rows += part.Rows
		}
	}
	if t.Partition.Exists() && !t.Known.Contains(days) {
		rows += p.Sources[t.Name].RowsEach * p.partitionsIn(t.Name, days)
	}
	return rows
}

// split spreads some days over as few scans as will each end in time.
func (p Planner) split(m *state.Model, t source.Table, days source.Spans, content bool) (tasks []Task) {
	if len(days) == 0 {
		return nil
	}
	if !t.Partition.Exists() {
		return []Task{p.task(m, t, nil, content)}
	}
	from, weight := 0, 0.0
	for i := range days {
		more := p.weight(p.task(m, t, days[i:i+1], content))
		if weight+more > 1 && weight > 0 {
			tasks, from, weight = append(tasks, p.task(m, t, days[from:i], content)), i, 0
		}
		weight += more
	}
	return append(tasks, p.task(m, t, days[from:], content))
}

// divide cuts a look at content that is too much for one query, where a month or a segment starts. A table with
// no files is left whole, because only a scan of all of a segment confirms it.
func (p Planner) divide(t Task) []Task {
	if !t.Content || t.NoFiles || !t.Partition.Exists() || p.weight(t) <= 1 {
		return []Task{t}
	}
	m := p.Model(t.ModelID)
	starts := m.Record.Starts()
	for d := p.Sources[t.Table].Oldest.Period(source.Month).To; d <= p.Today(); d = d.Period(source.Month).To {
		starts = append(starts, d)
	}
	tasks := p.split(m, source.Table{Name: t.Table, Partition: t.Partition, Columns: t.Columns, Keys: t.Keys}, t.Days.CutAt(starts), true)
	tasks[0].Strays = t.Strays
	return tasks
}

// Effort is the task's rows, as if their content were read.
func (t Task) Effort() int64 {
	if t.Content {
		return t.Rows
	}
	return t.Rows / contentFactor
}

// weight is the share of one query that a task takes.
func (p Planner) weight(t Task) float64 {
	limit := int64(maxContentRows)
	if s := p.Sources[t.Table]; p.Now.Sub(s.TimedOut) < plan.Week {
		limit = s.MaxRows
	}
	return float64(t.Effort()) / float64(limit)
}

// NextBatch takes as many of the first tasks as one query can do. A model whose looks are failing has its own, and spoils no other's.
func (p Planner) NextBatch(tasks []Task) (batch, rest []Task) {
	var weight float64
	var partitions int64
	var terms int
	alone := func(t Task) bool { return !p.Model(t.ModelID).Record.Watch.Failing.IsZero() }
	tasks = append(p.divide(tasks[0]), tasks[1:]...)
	for i, t := range tasks {
		weight, partitions, terms = weight+p.weight(t), partitions+p.partitions(t), terms+len(t.Days)
		full := weight > 1 || partitions > maxPartitions || terms > maxTerms || i == maxScans
		if i > 0 && (full || t.ModelID != tasks[i-1].ModelID && (alone(t) || alone(tasks[i-1]))) {
			return tasks[:i:i], tasks[i:]
		}
	}
	return tasks, nil
}

// partitions bounds the rows of a task's answer.
func (p Planner) partitions(t Task) int64 {
	n := int64(1)
	for _, days := range t.Days {
		n += p.partitionsIn(t.Table, days)
	}
	return n
}

func (p Planner) partitionsIn(table string, days source.Span) int64 {
	s := p.Sources[table]
	return min(int64(max(min(days.To, p.Today())-max(days.From, s.Oldest), 0)), s.Partitions)
}
