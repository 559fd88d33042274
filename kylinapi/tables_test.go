package kylinapi_test

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestTablesOfBothSourcesWithoutTheirValues(t *testing.T) {
	replies := map[string]string{
		"9": `{"total_size":1,"value":[{"database":"dw","name":"orders","partition_column":"DT","total_records":20000000,
			"last_build_job_id":"j","sampling_rows":[["Oslo"]],
			"columns":[{"name":"CITY","datatype":"varchar(4096)","cardinality":250,"min_value":"Aarhus","max_value":"Zug"}]}]}`,
		"8": `{"total_size":1,"value":[{"database":"CRM","name":"LEADS","partition_column":null,"total_records":0,"last_build_job_id":null,
			"columns":[{"name":"ID","datatype":"bigint","cardinality":null}]}]}`,
	}
	server, client := serve(func(w http.ResponseWriter, r *http.Request) { success(replies[r.URL.Query().Get("source_type")])(w, r) })
	tables, err := client.Project("p").Tables(t.Context(), true)
	want := map[string]kylinapi.Table{
		"DW.ORDERS": {Database: "dw", Name: "orders", PartitionColumn: "DT", SampledRows: 20_000_000, SamplingJob: "j",
			Columns: []kylinapi.TableColumn{{Name: "CITY", Type: "varchar(4096)", Cardinality: 250}}},
		"CRM.LEADS": {Database: "CRM", Name: "LEADS", JDBC: true, Columns: []kylinapi.TableColumn{{Name: "ID", Type: "bigint"}}},
	}
	if err != nil || !reflect.DeepEqual(tables, want) {
		t.Fatalf("got %+v, %v", tables, err)
	}
	if got, want := server.requests[0], "v4-public GET /kylin/api/tables?ext=true&page_offset=0&page_size=500&project=p&source_type=9"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
	if orders := tables["DW.ORDERS"]; !orders.Sampled() || orders.Column("city").Cardinality != 250 || tables["CRM.LEADS"].Sampled() {
		t.Errorf("misread the statistics of %+v", tables)
	}
	if empty := (kylinapi.Table{SamplingJob: "j"}); !empty.Sampled() {
		t.Error("a table whose sample found no rows would be sampled again and again")
	}
}
