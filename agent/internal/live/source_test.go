package live

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	salesAndShops = " FROM " + sales + " JOIN " + shops + " ON SHOP = SHOP_ID "
	allDays       = "SELECT REGION, SUM(AMOUNT), COUNT(*)" + salesAndShops + "GROUP BY REGION"
	// heavy reads so many rows of its index that Kylin caches the answer.
	heavy = "SELECT SUM(AMOUNT)" + salesAndShops + "WHERE SALE >= 0"
)

func between(from, to source.Day) string {
	return fmt.Sprintf("SELECT DT, REGION, SUM(AMOUNT)%sWHERE DT BETWEEN DATE '%s' AND DATE '%s' GROUP BY DT, REGION", salesAndShops, from, to)
}

func TestFollowingTheSource(t *testing.T) {
	f := &following{loads{walk: start(t)}}
	if f.scene == nil && f.sparkSQL == "" {
		t.Skip("KYLIN_LIVE_SPARK_SQL is not set")
	}
	f.take(t, []step{
		{"a partitioned table gets segments for all time", f.firstBuild},
		{"a cached answer is voided with no job", f.voidCache},
		{"a new day is built alone", f.newDay},
		{"a late file withdraws its day, and a cached answer with it", f.lateFile},
		{"a day that is rewritten with as many rows is rebuilt", f.rewrittenDay},
		{"a joined table that is rewritten with the same rows costs no job", f.sameShops},
		{"a changed joined table stops the answers until they are rebuilt", f.changedShops},
		{"merged segments stay confirmed", f.merge},
		{"a live day is pushed down, and closed days hit", f.liveDay},
		{"a dropped table takes the model offline", f.droppedTable},
	})
}

type following struct{ loads }

// watch is a round between runs, which rebuilds nothing before the source has settled.
func (f *following) watch() account {
	return f.succeeded(f.agent(watchAtOnce).Sync(f.ctx, ""))
}

// watchAtOnce spares the suite the wait between two looks.
func watchAtOnce(s *config.Settings) {
	s.Source.WatchEvery, s.Source.MaxProbeShare = time.Millisecond, 1
}

func (f *following) sync(table string) account {
	return f.succeeded(f.agent().SyncTables(f.ctx, "", []string{table}, nil))
}

func (f *following) right() { f.allAnswered(allDays, between(f.today-30, f.today-1)) }

func (f *following) segments() []kylinapi.Segment {
	segments := must(kylinapi.Collect(f.api.Segments(f.ctx, only(f.models(), "model").ID)))
	slices.SortFunc(segments, func(a, b kylinapi.Segment) int { return cmp.Compare(a.Range.Start, b.Range.Start) })
	return segments
}

func (f *following) segmentOf(day source.Day) kylinapi.Segment {
	start := day.Start(must(f.client.TimeZone(f.ctx)))
	return only(slices.DeleteFunc(f.segments(), func(s kylinapi.Segment) bool { return !s.Range.Start.Time().Equal(start) }), "segment from "+day.String())
}

// cached asks as a person does. The client's own queries go past the cache.
func (f *following) cached() bool {
	var reply struct {
		Cached bool `json:"storageCacheUsed"`
	}
	f.byHand(http.MethodPost, "query", map[string]any{"sql": workload.Marker + heavy}, &reply)
	return reply.Cached
}

func (f *following) fillCache() {
	f.cached()
	expect(f.cached() || f.scene != nil, "Kylin caches no answer; is kylin.query.cache-enabled off?") // the simulator does not tell
}

func (f *following) firstBuild() {
	f.today = source.DayOf(f.clock.Now().In(must(f.client.TimeZone(f.ctx))))
	f.create(f.today-3, f.today-2)
	do(errorOf(f.api.ForgetFiles(f.ctx, []string{sales, shops})))
	f.ask(slices.Repeat([]string{allDays, heavy, between(f.today-3, f.today-2)}, 2)...)
	f.run().did(1, state.Create, state.Done).did(1, state.Partition, state.Done).accelerated(3)
	var end kylinapi.Millis
	for _, s := range f.segments() {
		expect(s.Range.Start <= end && s.Indexes > 0, "after %d comes %+v", end, s)
		end = s.Range.End
	}
	expect(end.Time().Year() == 9999, "the last segment ends at %s", end.Time())
	expect(f.segmentOf(f.today-2).SourceRows == rowsADay, "a day's segment is %+v", f.segmentOf(f.today-2))
	c := only(must(kylinapi.Collect(f.api.ModelConfigs(f.ctx, ""))), "model's settings")
	expect(c.AutoMerge != nil && !*c.AutoMerge && c.Retention != nil && !c.Retention.Enabled, "auto-merge and retention are not pinned off: %+v", c)
	f.right()
	expect(len(f.watch().Actions) == 0, "a look at an unchanged source was not quiet")
}

func errorOf[T any](_ T, err error) error { return err }

func (f *following) voidCache() {
	f.fillCache()
	was := f.segmentOf(f.today - 2)
	do(f.api.DeleteSegmentIndexes(f.ctx, only(f.models(), "model").ID, []string{was.ID}, []int64{999_999_999_999}))
	expect(!f.cached(), "the answer is still cached")
	expect(f.segmentOf(f.today-2) == was, "the segment was %+v, and is %+v", was, f.segmentOf(f.today-2))
}

func (f *following) newDay() {
	f.addFile(f.today-1, rowsADay)
	f.sync(sales).did(1, state.Withdraw, state.Done).did(1, state.Refresh, state.Finished)
	f.right()
}

func (f *following) lateFile() {
	f.fillCache()
	f.addFile(f.today-2, 100)
	f.watch().did(1, state.Withdraw, state.Done).did(0, state.Refresh, state.Finished)
	expect(!f.cached(), "the old answer is still cached")
	f.pushedDown(allDays, between(f.today-2, f.today-2))
	f.sync(sales).did(1, state.Refresh, state.Finished)
	expect(f.segmentOf(f.today-2).SourceRows == rowsADay+100, "the day's segment is %+v", f.segmentOf(f.today-2))
	f.right()
}

func (f *following) rewrittenDay() {
	f.rewrite(f.today - 3)
	f.sync(sales).did(1, state.Withdraw, state.Done).did(1, state.Refresh, state.Finished)
	f.right()
}

func (f *following) sameShops() {
	f.rewriteShopsAsTheyWere()
	expect(len(f.sync(shops).Actions) == 0, "the same rows led to a write")
}

func (f *following) changedShops() {
	f.moveShops()
	f.watch().did(0, state.Refresh, state.Finished)
	f.pushedDown(allDays, between(f.today-3, f.today-3), between(f.today-1, f.today-1))
	f.sync(shops).did(3, state.Refresh, state.Finished)
	f.right()
}

// merge uses the client, because the agent merges only the days of a month that is over.
func (f *following) merge() {
	parts := []string{f.segmentOf(f.today - 3).ID, f.segmentOf(f.today - 2).ID}
	f.awaitJob(must(f.api.Merge(f.ctx, only(f.models(), "model").ID, parts, tagged)), kylinapi.JobFinished)
	expect(f.segmentOf(f.today-3).SourceRows == 2*rowsADay+100, "the merged segment is %+v", f.segmentOf(f.today-3))
	expect(len(f.sync(sales).Actions) == 0, "a merge led to a write")
	f.right()
}

func (f *following) liveDay() {
	f.addFile(f.today, 100)
	f.sync(sales).did(0, state.Refresh, state.Finished)
	f.pushedDown(allDays, between(f.today-1, f.today))
	f.run().did(0, state.Refresh, state.Finished)
	f.pushedDown(allDays, between(f.today-1, f.today))
	f.answeredByIndex(between(f.today-3, f.today-1))
	expect(f.segmentOf(f.today+1).Indexes == 0, "tomorrow is built empty")
}

func (f *following) droppedTable() {
	f.dropShops()
	run := f.watch()
	expect(slices.ContainsFunc(run.Actions, func(a summary.Action) bool { return a.Kind == state.TakeOffline && a.Reason == reason.SourceMissing }),
		"the model did not go offline as %s", reason.SourceMissing)
	// With no job needed for it, this is the place to try the call that cuts the tail.
	segments := f.segments()
	do(f.api.DeleteSegments(f.ctx, only(f.models(), "model").ID, []string{segments[len(segments)-1].ID}))
	expect(len(f.segments()) == len(segments)-1, "deleting one segment of %d left %d", len(segments), len(f.segments()))
}
