package kylintest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"testing"
	"time"
)

func TestRoutingAndRefusals(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect("application/json", "GET /models?project=p", "", "http=406", "code=<nil>")
	f.expect(pub, "POST /models/suggest_model", "{}", "http=406")
	f.expect(pub, "GET /nothing", "", "http=404")
	f.expect(pub, "GET /models?project=q", "", "http=500", "error_code=KE-010001201")
	f.expect(pub, "GET /jobs?project=p", "", "http=400")
	f.expect(pub, "GET /config", "", "error_code=KE-010024001")
	f.expect(pub, "GET /projects/P/project_config", "", "data.project=p", "data.jdbc_source_pass="+Secret)
	f.expect(pub, "GET /tables?project=p&database=dw&table=customers", "", "data.value.0.cardinality.CITY=100")
	for i := range 12 {
		f.AddModel(ModelSpec{Name: fmt.Sprint("M", i), Fact: "DW.ORDERS"})
	}
	f.expect(pub, "GET /models?project=p&page_offset=1", "", "data.value.#=2", "data.total_size=12")

	f = newFixture(t, Options{Enterprise: true})
	f.expect(pub, "POST /query/detection", "{}", "http=405")
	f.expect(pub, "GET /projects/p/project_config", "", "data.package_version=<nil>")
}

func TestTenRefusedLoginsLockForGood(t *testing.T) {
	f := newFixture(t, Options{})
	f.password = "wrong"
	for range 10 {
		f.expect(pub, "GET /user/authentication", "", "http=401", "error_code=KE-010003208")
		f.wait(4 * day)
	}
	f.password = "pw"
	f.expect(pub, "GET /user/authentication", "", "http=400", "error_code=KE-010003005")
}

func TestHistoryIsLateAndExpires(t *testing.T) {
	f := newFixture(t, Options{})
	const list = "GET /query/history_queries?project=p&realization=pushdown"
	f.Ask("ANN", "/* report */ "+byRegion)
	f.expect(pub, list, "", "data.size=0")
	f.wait(2 * time.Minute)
	f.expect(pub, list, "", "data.size=1", "data.query_histories.0.sql_pattern="+byRegion)
	f.expect(pub, list+"&start_time_from=1", "", "http=400")
	f.Grant("BOT", Management)
	f.expect(pub, list, "", "data.size=0")
	f.Grant("BOT", Admin)
	f.wait(32 * day)
	f.expect(pub, list, "", "data.size=0")
}

func TestOverLoopback(t *testing.T) {
	f := newFixture(t, Options{})
	for range 200 {
		f.AddHistory(Query{SQL: byRegion, Start: f.now.Add(-time.Hour)})
	}
	server, err := f.kylin.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	get := func(accept string) (gzipped bool, err error) {
		response, err := client.Do(f.request(server.URL, accept, "GET /query/history_queries?project=p&limit=200", ""))
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		f.equal(response.Header.Get("Date"), "Mon, 02 Mar 2026 06:00:00 GMT")
		_, err = io.ReadAll(response.Body)
		return response.Uncompressed, err
	}
	f.equal(fmt.Sprint(get(pub)), "false <nil>")
	f.equal(fmt.Sprint(get(internal)), "true <nil>")
	f.equal(f.kylin.Stats().Sessions, 1)
	for _, fault := range []Fault{Lose, CutOff} {
		f.kylin.SetFaults(Faults{After: func(Request) Fault { return fault }})
		if _, err := get(pub); err == nil {
			t.Errorf("fault %d went unnoticed", fault)
		}
	}
}

func TestOnlyAFaultAfterwardsLeavesAnEffect(t *testing.T) {
	f := newFixture(t, Options{})
	fail := func(Request) Fault { return ForwardingFailed }
	for models, faults := range []Faults{{Before: fail}, {After: fail}} {
		f.kylin.SetFaults(faults)
		f.expect(pub, "POST /models/model_suggestion", inProject(`"sqls":[%q]`, byRegion), "error_code=KE-010021002")
		f.equal(len(f.Models()), models)
	}
}
