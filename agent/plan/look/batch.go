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
	if s := p.Sources[t.Name]; t.Partition.Exists() && !t.Known.Contains(days) {
		rows += s.RowsEach * min(int64(max(min(days.To, p.Today())-max(days.From, s.Oldest), 0)), s.Partitions)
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

// Batches groups tasks into queries, in order. A model whose looks are failing has its own, and spoils no other's.
func (p Planner) Batches(tasks []Task) (batches [][]Task) {
	var weight float64
	var partitions int64
	var terms int
	alone := func(t Task) bool { return !p.Model(t.ModelID).Record.Watch.Failing.IsZero() }
	for i, t := range tasks {
		own := int64(1)
		for _, days := range t.Days {
			own += min(int64(max(min(days.To, p.Today())-max(days.From, p.Sources[t.Table].Oldest), 0)), p.Sources[t.Table].Partitions)
		}
		weight, partitions, terms = weight+p.weight(t), partitions+own, terms+len(t.Days)
		if i == 0 || weight > 1 || partitions > maxPartitions || terms > maxTerms || len(batches[len(batches)-1]) == maxScans ||
			t.ModelID != tasks[i-1].ModelID && (alone(t) || alone(tasks[i-1])) {
			batches, weight, partitions, terms = append(batches, nil), p.weight(t), own, len(t.Days)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], t)
	}
	return batches
}
