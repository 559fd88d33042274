package kylintest

import (
	"strings"
	"testing"
	"time"
)

func TestFromPushdownToIndex(t *testing.T) {
	f := newFixture(t, Options{})
	sqls, pushedDown := inProject(`"sqls":[%q,%q,"select * from missing"]`, byRegion, byCity), f.Route(byRegion)
	const path = "/models/AUTO_MODEL_ORDERS_1"
	f.expect(internal, "POST /models/suggest_model", inProject(`"reuse_existed_model":true,"sqls":[%q]`, byCity), "data.new_models.0.join_tables.0.join.foreign_key=[ORDERS.CUSTOMER]")
	f.expect(pub, "POST /models/model_suggestion", sqls, "data.models.#=1", "data.error_sqls.#=1")
	f.expect(pub, "POST /models/model_optimization", sqls, "data.error_sqls.#=3")
	f.expect(pub, "POST /models/model_suggestion", sqls, "data.models.0.alias=AUTO_MODEL_ORDERS_2")
	f.expect(pub, "POST /models/model_suggestion", inProject(`"sqls":[%s""]`, strings.Repeat(`"",`, 200)), "error_code=KE-010017005")

	f.SetRepeatedKeys("DW.CUSTOMERS", true)
	f.expect(pub, "POST "+path+"/indexes", inProject(`"tag":{"run":1}`), "data.type=NORM_BUILD")
	f.expect(pub, "POST "+path+"/segments", `{"project":"p"}`, "error_code=KE-010022217")
	f.wait(312 * time.Second)
	f.expect(pub, "GET /jobs?project=p&time_filter=4", "", "data.value.0.step_ratio=0.5", "data.value.0.tag.run=1")
	f.wait(312 * time.Second)
	f.expect(pub, "POST /query/detection", inProject(`"sql":%q`, byRegion), "data.realizations.0.layout_id=1")
	f.equal(f.Ask("ANN", byRegion).Inflated, true)
	f.equal(f.Route("select city from customers").Snapshot, "DW.CUSTOMERS")
	f.expect(pub, "GET "+path+"/indexes?project=p&batch_index_ids=1", "", "data.indexes.0.usage=0")
	f.wait(31 * time.Minute)
	f.expect(pub, "GET "+path+"/indexes?project=p&batch_index_ids=1", "", "data.indexes.0.usage=1")

	f.SetRepeatedKeys("DW.CUSTOMERS", false)
	f.expect(pub, "POST "+path+"/segments", `{"project":"p"}`, "data.jobs.0.job_name=INDEX_REFRESH")
	f.wait(time.Hour)
	f.equal(f.Route(byRegion).Rows, pushedDown.Rows)
	f.Load("DW.ORDERS", 0)
	f.equal(f.Route(byRegion).Stale, true)
}

func TestAFailedJobHoldsItsSegmentAndOverridesStopSnapshots(t *testing.T) {
	f := newFixture(t, Options{})
	f.kylin.SetFaults(Faults{FailBuild: func(b Build) bool { return b.Attempt == 1 }})
	f.expect(pub, "POST /models/model_suggestion", inProject(`"model_name":"M","sqls":[%q]`, byCity), "code=000")
	f.expect(pub, "POST /models/config", inProject(`"model":"M_1","custom_settings":{"kylin.snapshot.manual-management-enabled":"true"}`), "code=000")
	id, _ := f.BuildMissing("ANN", "M_1")
	f.wait(time.Hour)
	f.expect(pub, "GET /jobs/"+id+"/detail?project=p", "", "data.1.failed_step_name="+StageFlatTable)
	f.expect(pub, "POST /models/M_1/indexes", `{"project":"p"}`, "data.type=NO_LAYOUT")
	resume := inProject(`"action":"RESUME","job_ids":[%q]`, id)
	f.expect(pub, "PUT /jobs/status", resume, "code=000")
	f.expect(pub, "PUT /jobs/status", resume, "error_code=KE-010032217")
	f.wait(time.Hour)
	f.equal(f.Route(byCity).Model, "M_1")
	f.equal(f.Snapshots(), "[]")
}

func TestANewColumnLocksTheBaseIndexes(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Dimensions: []string{"ORDERS.REGION"}, BaseIndexes: true})
	id, item := f.Models()[0].ID, f.RecommendAdd("M", IndexSpec{SQL: byRegion})
	f.expect(internal, "GET /recommendations/"+id+"?project=p", "", "data.layouts.0.rec_detail_response.dimension_items.0.add=true")
	approve := inProject(`"model_id":%q,"recs_to_add_layout":[%d]`, id, item)
	f.expect(internal, "POST /models/recommendations", approve, "data.added_layouts=[10001]")
	f.expect(internal, "POST /models/recommendations", approve, "error_code=KE-010020002")
	f.expect(pub, "GET /models/M/indexes?project=p&status=LOCKED", "", "data.total_size=2")
	f.expect(pub, "POST /models/M/indexes", `{"project":"p"}`, "code=000")
	f.wait(time.Hour)
	f.expect(pub, "GET /models/M/indexes?project=p&status=LOCKED", "", "data.total_size=0")
	f.expect(pub, "GET /models/M/segments?project=p", "", "data.value.0.status=WARNING")
}

func TestRulesHaveAUnionAndABlackList(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Dimensions: []string{"ORDERS.A", "ORDERS.B"}})
	rule := inProject(`"model_id":%q,"load_data":false,"aggregation_groups":[{"includes":[0],"measures":[100000]},{"includes":[1],"measures":[100000]}]`, f.Models()[0].ID)
	f.expect(pub, "PUT /index_plans/rule_based_index_diff", rule, "data.increase_layouts=3")
	f.expect(pub, "PUT /index_plans/rule", rule, "code=000")
	f.expect(pub, "DELETE /index_plans/index?project=p&model_name=M&index_ids=1", "", "code=000")
	f.expect(pub, "PUT /index_plans/rule_based_index_diff", rule, "data.increase_layouts=0", "data.rollback_layouts=1")
	f.equal(f.Dropped()[0].By, "BOT")
}

func TestCountingQueries(t *testing.T) {
	f := newFixture(t, Options{})
	f.SetRepeatedKeys("DW.CUSTOMERS", true)
	for sql, want := range map[string]string{
		`/* probe */ SELECT COUNT(*) FROM "DW"."ORDERS"`:                          "data.results=[[50000]]",
		`SELECT COUNT(*) FROM (SELECT a, b FROM orders GROUP BY a, b) t`:          "data.results=[[10000]]",
		`SELECT "ID" FROM dw.customers GROUP BY "ID" HAVING COUNT(*) > 1 LIMIT 1`: "data.results.#=1",
		`SELECT id FROM orders GROUP BY id HAVING COUNT(*) > 1 LIMIT 1`:           "data.results.#=0",
		`SELECT nothing FROM customers`:                                           "data.isException=true",
	} {
		f.expect(pub, "POST /query", inProject(`"forcedToPushDown":true,"sql":%q`, sql), want)
	}
}
