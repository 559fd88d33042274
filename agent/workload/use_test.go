package workload_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

type spellings = map[string]map[sqlshape.Spelling]time.Time

func hitOn(model string, id int, sql string, at time.Time) kylinapi.Query {
	q := pushdown(id, sql, at)
	q.Engine, q.IndexHit, q.Duration, q.Hits = "NATIVE", true, 1000, []kylinapi.Hit{{ModelID: model, Index: 1}}
	return q
}

func TestTableUse(t *testing.T) {
	earlier := noon.Add(-time.Hour)
	excluded := pushdown(1, "select count(*) from orders where dt < '2027-01-01 12:00:00'", earlier)
	excluded.User = "etl"
	h := harvest(rules, workload.Cursor{}, noon, excluded,
		hitOn("m", 2, "select count(*) from orders where dt < '2027-01-01'", noon),
		pushdown(3, "select count(*) from orders where dt < '2027-01-02'", earlier),
		hitOn("m", 4, "select current_date from clicks, web.pages", earlier),
		pushdown(5, "select '2027-03-04' from clicks", noon),
		pushdown(6, "select count(*) from returns", noon),
		pushdown(7, workload.Marker+"select now() from returns", noon))
	want := map[string]workload.TableUse{
		"DW.ORDERS": {Spellings: spellings{"DT": {sqlshape.SpellingDay: noon, sqlshape.SpellingOther: earlier}}},
		"DW.CLICKS": {Today: noon, ClockHit: earlier},
		"WEB.PAGES": {Today: earlier, ClockHit: earlier},
	}
	if !reflect.DeepEqual(h.Tables, want) {
		t.Errorf("got %v", h.Tables)
	}
}

func TestTableUseOutlastsAFlood(t *testing.T) {
	queries := []kylinapi.Query{pushdown(0, "select 1 from orders where dt = '2027-1-1'", noon)}
	for i := range workload.MaxShapes {
		queries = append(queries, pushdown(1+i, fmt.Sprintf("select c%d from clicks where dt = 202701", i), noon))
	}
	if got := harvest(rules, workload.Cursor{}, noon, queries...).Tables; len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestMergeChangesNeitherUse(t *testing.T) {
	later := noon.Add(time.Hour)
	use := func(value string, at time.Time) workload.TableUse {
		return workload.UseOf("select 1 from t where dt = "+value, "dw", at)["DW.T"]
	}
	a, b := use("20270304", noon), use("202703", later)
	want := workload.TableUse{Today: noon, Spellings: spellings{"DT": {sqlshape.SpellingCompactDay: noon, sqlshape.SpellingCompactMonth: later}}}
	if got := a.Merge(b); !reflect.DeepEqual(got, want) || len(a.Spellings["DT"]) != 1 || len(b.Spellings["DT"]) != 1 {
		t.Errorf("%v and %v gave %v", a, b, got)
	}
}
