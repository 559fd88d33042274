package kylintest

import (
	"sync"
	"testing"
	"time"
)

func march(day int) time.Time { return time.Date(2025, 3, day, 0, 0, 0, 0, time.UTC) }

// addDaily adds the model M, with segments for March 1 and 2, and an index that only the first holds.
func (f *fixture) addDaily() Model {
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", PartitionColumn: "ORDERS.DT", Segments: []Range{{march(1), march(2)}, {march(2), march(3)}},
		Indexes: []IndexSpec{{SQL: onDays("1", "1"), MissingFrom: []int{1}}, {SQL: byRegion, Unbuilt: true}}})
	return f.Models()[0]
}

func onDays(first, last string) string {
	return "select sum(amount) from orders where dt between '2025-03-0" + first + "' and '2025-03-0" + last + "'"
}

func TestAPartitionedModelAnswersFromTheSegmentsThatItHas(t *testing.T) {
	f := newFixture(t, Options{})
	m := f.addDaily()
	f.equal(f.Route(onDays("1", "1")).Model, "M")
	f.equal(f.Route(onDays("1", "2")).Engine, "HIVE")
	f.equal(f.Route(onDays("5", "6")).Engine, "CONSTANTS")
	f.expect(internal, "GET /index_plans/index?project=p&ids=1&model="+m.ID, "", "data.value.0.status=ONLINE")
	f.expect(internal, "GET /index_plans/index?project=p&ids=1&model="+m.ID+"&segment_id="+m.Segments[1].ID, "", "data.value.0.status=NO_BUILD")

	load := func(from, to int) string {
		return inProject(`"start":"%d","end":"%d"`, march(from).UnixMilli(), march(to).UnixMilli())
	}
	f.expect(pub, "POST /models/M/segments", load(2, 4), "error_code=KE-010022202")
	f.expect(pub, "POST /models/M/segments", load(4, 5), "data.jobs.0.job_name=INC_BUILD")
	f.wait(time.Hour)
	f.expect(pub, "GET /models?project=p", "", "data.value.0.segment_holes.#=1", "data.value.0.status=WARNING")
	f.equal(f.Route(onDays("4", "4")).Partial, false)
	f.equal(f.Route(onDays("4", "6")).Partial, true)
}

func TestCompletionBuildsOnlyWhatItNames(t *testing.T) {
	f := newFixture(t, Options{})
	m := f.addDaily()
	complete := "POST /models/M/segments/completion?project=p&tag=t&batch_index_ids=1&ids=" + m.Segments[1].ID
	f.expect(pub, complete, "", "data.jobs.#=1")
	f.expect(pub, complete, "", "data.jobs.#=0", "data.failed_segments.0.error.code=KE-010032206")
	f.wait(time.Hour)
	f.expect(pub, complete, "", "data.jobs.0.job_id=<nil>")
	f.expect(pub, "GET /jobs?project=p&time_filter=4", "", "data.value.0.tag=t", "data.value.0.job_status=FINISHED")
	indexes := f.Models()[0].Indexes
	f.equal([]int{len(indexes[0].BuiltIn), len(indexes[1].BuiltIn)}, "[2 0]")
}

func TestARefreshedSegmentHoldsOnlyWhatItsJobBuilt(t *testing.T) {
	for options, want := range map[string]string{`"priority":3`: "2", `"refresh_all_indexes":true`: "3", `"batch_index_ids":[1]`: "1"} {
		f := newFixture(t, Options{})
		f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Offline: true,
			Indexes: []IndexSpec{{SQL: byRegion}, {Dimensions: []string{"ORDERS.A"}}, {Dimensions: []string{"ORDERS.B"}, Unbuilt: true}}})
		f.Load("DW.ORDERS", 10)
		refresh := inProject(`"ids":[%q],%s`, f.Models()[0].Segments[0].ID, options)
		f.expect(pub, "PUT /models/M/segments", refresh, "data.jobs.0.job_name=INDEX_REFRESH")
		f.expect(pub, "PUT /models/M/segments", refresh, "error_code=KE-010022216")
		f.wait(time.Hour)
		f.expect(pub, "GET /models/M/segments?project=p", "", "data.total_size=1", "data.value.0.index_count="+want, "data.value.0.source_count=50010")
		answer := f.Route(byRegion)
		f.equal([]any{answer.Model, answer.Stale}, "[M false]")
	}
}

func TestSamplingGivesATableItsStatistics(t *testing.T) {
	f := newFixture(t, Options{})
	const orders = "GET /tables?project=p&database=dw&table=orders"
	f.expect(pub, "POST /tables/sampling_jobs", inProject(`"qualified_table_name":"DW.ORDERS","rows":10`), "error_code=KE-010032214")
	f.expect(pub, "POST /tables/sampling_jobs", inProject(`"qualified_table_name":"DW.ORDERS","rows":20000`), "code=000")
	f.expect(pub, orders, "", "data.value.0.total_records=0")
	f.wait(time.Hour)
	f.expect(pub, orders, "", "data.value.0.total_records=20000")
}

func TestARestartHoldsUpJobs(t *testing.T) {
	f := newFixture(t, Options{})
	f.addDaily()
	_, err := f.Refresh("ANN", "M")
	f.equal(err, "KE-010032202: Can't refresh segment 20250302000000_20250303000000, as it is empty.")
	_, err = f.BuildMissing("ANN", "M")
	f.equal(err, nil)
	f.kylin.Restart(time.Hour)
	back := f.now.Add(time.Hour)
	f.wait(59 * time.Minute)
	reply, err := f.kylin.RoundTrip(f.request("http://kylin", pub, "GET /user/authentication", ""))
	if err == nil {
		reply.Body.Close()
		t.Error("a server that is down has answered")
	}
	f.wait(time.Hour)
	f.expect(pub, "GET /jobs?project=p&time_filter=4", "", "data.value.0.job_status=FINISHED")
	f.equal(f.Jobs()[0].Ended, back)
}

func TestPeopleAndClientsAtOnce(t *testing.T) {
	const clients = 8
	f := newFixture(t, Options{})
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			f.expect(pub, "POST /models/model_suggestion", inProject(`"with_model_online":true,"sqls":[%q]`, byRegion), "data.models.#=1")
			f.expect(pub, "POST /models/config", inProject(`"model":"AUTO_MODEL_ORDERS_1","custom_settings":{}`), "code=000")
			f.expect(internal, "GET /models?project=p", "", "code=000")
			f.Ask("ANN", byRegion)
		})
	}
	all.Wait()
	f.equal([]int{len(f.Models()), f.kylin.Stats().Requests}, []int{clients, 3 * clients})
}
