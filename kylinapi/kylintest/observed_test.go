package kylintest

import (
	"io"
	"net/http"
	"testing"
	"time"
)

// The tests in this file pin what a real Kylin 5 was seen to do.

const innerJoin = "select city, sum(amount) from orders join customers on customer = id group by city"

func preview(sqls ...any) string {
	format := `"reuse_existed_model":true,"sqls":[%q`
	for range sqls[1:] {
		format += ",%q"
	}
	return inProject(format+"]", sqls...)
}

func TestAReversedInnerJoinHitsAModelThatTheProposerWillNotReuse(t *testing.T) {
	const reversed = "select city, sum(amount) from customers join orders on customer = id group by city"
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{SQL: innerJoin}},
		Joins: []Join{{Table: "DW.CUSTOMERS", ForeignKey: []string{"ORDERS.CUSTOMER"}, PrimaryKey: []string{"CUSTOMERS.ID"}}}})
	f.equal(f.Route(reversed).Model, "M")
	f.equal(f.Route("select city, sum(amount) from customers left join orders on customer = id group by city").Engine, "HIVE")
	f.expect(internal, "POST /models/suggest_model", preview(reversed), "data.reused_models.#=0", "data.new_models.0.fact_table=DW.CUSTOMERS")
}

func TestAJoinThatNoModelCanHoldCopiesBothTables(t *testing.T) {
	f := newFixture(t, Options{})
	for _, join := range []string{"full join customers on customer = id", "join customers on customer < id"} {
		f.expect(internal, "POST /models/suggest_model", preview("select city, sum(amount) from orders "+join+" group by city"), "data.new_models.#=2",
			"data.new_models.0.index_plan.indexes.0.id=20000000000", "data.new_models.1.rec_items.0.dimensions.#=2")
	}
}

func TestAnIncludedIndexIsNotProposed(t *testing.T) {
	const (
		narrow = "select a, b, count(*) from orders group by a, b"
		wide   = "select a, b, sum(x) from orders group by a, b"
		wider  = "select a, b, sum(x), max(y) from orders group by a, b"
	)
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{SQL: wide, Unbuilt: true}, {SQL: "select a, b, c from orders"}}})
	const call, items = "POST /models/suggest_model", "data.reused_models.0.rec_items."
	f.expect(internal, call, preview(narrow, "select a, c from orders"), items+"#=0")
	f.expect(internal, call, preview("select a, sum(x) from orders group by a"), items+"#=1")
	f.expect(internal, call, preview(narrow, wider), items+"#=1", items+"0.sqls.#=2")
	f.expect(pub, "POST /models/model_optimization", inProject(`"accept_recommendation":true,"sqls":[%q,%q]`, narrow, wider), "error_code=<nil>")
	f.equal(len(f.Models()[0].Indexes), 3)
}

func TestWhatKylinSaysOfThingsThatDoNotExist(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{SQL: byRegion}}})
	f.expect(internal, "GET /models/unknown/segments?project=p", "", "http=500", "error_code=<nil>")
	f.expect(pub, "GET /models/unknown/segments?project=p", "", "error_code=KE-010002203")
	f.expect(internal, "GET /index_plans/index?project=p&segment_id=unknown&model="+f.Models()[0].ID, "", "data.value.0.status=NO_BUILD", "data.value.0.data_size=0")
	f.expect(pub, "POST /models/model_validation", inProject(`"sqls":["select a from dw.nothing"]`),
		`data.error_sqls_detail.0.sql_advices.0.incapable_reason=Can’t find table "DW.NOTHING". Please check and try again.`)
	f.expect(pub, "POST /query", inProject(`"forced_to_index":true,"sql":%q`, byCity), "data.isException=true")
	f.wait(time.Minute)
	f.expect(pub, "GET /query/history_queries?project=p", "", "data.query_histories.0.query_status=FAILED", "data.query_histories.0.error_type=Other error")
}

func TestASegmentInWarningHidesRecentHits(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{Dimensions: []string{"ORDERS.A"}, Usage: 7}}})
	list := "GET /models/" + f.Models()[0].ID + "/agg_indices?project=p"
	f.expect(internal, list, "", "data.indices.0.status=AVAILABLE", "data.indices.0.query_hit_count=7")
	f.expect(pub, "POST /models/model_optimization", inProject(`"accept_recommendation":true,"sqls":[%q]`, byRegion), "code=000")
	f.expect(pub, "POST /models/M/indexes", `{"project":"p"}`, "code=000")
	f.wait(time.Hour)
	f.expect(internal, list, "", "data.indices.0.status=EMPTY", "data.indices.0.query_hit_count=0")
}

func TestAnIndexWithAJoinsKeyAnswersThroughAnybodysSnapshot(t *testing.T) {
	f := newFixture(t, Options{})
	model := func(name string, overrides map[string]string, dimension string) {
		f.AddModel(ModelSpec{Name: name, Fact: "DW.ORDERS", Overrides: overrides, Indexes: []IndexSpec{{Dimensions: []string{dimension}}},
			Joins: []Join{{Table: "DW.CUSTOMERS", Left: true, ForeignKey: []string{"ORDERS.CUSTOMER"}, PrimaryKey: []string{"CUSTOMERS.ID"}}}})
	}
	model("OLD", nil, "ORDERS.A")
	f.equal(f.DeleteModel("ANN", "OLD"), nil)
	f.Load("DW.CUSTOMERS", 1)
	f.equal(f.Route(byCity).Engine, "HIVE")
	model("FRESH", map[string]string{"kylin.snapshot.manual-management-enabled": "true"}, "ORDERS.CUSTOMER")
	answer := f.Route(byCity)
	f.equal([]any{answer.Model, answer.Snapshot, answer.Stale}, "[FRESH DW.CUSTOMERS true]")
	f.expect(pub, "POST /query/detection", inProject(`"sql":%q`, byCity), "http=500", "error_code=<nil>")
}

func TestADroppedIndexComesBackUnderTheNextEntityID(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{SQL: byRegion}}})
	f.equal(f.DropIndex("ANN", "M", 1), nil)
	f.equal(f.AddIndex("M", IndexSpec{SQL: byRegion}), 10001)
}

func TestABackupBreaksItsConnection(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS"})
	server, err := f.kylin.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	send := func(line string, last bool) error {
		request := f.request(server.URL, pub, line, `{"names":["M"]}`)
		request.Close = last
		reply, err := http.DefaultClient.Do(request)
		if err == nil {
			defer reply.Body.Close()
			_, err = io.Copy(io.Discard, reply.Body)
		}
		return err
	}
	for _, closes := range []bool{false, true} {
		f.equal(send("POST /metastore/backup/models?project=p", closes), nil)
		f.equal(send("DELETE /models/M?project=p", false) == nil, closes)
	}
	f.equal(f.Models(), "[]")
}
