package kylinapi_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var always = kylinapi.HistoryFilter{To: time.UnixMilli(1 << 50)}

func historyPage(size int, rows ...string) string {
	return fmt.Sprintf(`{"code":"000","data":{"size":%d,"query_histories":[%s]},"msg":""}`, size, strings.Join(rows, ","))
}

// Rows share timestamps, ties come in any order, and some replies break off.
func TestHistoryYieldsEachRowOnce(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		times := make([]int, random.IntN(120))
		for id := range times {
			times[id] = 1 + random.IntN(1+int(seed)%40)
		}
		cut := false
		_, client := serve(func(w http.ResponseWriter, r *http.Request) {
			to, _ := strconv.Atoi(r.URL.Query().Get("start_time_to"))
			limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
			ids := slices.DeleteFunc(random.Perm(len(times)), func(id int) bool { return times[id] >= to })
			slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(times[b], times[a]) })
			var rows []string
			for _, id := range ids[:min(limit, len(ids))] {
				rows = append(rows, fmt.Sprintf(`{"id":%d,"query_time":%d}`, id, times[id]))
			}
			page := historyPage(len(ids), rows...)
			if cut = !cut && random.IntN(4) == 0; cut {
				page = page[:1+random.IntN(len(page)-1)]
			}
			answer(200, page)(w, r)
		})
		filter := always
		filter.PageSize = 7
		seen := make([]int, len(times))
		for q, err := range client.Project("p").History(t.Context(), filter) {
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			seen[q.ID]++
		}
		if slices.ContainsFunc(seen, func(n int) bool { return n != 1 }) {
			t.Fatalf("seed %d: rows were seen %v times", seed, seen)
		}
	}
}

const wholeRow = `{"id":7,"query_id":"q","project_name":"sales","sql_text":"-- daily\nselect region, sum(amount) from dw.orders where note <> 'caf\u00e9' group by region",
"sql_pattern":"select region, sum(amount) from dw.orders where note <> 'caf\u00e9' group by region","query_time":1700000000123,"duration":8412,"server":"kylin-1:7070",
"submitter":"BI","query_status":"SUCCEEDED","engine_type":"NATIVE","index_hit":true,"cache_hit":false,"error_type":null,"total_scan_count":9,"total_scan_bytes":-1,
"realizations":[{"modelId":"m","modelAlias":"M","layoutId":10001,"type":"Agg Index"},{"modelId":"null","layoutId":null,"type":"Table Snapshot"}],
"query_history_info":{"state":"PENDING","traces":[{"name":"MODEL_MATCHING","group":"PREPARATION","duration":9}]}}`

func TestHistoryRow(t *testing.T) {
	// Enough rows to cross the decoder's buffer at many places.
	rows := make([]string, 1000)
	for i := range rows {
		rows[i] = strings.Replace(wholeRow, `"id":7`, fmt.Sprintf(`"id":%d`, i), 1)
	}
	_, client := serve(answer(200, historyPage(len(rows), rows...)))
	got, err := kylinapi.Collect(client.Project("p").History(t.Context(), always))
	if err != nil || len(got) != len(rows) {
		t.Fatalf("%d rows, %v", len(got), err)
	}
	const sql = "select region, sum(amount) from dw.orders where note <> 'café' group by region"
	for i, q := range got {
		want := kylinapi.Query{ID: int64(i), QueryID: "q", Text: "-- daily\n" + sql, Pattern: sql, Time: 1700000000123, Duration: 8412, User: "BI", Succeeded: true,
			Engine: "NATIVE", IndexHit: true, ScannedRows: 9, ScannedBytes: -1, Hits: []kylinapi.Hit{{ModelID: "m", ModelName: "M", Index: 10001}}}
		if !reflect.DeepEqual(q, want) {
			t.Fatalf("got %+v\nwant %+v", q, want)
		}
	}
}

func TestHistoryTakesBrokenText(t *testing.T) {
	for _, text := range []string{`\ud83d`, `\ude00`, `\ud83d\n`, `\ud83d\u0041`, "\xff\xfe", `\u0000`} {
		_, client := serve(answer(200, historyPage(1, `{"id":1,"other":"`+text+`","sql_text":"a `+text+` z","duration":5}`)))
		got, err := kylinapi.Collect(client.Project("p").History(t.Context(), always))
		if err != nil || len(got) != 1 || !strings.HasPrefix(got[0].Text, "a ") || !strings.HasSuffix(got[0].Text, " z") || got[0].Duration != 5 {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestHistoryThatIsNotKylinsIsAnError(t *testing.T) {
	for _, body := range []string{"", "<html>Log in", `{}`, `[]`, `{"code":"000","data":null}`, `{"code":"999","msg":"no"}`,
		`{"code":"000","data":{"size":3}}`, historyPage(3), historyPage(1, strings.Repeat(`{"a":`, 1e5))} {
		_, client := serve(answer(200, body))
		if _, err := kylinapi.Collect(client.Project("p").History(t.Context(), always)); err == nil {
			t.Errorf("%.60q passed for an empty history", body)
		}
	}
}

func TestHistoryLimitsEachFieldAndNotThePage(t *testing.T) {
	long := strings.Repeat("a", kylinapi.MaxReply/2)
	_, client := serve(answer(200, historyPage(2, `{"id":1,"sql_text":"`+long+`","other":["`+long+`","`+long+`"]}`, `{"id":2}`)))
	if got, err := kylinapi.Collect(client.Project("p").History(t.Context(), always)); err != nil || len(got) != 2 {
		t.Errorf("%d rows, %v", len(got), err)
	}
	_, client = serve(answer(200, historyPage(1, `{"sql_text":"`+long+long+long+`"}`)))
	if _, err := kylinapi.Collect(client.Project("p").History(t.Context(), always)); !errors.Is(err, kylinapi.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(historyPage(1, wholeRow))
	f.Add(historyPage(9, `{"id":1,"query_time":5}`))
	f.Fuzz(func(t *testing.T, body string) {
		s, client := serve(answer(200, body))
		_, _ = kylinapi.Collect(client.Project("p").History(t.Context(), always))
		if len(s.requests) > 20 {
			t.Errorf("%d requests for a reply that never changes", len(s.requests))
		}
	})
}

func BenchmarkHistory(b *testing.B) {
	rows := make([]string, 2000)
	for i := range rows {
		rows[i] = strings.NewReplacer(`"id":7`, fmt.Sprintf(`"id":%d`, i), `"realizations":[`, `"realizations":null,"other":[`).Replace(wholeRow)
	}
	page := historyPage(len(rows), rows...)
	_, client := serve(answer(200, page))
	b.SetBytes(int64(len(page)))
	for b.Loop() {
		for _, err := range client.Project("p").History(b.Context(), always) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
