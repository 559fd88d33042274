package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// sampledPartitions is how many of the latest partitions tell how many rows each has.
const sampledPartitions = 8

// Tables returns the project's tables, with their statistics.
func (o *Observer) Tables(ctx context.Context) (map[string]kylinapi.Table, error) {
	return o.api().Tables(ctx, true)
}

// Snapshots lists the project's tables, which shows those that have lookup snapshots.
func (o *Observer) Snapshots(ctx context.Context) error {
	began := o.Store.Now()
	tables, err := o.api().Tables(ctx, false)
	if err != nil {
		return fmt.Errorf("cannot list the tables: %w", err)
	}
	taken := map[string]time.Time{}
	for name, table := range tables {
		if table.Snapshot != "" {
			taken[name] = table.SnapshotTaken.Time().UTC()
		}
	}
	o.tables = tables
	o.Store.Names.Put("", namesIn(tables))
	o.Names.Add(o.Store.Names.Get("")...)
	o.Store.Snapshots.Put("", taken)
	o.Store.Times.Put(state.SnapshotsRead, began)
	return nil
}

func namesIn(tables map[string]kylinapi.Table) (names []string) {
	for name, table := range tables {
		names = append(names, name)
		for _, column := range table.Columns {
			names = append(names, column.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SnapshotsOnce is enough for a run: a snapshot that is made later stays fresh until its table changes.
func (o *Observer) SnapshotsOnce(ctx context.Context) error {
	if o.tables != nil {
		return nil
	}
	return o.Snapshots(ctx)
}

// know makes sure that Kylin's entries for these tables have been read.
func (o *Observer) know(ctx context.Context, tables ...string) error {
	if slices.ContainsFunc(tables, func(name string) bool { return o.tables[name].Name == "" }) {
		if err := o.Snapshots(ctx); err != nil {
			return err
		}
	}
	for _, name := range tables {
		o.Store.SeeTable(name, o.tables[name])
	}
	return nil
}

// Columns says what to look at for a model, whose indexes must have been read.
func (o *Observer) Columns(ctx context.Context, m *state.Model) (source.Tables, error) {
	whole, err := kylinapi.Collect(o.Definitions(ctx, m.ID))
	if err == nil && len(whole) != 1 {
		err = kylinapi.ErrMalformed
	}
	if err = cmp.Or(err, o.know(ctx, state.TablesOf(m.Model)...)); err != nil {
		return source.Tables{}, fmt.Errorf("cannot tell which columns %s uses: %w", m.Name, err)
	}
	var indexed []string
	for _, x := range m.Indexes {
		indexed = append(indexed, x.Dimensions...)
	}
	whole[0].Partition = m.Partition // as last confirmed
	return source.TablesOf(whole[0], indexed, o.tables), nil
}

// Describe finds out how a table is partitioned, and how many rows its latest partitions have.
func (o *Observer) Describe(ctx context.Context, table string) error {
	if err := o.know(ctx, table); err != nil {
		return err
	}
	var d state.Description
	column := o.tables[table].Column(o.tables[table].PartitionColumn)
	latest := source.Reading{Scan: source.Scan{Table: table}}
	defer func() { o.Store.SeeDescription(table, d, latest) }()
	if !column.Partitioned || source.TypeOf(column.Type) == "" || o.tables[table].JDBC {
		return nil
	}
	values, err := slowly(ctx, o, func(api Reader) ([]string, error) { return api.Partitions(ctx, table, column.Name) })
	if err != nil {
		d.Failure = err.Error()
		return unlessFailure(err)
	}
	by, days := source.Detect(strings.ToUpper(column.Name), source.TypeOf(column.Type), values)
	if len(days) == 0 {
		return nil
	}
	d = state.Description{Partition: by, Junk: len(days) < len(values), Oldest: source.Oldest(days), Partitions: int64(len(days))}
	past, _ := slices.BinarySearch(days, o.Store.Facts().Today())
	scan := source.Scan{Table: table, Partition: by, Days: source.Spans{{From: days[max(past-sampledPartitions, 0)], To: source.Last}}}
	result, err := o.Look(ctx, []source.Scan{scan}, state.ForcedLooks)
	if err != nil || result.Failure != "" {
		d.Failure = cmp.Or(result.Failure, fmt.Sprint(err))
		return err
	}
	latest = result.Readings[0]
	for _, found := range latest.Found {
		d.RowsEach += (found.Rows + int64(len(latest.Found)) - 1) / int64(len(latest.Found))
	}
	return nil
}

// Look is the result of one query that takes fingerprints. If it has a Failure, it confirms nothing.
type Look struct {
	Readings []source.Reading // one for each scan
	Took     time.Duration
	Failure  string
	TimedOut bool
}

// Look takes fingerprints, and charges their time to an account. A query that fails is a result, and no error.
func (o *Observer) Look(ctx context.Context, scans []source.Scan, account string) (Look, error) {
	var tables []string
	for _, s := range scans {
		tables = append(tables, s.Table)
	}
	began := o.Store.Now()
	answer, err := o.pushDown(ctx, source.SQL(scans), 0, tables...)
	if err != nil {
		return Look{}, err
	}
	result := Look{Took: o.Store.Now().Sub(began), Failure: answer.Failure, TimedOut: isTimeout(answer.Failure)}
	o.Store.Spend(account, result.Took)
	if result.Failure == "" {
		if result.Readings, err = source.Parse(scans, answer.Values, began); err != nil {
			result.Failure = err.Error()
		}
	}
	return result, nil
}
