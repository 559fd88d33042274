package workload_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	noon  = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)
	rules = workload.Rules{Pushdown: config.Pushdown{Engines: []string{"HIVE"}, ExcludeUsers: config.Patterns{"etl*"}}, Database: "DW", Zone: time.UTC}
)

func pushdown(id int, sql string, at time.Time) kylinapi.Query {
	return kylinapi.Query{ID: int64(id), Text: sql, Time: kylinapi.Millis(at.UnixMilli()), Duration: 60_000, User: "BI", Succeeded: true, Engine: "HIVE"}
}

func harvest(rules workload.Rules, from workload.Cursor, now time.Time, queries ...kylinapi.Query) workload.Harvest {
	tally := workload.NewTally(rules, from, now)
	var shaper sqlshape.Shaper
	for _, q := range queries {
		if !q.Time.Time().Before(from.From) {
			tally.Add(q, &shaper)
		}
	}
	return tally.Harvest()
}

func shapeOf(sql string) sqlshape.ID {
	id, _ := new(sqlshape.Shaper).Shape(sql)
	return id
}

// Queries reach history up to an hour late and in any order, while this machine's clock runs far ahead or behind.
func TestEachQueryCountsOnce(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		skew := time.Duration(random.IntN(11)-5) * time.Hour
		cursor, now, counted := workload.Cursor{From: noon.Add(-24 * time.Hour)}, noon, int64(0)
		var history []kylinapi.Query
		for range 30 {
			for range random.IntN(10) {
				late := time.Duration(random.IntN(61)) * time.Minute
				history = append(history, pushdown(len(history)*3, "select 1 from t", now.Add(-late)))
			}
			now = now.Add(time.Duration(random.IntN(200)) * time.Minute)
			random.Shuffle(len(history), func(a, b int) { history[a], history[b] = history[b], history[a] })
			h := harvest(rules, cursor, now.Add(skew), history...)
			if cursor, counted = h.Cursor, counted+h.Queries; counted != int64(len(history)) {
				t.Fatalf("seed %d: counted %d of %d", seed, counted, len(history))
			}
		}
	}
}

func TestWhatCounts(t *testing.T) {
	const sql = "select region, count(*) from orders where shop = 1 group by region"
	vary := func(change func(*kylinapi.Query)) kylinapi.Query {
		q := pushdown(0, sql, noon)
		change(&q)
		return q
	}
	hit := func(q *kylinapi.Query) {
		q.Engine, q.IndexHit, q.Duration, q.Hits = "NATIVE", true, 1000, []kylinapi.Hit{{ModelID: "m", Index: 1}}
	}
	rules := rules
	rules.Before = map[sqlshape.ID]time.Duration{shapeOf(sql): time.Minute}
	newest := strings.Replace(sql, "1", "2", 1)
	h := harvest(rules, workload.Cursor{}, noon,
		vary(func(q *kylinapi.Query) { q.Pattern, q.Time, q.ScannedBytes, q.ScannedRows = newest, q.Time+1, 5, 1 }),
		vary(func(q *kylinapi.Query) { q.ScannedBytes, q.ScannedRows = 900, 9 }),
		vary(func(q *kylinapi.Query) { q.Text = "select " + strings.Repeat("(", 999) }),
		vary(func(q *kylinapi.Query) { q.Succeeded = false }),
		vary(func(q *kylinapi.Query) { q.Engine = "RDBMS" }),
		vary(func(q *kylinapi.Query) { q.User = "ETL_2" }),
		vary(func(q *kylinapi.Query) { q.Text, q.Pattern = workload.Marker+sql, sql }),
		vary(hit),
		vary(func(q *kylinapi.Query) { hit(q); q.Text = "select 2 from orders" }),
		vary(func(q *kylinapi.Query) { hit(q); q.Text = workload.Marker + sql }),
	)
	want := workload.Seen{Sample: newest, User: "BI", Users: []string{"BI"}, Demand: workload.Demand{Runs: 2, Time: 2 * time.Minute, First: noon, Last: noon.Add(time.Millisecond),
		ScannedBytes: 900, ScannedRows: 9, Hits: 1, HitTime: time.Second, LastHit: noon}}
	if got := h.Shapes[shapeOf(sql)]; len(h.Shapes) != 1 || !reflect.DeepEqual(*got, want) || h.Queries != 3 || h.Oversized != 1 {
		t.Errorf("got %+v of %d shapes, %d queries, %d oversized", got, len(h.Shapes), h.Queries, h.Oversized)
	}
	if got, want := *h.Models["m"], (workload.Payback{Hits: 1, Saved: 59 * time.Second, OtherHits: 1}); got != want {
		t.Errorf("payback %+v", got)
	}
	if got, want := *h.Days[20270304], (workload.Day{Pushdowns: 3, PushdownTime: 3 * time.Minute, Hits: 1, Saved: 59 * time.Second}); got != want {
		t.Errorf("day %+v", got)
	}
}

func TestTheCostliestShapesOutlastAFlood(t *testing.T) {
	const costly = "select region from orders"
	queries := []kylinapi.Query{pushdown(0, costly, noon), pushdown(1, costly, noon)}
	for i := range 3 * workload.MaxShapes {
		queries = append(queries, pushdown(2+i, fmt.Sprintf("select c%d from orders", i), noon))
	}
	h := harvest(rules, workload.Cursor{}, noon, queries...)
	kept := int64(len(h.Shapes))
	if s := h.Shapes[shapeOf(costly)]; s == nil || s.Runs != 2 || kept > workload.MaxShapes || kept+1+h.Dropped != h.Queries {
		t.Errorf("costly shape %+v; kept %d, dropped %d of %d", s, kept, h.Dropped, h.Queries)
	}
}

func TestAShapeThatComesAllDayOutlastsAFloodOfSlowerQueries(t *testing.T) {
	const steady = "select region from orders"
	var queries []kylinapi.Query
	for i := range 4 * workload.MaxShapes {
		q := pushdown(i, fmt.Sprintf("select c%d from orders", i), noon)
		if q.Duration *= 2; i%(workload.MaxShapes/2) == workload.MaxShapes/4 {
			q = pushdown(i, steady, noon)
			q.Duration = q.Duration * 3 / 4
		}
		queries = append(queries, q)
	}
	if s := harvest(rules, workload.Cursor{}, noon, queries...).Shapes[shapeOf(steady)]; s == nil || s.Runs < 3 {
		t.Errorf("of its 8 queries, the harvest has %+v", s)
	}
}
