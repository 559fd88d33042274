package kylintest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	noFlatTable = map[string]string{"kylin.engine.persist-flattable-enabled": "false"}
	noSnapshots = map[string]string{"kylin.snapshot.manual-management-enabled": "true"}
)

func TestUnbuiltSegmentsGuardTheirRanges(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.tile(allSales, nil)
	w.equal(w.Models()[0].Online, false)
	w.refused(w.api.AddSegment(t.Context(), w.model, 0, kylinapi.Millis(date(1, 1).UnixMilli())), "KE-010022202")
	w.build(0, 1, 2)
	for _, where := range []string{
		"dt = '2026-02-03'", "dt in ('2026-02-03', date '2026-03-01')", "dt between {d '2026-02-01'} and '2026-03-01'", "not (dt >= '2026-03-02')",
		"cast(dt as date) <= date '2026-03-08' - interval '7' day",
	} {
		w.answers(where, "right")
	}
	open := []string{"1 = 1", "dt >= '2026-02-03'", "'2026-02-03' > dt", "dt = current_date", "year(dt) = 2025", "dt is null", "dt <> '2026-03-05'"}
	for _, where := range open {
		w.answers(where, "pushdown")
	}
	w.build(3)
	for _, where := range open {
		w.answers(where, "right")
	}
	w.Append(sales, "2026-03-02", 0)
	w.answers("dt >= '2026-03-02'", "wrong")
	w.answers("dt < '2026-03-02'", "right")
}

func TestOnlyARefreshOrNoFlatTableBringsNewRows(t *testing.T) {
	for want, overrides := range map[string]map[string]string{"wrong": nil, "right": noFlatTable} {
		w := newWarehouse(t, Options{})
		w.tile(allSales, overrides)
		w.build(0, 1, 2, 3)
		w.Rewrite(sales, "2026-02-05", Rewrite{Columns: []string{"NOTE"}})
		w.equal(w.Differences(), "[]")
		changed := w.now
		w.Append(sales, "2026-03-01", 5)
		w.wait(time.Minute)
		w.Append(sales, "2026-03-01", 5)
		w.equal(w.Route(allSales).WrongSince, changed)
		w.equal(w.Differences(), []Difference{{"M_1", w.segmentIDs(2)[0], Range{date(3, 1), date(3, 2)}, sales, "2026-03-01", false, changed}})
		w.withdraw(2)
		w.judges(allSales, "pushdown")
		w.answers("dt < '2026-03-01'", "right")
		w.build(2)
		w.judges(allSales, want)
		w.withdraw(2)
		w.refresh(2)
		w.judges(allSales, "right")
		w.equal(w.Models()[0].Segments[2].SourceRows, 110)
	}
}

func TestJoinedRowsMatterToTheRangesThatMayUseThem(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.tile(byShop, noSnapshots)
	w.build(0, 1, 2, 3)
	w.Rewrite(shops, "", Rewrite{AddedRows: 10, Columns: []string{"PHONE"}})
	w.judges(byShop, "right")
	w.Append(sales, "2026-03-01", 5)
	w.refresh(2)
	w.Rewrite(shops, "", Rewrite{Key: 55})
	w.judges(byShop, "wrong")
	w.equal(collect(w.Differences(), func(d Difference) string { return d.SegmentID + d.Table }), []string{w.segmentIDs(2)[0] + shops})
	w.Rewrite(shops, "", Rewrite{Key: 5})
	w.equal(len(w.Differences()), 2)
}

func TestRepeatedKeysInflateOnlyTheSegmentsThatReadThem(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.tile(strings.Replace(byShop, "join", "left join", 1), noSnapshots)
	w.build(0, 1, 2, 3)
	w.AppendRepeatedKeys(shops)
	w.equal(w.look(shopsLook(""))[0][rowsCell], "51")
	w.refresh(2)
	w.judges(allSales, "wrong")
	w.answers("dt < '2026-03-01'", "right")
}

func TestTheOracleAgreesWithTheRowsAfterRandomChanges(t *testing.T) {
	w, random := newWarehouse(t, Options{}), rand.New(rand.NewPCG(1, 2))
	w.tile(byShop, noSnapshots)
	w.build(0, 1, 2, 3)
	for range 500 {
		value := w.PartitionOf(sales, date(2, 27+random.IntN(5)))
		[]func(){
			func() { w.Append(sales, value, 0) },
			func() { w.DropPartition(sales, value) },
			func() { w.Restore(sales, value) },
			func() { w.Rewrite(shops, "", Rewrite{AddedRows: 1}) },
			func() { w.Rewrite(shops, "", Rewrite{Key: 1 + random.Int64N(100)}) },
			func() { w.refresh(random.IntN(4)) },
			func() { w.refresh(1); w.refresh(2); w.refresh(3) },
		}[random.IntN(7)]()
		w.forget()
		answer := w.Route(byShop)
		differs := fmt.Sprint(answer.Rows) != fmt.Sprint(w.pushedDown(byShop).Rows)
		w.equal([]bool{answer.Wrong, len(w.Differences()) > 0}, []bool{differs, differs})
	}
}

func TestRowsThatNoSegmentHolds(t *testing.T) {
	w := newWarehouse(t, Options{}, dayColumn("varchar(10)", ""))
	w.tile(allSales, nil)
	w.build(0, 1, 2, 3)
	for _, value := range []string{Null, "unknown", "1969-01-01", "9999-12-31"} {
		w.Append(sales, value, 1)
		w.judges(allSales, "partial")
		w.answers("dt = '2026-02-02'", "right")
		w.DropPartition(sales, value)
	}
	w.ok(w.api.DeleteSegments(t.Context(), w.model, w.segmentIDs(2)))
	w.answers("dt = '2026-03-01'", "partial")
	w.equal(w.Differences()[0].Missing, true)
	for m, err := range w.api.Models(t.Context(), kylinapi.ModelFilter{}) {
		w.ok(err)
		w.equal(len(m.Holes), 1)
	}
	w.ok(w.api.DeleteSegments(t.Context(), w.model, w.segmentIDs(0, 1, 2)))
	w.equal(w.Models()[0].Online, false)
}

func TestAMergeLosesAPartThatIsWithdrawnMeanwhile(t *testing.T) {
	for want, withdrawn := range map[string]bool{"right": false, "partial": true} {
		w := newWarehouse(t, Options{})
		merge := func(positions ...int) error {
			_, err := w.api.Merge(t.Context(), w.model, w.segmentIDs(positions...), kylinapi.JobOptions{})
			return err
		}
		w.tile(allSales, nil)
		w.build(0, 1, 2)
		w.refused(merge(2, 3), "KE-010022218")
		w.refused(merge(0, 2), "KE-010022208")
		w.build(3)
		w.Append(sales, "2026-03-01", 5)
		w.refresh(2)
		last := w.segmentIDs(2)
		w.ok(merge(1, 2))
		w.refused(w.api.DeleteSegments(t.Context(), w.model, last), "KE-010022216")
		if withdrawn {
			w.ok(w.api.DeleteSegmentIndexes(t.Context(), w.model, last, w.indexIDs()))
		}
		w.wait(time.Hour)
		w.judges(allSales, want)
		w.equal(w.Models()[0].Segments[1].SourceRows, 2905)
	}
}

func TestATimeOfDayLosesRows(t *testing.T) {
	const stamp, text = "dt < timestamp '2026-03-01 12:00:00'", "dt < '2026-03-01 12:00:00'"
	cure := map[string]string{"kylin.query.filter-condition-count": "0"}
	for _, c := range []struct {
		kind, where string
		overrides   map[string]string
		want        string
	}{
		{"date", stamp, nil, "partial"}, {"date", stamp, cure, "right"},
		{"varchar", stamp, nil, "right"}, {"varchar", text, cure, "partial"}, {"varchar", "'2026-03-01 00:00:00' > dt", nil, "partial"},
	} {
		w := newWarehouse(t, Options{}, dayColumn(c.kind, ""))
		w.tile(allSales, c.overrides)
		w.build(0, 1, 2, 3)
		w.answers(c.where, c.want)
		if w.withdraw(3); c.overrides != nil {
			w.answers("dt = '2026-02-02'", "pushdown")
		}
	}
}

func TestSegmentsAndTheCacheFollowTheServersZone(t *testing.T) {
	const today = "select dt, sum(amount) from sales where dt < current_date group by dt"
	for _, name := range []string{"Asia/Shanghai", "America/New_York"} {
		zone := must(time.LoadLocation(name))
		w := newWarehouse(t, Options{Zone: zone}, dayColumn("integer", ""))
		w.equal(must(w.client.TimeZone(t.Context())), name)
		w.tile(allSales, nil)
		w.build(0, 1, 2, 3)
		w.equal(collect(w.Models()[0].Segments, func(s Segment) int64 { return s.SourceRows }), "[0 2800 100 0]")
		w.Ask("ANN", today)
		w.wait(23 * time.Hour)
		w.judges(today, "wrong")
		w.equal(w.Route(today).WrongSince, time.Date(2026, 3, 3, 0, 0, 0, 0, zone))
		w.ok(w.api.DeleteSegmentIndexes(t.Context(), w.model, w.segmentIDs(0), []int64{-1}))
		w.judges(today, "right")

		w.ok(w.api.DeleteSegments(t.Context(), w.model, w.segmentIDs(3)))
		noon := time.Date(2026, 3, 8, 12, 0, 0, 0, zone) // New York's day has 23 hours
		w.ok(w.api.AddSegment(t.Context(), w.model, kylinapi.Millis(noon.UnixMilli()), kylinapi.Millis(noon.Add(day).UnixMilli())))
		w.equal(w.Models()[0].Segments[3].To, time.Date(2026, 3, 9, 0, 0, 0, 0, zone).UTC())
	}
}

func TestInheritedRetentionAndAutoMerge(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.Configure(Settings{DefaultDatabase: "DW", RetentionDays: 365, AutoMerge: true, StorageQuota: 7})
	w.equal(must(w.api.Config(t.Context())).StorageQuota, 7)
	w.tile(allSales, nil)
	pinned := kylinapi.ModelConfig{ModelID: w.model, Name: "M_1", Overrides: noFlatTable, AutoMerge: new(false), Retention: &kylinapi.Retention{}}
	w.ok(w.api.SetModelConfig(t.Context(), pinned))
	for c, err := range w.api.ModelConfigs(t.Context(), "M_") {
		w.ok(err)
		w.equal([]any{c.Overrides, *c.AutoMerge, *c.Retention}, []any{noFlatTable, false, kylinapi.Retention{}})
	}
	w.ok(w.api.DeleteSegments(t.Context(), w.model, w.segmentIDs(1)))
	for _, r := range []Range{{date(2, 1), date(2, 9)}, {date(2, 9), date(3, 1)}} {
		w.ok(w.api.AddSegment(t.Context(), w.model, kylinapi.Millis(r.From.UnixMilli()), kylinapi.Millis(r.To.UnixMilli())))
	}
	w.build(1, 2)
	w.equal(len(w.Models()[0].Segments), 5)
	pinned.AutoMerge = nil
	w.ok(w.api.SetModelConfig(t.Context(), pinned))
	w.build(3)
	w.equal(len(w.Models()[0].Segments), 4)
	w.ok(w.api.SetModelConfig(t.Context(), kylinapi.ModelConfig{ModelID: w.model}))
	w.build(0)
	w.equal(len(w.Models()[0].Segments), 1)
}

func TestBuildsThatCannotEndWell(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.tile(allSales, nil)
	must(w.api.BuildIndexes(t.Context(), w.model, w.segmentIDs(1), w.indexIDs(), kylinapi.JobOptions{}))
	w.ok(w.api.SetPartition(t.Context(), w.model, kylinapi.Partition{Column: "SALES.DT", Format: "yyyyMMdd"}))
	w.ok(w.api.AddSegment(t.Context(), w.model, 0, kylinapi.Millis(date(3, 1).UnixMilli())))
	w.build(0)
	w.equal(collect(w.Jobs(), func(j Job) string { return j.Status }), "[DISCARDED ERROR]")
	w.ok(w.api.SetPartition(t.Context(), w.model, kylinapi.Partition{}))
	w.DropColumn(sales, "AMOUNT")
	w.build(0)
	w.equal(w.Jobs()[2].Status, "ERROR")
}
