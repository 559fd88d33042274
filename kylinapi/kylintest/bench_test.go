package kylintest

import (
	"testing"
	"time"
)

func BenchmarkHistoryPageOfAMillionRows(b *testing.B) {
	f := newFixture(b, Options{})
	for i := range 1_000_000 {
		f.AddHistory(Query{SQL: byRegion, Start: f.now.Add(time.Duration(i)*time.Second - 20*day)})
	}
	const line = "GET /query/history_queries?project=p&realization=pushdown&offset=50000"
	f.expect(internal, line, "", "data.size=1000000")
	for b.Loop() {
		response, err := f.kylin.RoundTrip(f.request("http://kylin", internal, line, ""))
		if err != nil {
			b.Fatal(err)
		}
		response.Body.Close()
	}
}

func BenchmarkAsk(b *testing.B) {
	f := newFixture(b, Options{})
	f.AddModel(ModelSpec{Name: "M", Fact: "DW.ORDERS", Indexes: []IndexSpec{{SQL: byRegion}}})
	for b.Loop() {
		f.Ask("ANN", byRegion)
	}
}
