package kylintest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func (w *warehouse) accelerate(sql string) {
	w.ok(w.api.CreateModels(w.t.Context(), "M", []string{sql}))
	w.model = w.Models()[0].ID
	w.build(0)
}

func TestKylinsOwnFaults(t *testing.T) {
	for _, c := range []struct{ aggregate, inPreview, today, tomorrow string }{
		{"count(*) filter (where amount > 3)", "COUNT_ALL", "wrong", "wrong"},
		{"count(distinct shop, note)", "hllc(10) [{column SALES.SHOP} {column SALES.NOTE}]", "wrong", "wrong"},
		{"count(distinct shop)", "bitmap", "right", "right"},
		{"percentile(amount, 0.5)", "PERCENTILE_APPROX percentile(100)", "wrong", "wrong"},
		{"sum(amount * rand())", "RAND()", "wrong", "wrong"},
		{"sum(case when dt < current_date then amount end)", "CURRENT_DATE", "right", "wrong"},
	} {
		w, sql := newWarehouse(t, Options{}), "select dt, "+c.aggregate+" as total from sales group by dt"
		if item := fmt.Sprint(must(w.api.Preview(t.Context(), []string{sql})).New[0].Items); !strings.Contains(strings.ReplaceAll(item, sql, ""), c.inPreview) {
			t.Errorf("%s lacks %s", item, c.inPreview)
		}
		w.accelerate(sql)
		w.judges(sql, c.today)
		w.wait(day)
		w.judges(sql, c.tomorrow)
		hit := must(w.api.Query(t.Context(), sql, kylinapi.OnlyIndex, 0))
		w.equal([]any{hit.Columns[1].Name, hit.Rows[0][0]}, []any{"TOTAL", w.pushedDown(sql).Rows[0][0]})
	}
}

func TestAnApproximationThatWasAskedForIsNotWrong(t *testing.T) {
	const sql = "select percentile_approx(amount, 0.5) from sales"
	w := newWarehouse(t, Options{})
	w.accelerate(sql)
	w.equal([]bool{w.Route(sql).Wrong, w.Route(sql).Rows[0][0] == w.pushedDown(sql).Rows[0][0]}, "[false false]")
}

func TestAPartialInnerJoinMatch(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.accelerate(byShop)
	w.judges("select dt, city, sum(amount) from shops join sales on id = shop group by dt, city", "right")
	w.judges(allSales, "pushdown")
	w.Configure(Settings{DefaultDatabase: "DW", Overrides: map[string]string{"kylin.query.match-partial-inner-join-model": "true"}})
	w.judges(allSales, "partial")
}

func TestAHitsPatternNamesComputedColumns(t *testing.T) {
	const sql = "select /* note */ dt, sum( amount * (1 + shop) ) from sales group by dt"
	w := newWarehouse(t, Options{})
	w.accelerate(sql)
	w.Ask("ANN", sql)
	w.wait(time.Minute)
	column := must(w.api.Preview(t.Context(), []string{strings.Replace(sql, "sum", "max", 1)})).Reused[0].Computed[0].Name
	w.expect(internal, "GET /query/history_queries?project=p", "", "data.query_histories.0.sql_text="+sql,
		`data.query_histories.0.sql_pattern=select   dt, sum( "SALES"."`+column+`" ) from sales group by dt`)
}

func TestTheHookSpoilsChosenHits(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.accelerate(allSales)
	w.kylin.SetFaults(Faults{Hit: func(h Hit) HitFault {
		return HitFault{Wrong: strings.Contains(h.SQL, "where"), Reversed: h.SQL == allSales, Duration: time.Hour}
	}})
	w.answers("dt > '2026-02-02'", "wrong")
	hit := must(w.api.Query(t.Context(), allSales, kylinapi.AnyRoute, 0))
	w.equal([]any{hit.Took, hit.Rows[0], w.Route(allSales).Wrong}, []any{time.Hour, w.pushedDown(allSales).Rows[2], false})
}
