package kylintest

import (
	"fmt"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	sales    = "DW.SALES"
	shops    = "DW.SHOPS"
	allSales = "select dt, sum(amount) from sales group by dt"
	byShop   = "select dt, s.city, sum(amount) from sales join shops s on s.id = shop group by dt, s.city"
)

// warehouse has sales for each day of February and 1 March, which refer to 50 shops. A client is connected to it.
type warehouse struct {
	*fixture
	client *kylinapi.Client
	api    *kylinapi.Project
	model  string // its id
}

func date(month time.Month, d int) time.Time { return time.Date(2026, month, d, 0, 0, 0, 0, time.UTC) }

func newWarehouse(t testing.TB, opts Options, changes ...func(*Table)) *warehouse {
	w := &warehouse{fixture: newFixture(t, opts)}
	w.AddTable(Table{Name: shops, Rows: 50, Key: "ID", Columns: []Column{{Name: "ID", Type: "bigint"}, {Name: "CITY"}, {Name: "PHONE"}}})
	table := Table{Name: sales, Rows: 2900, PartitionColumn: "DT", Partitions: Range{date(2, 1), date(3, 2)}, Columns: []Column{
		{Name: "DT", Type: "date"}, {Name: "SHOP", Type: "bigint", References: shops}, {Name: "AMOUNT", Type: "bigint"}, {Name: "NOTE"},
	}}
	for _, change := range changes {
		change(&table)
	}
	w.AddTable(table)
	w.client = w.connect()
	w.api = w.client.Project("p")
	return w
}

func (w *warehouse) connect() *kylinapi.Client {
	return kylinapi.New(kylinapi.Options{URL: "http://kylin", Authorization: kylinapi.BasicAuth("bot", "pw"), Transport: w.kylin})
}

func dayColumn(kind, format string) func(*Table) {
	return func(t *Table) { t.Columns[0].Type, t.PartitionFormat = kind, format }
}

func stored(s Storage) func(*Table) { return func(t *Table) { t.Storage = s } }

func (w *warehouse) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *warehouse) refused(err error, code string) {
	w.t.Helper()
	if !kylinapi.HasCode(err, code) {
		w.t.Errorf("got %v, want %s", err, code)
	}
}

func (w *warehouse) pushedDown(sql string) kylinapi.Answer {
	return must(w.api.Query(w.t.Context(), sql, kylinapi.OnlyPushdown, 0))
}

func (w *warehouse) forget() { must(w.api.ForgetFiles(w.t.Context(), []string{sales, shops})) }

// tile makes a model for the SQL with unbuilt segments that cover all time, cut at February, March and 2 March.
func (w *warehouse) tile(sql string, overrides map[string]string) {
	ctx, zone := w.t.Context(), w.kylin.zone
	w.ok(w.api.CreateModels(ctx, "M", []string{sql}))
	w.model = w.Models()[0].ID
	w.ok(w.api.SetModelConfig(ctx, kylinapi.ModelConfig{ModelID: w.model, Overrides: overrides}))
	w.ok(w.api.SetPartition(ctx, w.model, kylinapi.Partition{Column: "SALES.DT", Format: w.Table(sales).PartitionFormat}))
	var from kylinapi.Millis
	for _, d := range []time.Time{date(2, 1), date(3, 1), date(3, 2), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)} {
		to := kylinapi.Millis(time.Date(d.Year(), d.Month(), d.Day(), 0, 0, 0, 0, zone).UnixMilli())
		w.ok(w.api.AddSegment(ctx, w.model, from, to))
		from = to
	}
}

func (w *warehouse) segmentIDs(positions ...int) []string {
	return collect(positions, func(i int) string { return w.Models()[0].Segments[i].ID })
}

func (w *warehouse) indexIDs() []int64 {
	return collect(w.Models()[0].Indexes, func(ix Index) int64 { return ix.ID })
}

func (w *warehouse) build(positions ...int) {
	must(w.api.BuildIndexes(w.t.Context(), w.model, w.segmentIDs(positions...), w.indexIDs(), kylinapi.JobOptions{}))
	w.wait(time.Hour)
}

func (w *warehouse) withdraw(position int) {
	w.ok(w.api.DeleteSegmentIndexes(w.t.Context(), w.model, w.segmentIDs(position), w.indexIDs()))
}

func (w *warehouse) refresh(position int) {
	must(w.api.RefreshIndexes(w.t.Context(), w.model, w.segmentIDs(position)[0], w.indexIDs(), kylinapi.JobOptions{}))
	w.wait(time.Hour)
}

// answers checks the verdict on sales with a filter: pushdown, right, wrong or partial. The rows have to bear it out.
func (w *warehouse) answers(where, want string) {
	w.t.Helper()
	w.judges("select dt, sum(amount) from sales where "+where+" group by dt", want)
}

func (w *warehouse) judges(sql, want string) {
	w.t.Helper()
	a, got := w.Route(sql), "right"
	switch {
	case a.Err != "":
		got = a.Err
	case a.Engine == "HIVE":
		got = "pushdown"
	case a.Partial:
		got = "partial"
	case a.Wrong:
		got = "wrong"
	}
	w.forget()
	if same := fmt.Sprint(a.Rows) == fmt.Sprint(w.pushedDown(sql).Rows); got != want || same == a.Wrong {
		w.t.Errorf("%s: got %s, want %s; same rows as pushdown: %v", sql, got, want, same)
	}
}
