package kylinapi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// server answers in process, so that tests can run on a fake clock.
type server struct {
	handle   http.HandlerFunc
	mu       sync.Mutex
	requests []string
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	accept := strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("Accept"), "application/vnd.apache.kylin-"), "+json")
	s.mu.Lock()
	s.requests = append(s.requests, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", accept, r.Method, r.URL.RequestURI(), body)))
	s.mu.Unlock()
	reply := httptest.NewRecorder()
	s.handle(reply, r)
	return reply.Result(), r.Context().Err()
}

func serve(handle http.HandlerFunc) (*server, *kylinapi.Client) {
	s := &server{handle: handle}
	return s, kylinapi.New(kylinapi.Options{URL: "http://kylin.test", Authorization: "Basic Ym90OnB3", Transport: s})
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func success(data string) http.HandlerFunc {
	return answer(http.StatusOK, `{"code":"000","data":`+data+`,"msg":""}`)
}

func refusal(status int, code string) http.HandlerFunc {
	return answer(status, `{"code":"999","data":null,"msg":"`+code+`: no.","error_code":"`+code+`"}`)
}

func result[T any](v T, err error) (any, error) { return v, err }

func TestCalls(t *testing.T) {
	ctx, options := t.Context(), kylinapi.JobOptions{Priority: 0, YarnQueue: "night", Tag: "t:1"}
	for _, c := range []struct {
		name, data, request string
		call                func(*kylinapi.Project) (any, error)
		want                any
	}{
		{"create", `{}`, `v4-public POST /kylin/api/models/model_suggestion {"project":"p","sqls":["q"],"model_name":"M","with_model_online":true}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.CreateModels(ctx, "M", []string{"q"}) }, nil},
		{"extend", `{}`, `v4-public POST /kylin/api/models/model_optimization {"project":"p","sqls":["q"],"accept_recommendation":true}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.ExtendModels(ctx, []string{"q"}) }, nil},
		{"validate", `{"valid_sqls":{"a":["M"]},"error_sqls_detail":[{"sql":"b","sql_advices":[{"incapable_reason":"no table"}]}]}`,
			`v4-public POST /kylin/api/models/model_validation {"project":"p","sqls":["a","b"]}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Validate(ctx, []string{"a", "b"})) },
			kylinapi.Validation{Fits: map[string][]string{"a": {"M"}}, Rejected: map[string]string{"b": "no table"}}},
		{"build", `{"jobs":[{"job_id":"j"}],"failed_segments":[]}`,
			`v4-public POST /kylin/api/models/m/segments/completion?batch_index_ids=1%2C20000000001&ids=s&priority=0&project=p&tag=t%3A1&yarn_queue=night`,
			func(p *kylinapi.Project) (any, error) {
				return result(p.BuildIndexes(ctx, "m", []string{"s"}, []int64{1, 20000000001}, options))
			}, "j"},
		{"refresh", `{"jobs":[{"job_id":"j"}]}`,
			`v4 PUT /kylin/api/models/m/segments {"project":"p","type":"REFRESH","ids":["s"],"refresh_all_indexes":false,"priority":0,"yarn_queue":"night","tag":"t:1"}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Refresh(ctx, "m", "s", false, options)) }, "j"},
		{"refresh of some indexes", `{"jobs":[{"job_id":"j"}]}`,
			`v4 PUT /kylin/api/models/m/segments {"project":"p","type":"REFRESH","ids":["s"],"batch_index_ids":[1,2],"priority":0,"yarn_queue":"night","tag":"t:1"}`,
			func(p *kylinapi.Project) (any, error) {
				return result(p.RefreshIndexes(ctx, "m", "s", []int64{1, 2}, options))
			}, "j"},
		{"merge", `{"jobs":[{"job_id":"j"}]}`,
			`v4 PUT /kylin/api/models/m/segments {"project":"p","type":"MERGE","ids":["a","b"],"priority":0,"yarn_queue":"night","tag":"t:1"}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Merge(ctx, "m", []string{"a", "b"}, options)) }, "j"},
		{"partition", `""`,
			`v4 PUT /kylin/api/models/m/partition {"project":"p","partition_desc":{"partition_date_column":"T.DT","partition_date_format":"yyyyMMdd"}}`,
			func(p *kylinapi.Project) (any, error) {
				return nil, p.SetPartition(ctx, "m", kylinapi.Partition{Column: "T.DT", Format: "yyyyMMdd"})
			}, nil},
		{"back to full load", `""`, `v4 PUT /kylin/api/models/m/partition {"project":"p"}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.SetPartition(ctx, "m", kylinapi.Partition{}) }, nil},
		{"a segment from 1970 on", `{"jobs":[null]}`, `v4 POST /kylin/api/models/m/segments {"project":"p","start":"0","end":"86400000","build_all_indexes":false}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.AddSegment(ctx, "m", 0, 86400000) }, nil},
		{"a full-load segment", `{"jobs":[]}`, `v4 POST /kylin/api/models/m/segments {"project":"p","build_all_indexes":false}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.AddSegment(ctx, "m", 0, 0) }, nil},
		{"delete segments", `""`, `v4 DELETE /kylin/api/models/m/segments?ids=a%2Cb&project=p&purge=false`,
			func(p *kylinapi.Project) (any, error) { return nil, p.DeleteSegments(ctx, "m", []string{"a", "b"}) }, nil},
		{"empty a segment", `""`, `v4 POST /kylin/api/models/m/model_segments/indexes/deletion {"project":"p","segment_ids":["s"],"index_ids":[1]}`,
			func(p *kylinapi.Project) (any, error) {
				return nil, p.DeleteSegmentIndexes(ctx, "m", []string{"s"}, []int64{1})
			}, nil},
		{"segments", `{"total_size":1,"value":[{"id":"s","status":"READY","segRange":{"date_range_start":1,"date_range_end":2},"bytes_size":3,"source_bytes_size":4,"last_build_time":5}]}`,
			`v4 GET /kylin/api/models/m/segments?page_offset=0&page_size=5000&project=p`,
			func(p *kylinapi.Project) (any, error) { return result(kylinapi.Collect(p.Segments(ctx, "m"))) },
			[]kylinapi.Segment{{ID: "s", Status: kylinapi.SegmentReady, Range: kylinapi.Range{Start: 1, End: 2}, Size: 3, SourceSize: 4, LastBuild: 5}}},
		{"models", `{"total_size":1,"value":[{"uuid":"m","storage_type":3,"segment_holes":[{"date_range_start":1,"date_range_end":2}],
"computed_columns":[{"tableIdentity":"DW.T","tableAlias":"T","columnName":"CC","expression":"T.A + 1"}]}]}`,
			`v4 GET /kylin/api/models?lite=false&page_offset=0&page_size=100&project=p`,
			func(p *kylinapi.Project) (any, error) {
				return result(kylinapi.Collect(p.Models(ctx, kylinapi.ModelFilter{})))
			},
			[]kylinapi.Model{{ID: "m", StorageType: 3, Holes: []kylinapi.Range{{Start: 1, End: 2}},
				Computed: []kylinapi.ComputedColumn{{Table: "DW.T", Alias: "T", Name: "CC", Expression: "T.A + 1"}}}}},
		{"model settings", `{"total_size":1,"value":[{"model":"m","alias":"M","auto_merge_enabled":null,"auto_merge_time_ranges":null,"volatile_range":null,
"retention_range":{"retention_range_enabled":true,"retention_range_number":12,"retention_range_type":"MONTH"},"override_props":{"k":"v"}}]}`,
			`v4 GET /kylin/api/models/config?model_name=M&page_offset=0&page_size=5000&project=p`,
			func(p *kylinapi.Project) (any, error) { return result(kylinapi.Collect(p.ModelConfigs(ctx, "M"))) },
			[]kylinapi.ModelConfig{{ModelID: "m", Name: "M", Overrides: map[string]string{"k": "v"}, Retention: &kylinapi.Retention{Enabled: true, Number: 12, Unit: "MONTH"}}}},
		{"switch merging and retention off", `""`,
			`v4 PUT /kylin/api/models/m/config {"project":"p","override_props":{},"auto_merge_enabled":false,"retention_range":{"retention_range_enabled":false,"retention_range_number":0}}`,
			func(p *kylinapi.Project) (any, error) {
				return nil, p.SetModelConfig(ctx, kylinapi.ModelConfig{ModelID: "m", Name: "M", AutoMerge: new(false), Retention: &kylinapi.Retention{}})
			}, nil},
		{"one table", `{"total_size":1,"value":[{"database":"DW","name":"T","table_type":"VIEW","columns":[{"name":"DT","is_partitioned":true},{"name":"CC","cc_expr":"1"}]}]}`,
			`v4-public GET /kylin/api/tables?database=DW&ext=true&page_offset=0&page_size=500&project=p&source_type=9&table=T`,
			func(p *kylinapi.Project) (any, error) {
				table, _, err := p.Table(ctx, "dw.t")
				return table, err
			}, kylinapi.Table{Database: "DW", Name: "T", Type: "VIEW", Columns: []kylinapi.TableColumn{{Name: "DT", Partitioned: true}, {Name: "CC", Computed: true}}}},
		{"partitions", `{"DW.T":{"ready_partitions":["2"],"not_ready_partitions":["3","1"]}}`, `v4 POST /kylin/api/snapshots/partitions {"project":"p","table_cols":{"DW.T":"DT"}}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Partitions(ctx, "dw.t", "DT")) }, []string{"1", "2", "3"}},
		{"no partitions", `{"DW.T":null}`, `v4 POST /kylin/api/snapshots/partitions {"project":"p","table_cols":{"DW.T":"DT"}}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Partitions(ctx, "DW.T", "DT")) }, []string(nil)},
		{"an odd table name is not sent", `{"nodes":[{"server":"a:7070","refreshed":["DW.T"],"failed":[]}]}`, `v4-public PUT /kylin/api/query/catalog_cache {"tables":["DW.T"]}`,
			func(p *kylinapi.Project) (any, error) {
				return result(p.ForgetFiles(ctx, []string{"DW.T", "DW.A B", "T"}))
			}, kylinapi.Forgotten{Nodes: []string{"a:7070"}, Failed: []string{"DW.A B", "T"}}},
		{"typed rows", `{"columnMetas":[{"label":"N","columnTypeName":"BIGINT"}],"results":[[""],[null]],"duration":1500}`,
			`v4 POST /kylin/api/query {"project":"p","sql":"q","backdoorToggles":{"DEBUG_TOGGLE_DISABLE_QUERY_CACHE":"true"}}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Query(ctx, "q", kylinapi.AnyRoute, 0)) },
			kylinapi.Answer{Columns: []kylinapi.ResultColumn{{Name: "N", Type: "BIGINT"}}, Rows: [][]string{{""}, {""}}, Values: [][]*string{{new("")}, {nil}}, Took: 1500 * time.Millisecond}},
		{"discard", `""`, `v4 PUT /kylin/api/jobs/status {"project":"p","action":"DISCARD","job_ids":["j"]}`,
			func(p *kylinapi.Project) (any, error) { return nil, p.Discard(ctx, "j") }, nil},
		{"a name stays within its path segment", `""`, `v4 DELETE /kylin/api/models/a%2Fb%3Fc?project=p`,
			func(p *kylinapi.Project) (any, error) { return nil, p.DeleteModel(ctx, "a/b?c") }, nil},
		{"tags of any type", `{"total_size":3,"value":[{"id":"a","tag":"x"},{"id":"b","tag":{"k":1}},{"id":"c","tag":null}]}`,
			`v4 GET /kylin/api/jobs?page_offset=0&page_size=200&project=p&reverse=true&sort_by=create_time&statuses=PENDING%2CRUNNING%2CERROR%2CSTOPPED&time_filter=4`,
			func(p *kylinapi.Project) (any, error) {
				return result(kylinapi.Collect(p.Jobs(ctx, kylinapi.Unfinished)))
			},
			[]kylinapi.Job{{ID: "a", Tag: "x"}, {ID: "b", Tag: `{"k":1}`}, {ID: "c"}}},
		{"detection", `{"is_push_down":false,"realizations":[{"model_id":"m","model_alias":"M","layout_id":1,"index_type":"Agg Index"}]}`,
			`v4 POST /kylin/api/query/detection {"project":"p","sql":"q"}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Detect(ctx, "q")) },
			kylinapi.Answer{Hits: []kylinapi.Hit{{ModelID: "m", ModelName: "M", Index: 1}}}},
		{"a snapshot is no hit", `{"results":[["1",null]],"realizations":[{"modelId":"null","layoutId":null,"type":"Table Snapshot"}]}`,
			`v4 POST /kylin/api/query {"project":"p","sql":"q","limit":1,"forced_to_index":true,"backdoorToggles":{"DEBUG_TOGGLE_DISABLE_QUERY_CACHE":"true"}}`,
			func(p *kylinapi.Project) (any, error) { return result(p.Query(ctx, "q", kylinapi.OnlyIndex, 1)) },
			kylinapi.Answer{Rows: [][]string{{"1", ""}}, Values: [][]*string{{new("1"), nil}}}},
		{"partly built indexes have no recent hits",
			`{"indices":[{"status":"AVAILABLE","query_hit_count":3,"layouts":[{"id":1},{"id":2}]},{"status":"EMPTY","layouts":[{"id":10001}]}]}`,
			`v4 GET /kylin/api/models/m/agg_indices?page_size=50000&project=p`,
			func(p *kylinapi.Project) (any, error) { return result(p.RecentHits(ctx, "m", false)) }, map[int64]int64{1: 3, 2: 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, client := serve(success(c.data))
			got, err := c.call(client.Project("p"))
			if err != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
			if len(s.requests) != 1 || s.requests[0] != c.request {
				t.Errorf("sent\n%s\nwant\n%s", strings.Join(s.requests, "\n"), c.request)
			}
		})
	}
}

func TestSuccessWithNoJobIsARefusal(t *testing.T) {
	for _, data := range []string{`{"jobs":[]}`, `{"jobs":[null]}`, `{"jobs":[{"job_id":null}]}`, `{"jobs":[],"failed_segments":[{"error":{"code":"KE-010032206"}}]}`} {
		_, client := serve(success(data))
		if _, err := client.Project("p").BuildIndexes(t.Context(), "m", []string{"s"}, []int64{1}, kylinapi.JobOptions{}); !kylinapi.Refused(err) {
			t.Errorf("%s: got %v, want a refusal", data, err)
		}
	}
}

func TestAnEmptyListIsNotSent(t *testing.T) {
	s, client := serve(success(`""`))
	deleteErr := client.Project("p").DeleteSegments(t.Context(), "m", nil)
	_, refreshErr := client.Project("p").RefreshIndexes(t.Context(), "m", "s", nil, kylinapi.JobOptions{})
	if !kylinapi.Refused(deleteErr) || !kylinapi.Refused(refreshErr) || len(s.requests) > 0 {
		t.Errorf("got %v and %v after %q", deleteErr, refreshErr, s.requests)
	}
}

func TestForgetFilesNamesWhatFailed(t *testing.T) {
	_, client := serve(answer(200, `{"code":"999","msg":"no","data":{"nodes":[{"failed":["DW.B"]},{"failed":["DW.B"]}]}}`))
	forgotten, err := client.Project("p").ForgetFiles(t.Context(), []string{"DW.A", "DW.B"})
	if err != nil || !reflect.DeepEqual(forgotten.Failed, []string{"DW.B"}) {
		t.Errorf("got %q, %v", forgotten, err)
	}
	_, client = serve(answer(200, `{"code":"999","msg":"no","data":{"nodes":null}}`))
	_, err = client.Project("p").ForgetFiles(t.Context(), []string{"DW.A"})
	if err == nil {
		t.Error("a failure that names no table passed")
	}
}

func TestACallThatTheClientLacks(t *testing.T) {
	s := &server{handle: func(w http.ResponseWriter, r *http.Request) { success(`"`+r.UserAgent()+`"`)(w, r) }}
	client := kylinapi.New(kylinapi.Options{URL: "http://kylin.test", Transport: s, UserAgent: "mine"})
	var got string
	err := client.Call(t.Context(), kylinapi.Request{Method: "PUT", Path: "a/b", Public: true, Query: url.Values{"k": {"v"}}, Body: []int{1}}, &got)
	if err != nil || got != "mine" || s.requests[0] != "v4-public PUT /kylin/api/a/b?k=v [1]" {
		t.Errorf("got %q, %v after %q", got, err, s.requests)
	}
}

func TestKindsOfTrouble(t *testing.T) {
	for _, c := range []struct {
		reply                http.HandlerFunc
		turnedAway, timedOut bool
	}{
		{answer(400, "<html>"), true, false},
		{answer(403, "<html>"), true, false},
		{answer(413, "<html>"), true, false},
		{answer(429, "<html>"), true, false},
		{answer(408, "<html>"), false, true},
		{answer(504, "<html>"), false, true},
		{answer(499, "<html>"), false, false},
		{answer(502, "<html>"), false, false},
		{refusal(400, "KE-010024001"), false, false},
	} {
		_, client := serve(c.reply)
		err := client.Project("p").SetOnline(t.Context(), "m", false)
		if kylinapi.TurnedAway(err) != c.turnedAway || kylinapi.TimedOut(err) != c.timedOut {
			t.Errorf("%v: want turned away %v, timed out %v", err, c.turnedAway, c.timedOut)
		}
	}
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		name    string
		reply   http.HandlerFunc
		reads   int
		refused bool
	}{
		{"permanent refusal", refusal(500, "KE-010001201"), 1, true},
		{"no permission", refusal(400, "KE-010024001"), 1, true},
		{"job node unreachable", refusal(500, "KE-010021002"), 4, false},
		{"bad gateway", answer(502, "<html>"), 4, false},
		{"login page", answer(200, "<html>Basic Ym90OnB3"), 1, false},
		{"JSON of somebody else's", answer(200, `{"status":"UP"}`), 1, false},
		{"no handler", answer(406, `{"status":406}`), 1, true},
		{"redirect", http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, 1, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, client := serve(c.reply)
				_, readErr := client.Project("p").Role(t.Context())
				reads := len(s.requests)
				writeErr := client.Project("p").SetOnline(t.Context(), "m", false)
				if writes := len(s.requests) - reads; reads != c.reads || writes != 1 {
					t.Errorf("%d reads and %d writes, want %d and 1", reads, writes, c.reads)
				}
				for _, err := range []error{readErr, writeErr} {
					if err == nil || kylinapi.Refused(err) != c.refused || strings.Contains(err.Error(), "Ym90OnB3") {
						t.Errorf("got %v, want refused=%v and no credentials", err, c.refused)
					}
				}
			})
		})
	}
}

func TestAReplyWithNoListIsNotAnEmptyList(t *testing.T) {
	for _, data := range []string{`null`, `{}`, `""`, `{"value":null}`} {
		_, client := serve(success(data))
		if _, err := kylinapi.Collect(client.Project("p").Models(t.Context(), kylinapi.ModelFilter{})); !errors.Is(err, kylinapi.ErrMalformed) {
			t.Errorf("%s: got %v", data, err)
		}
		if _, err := client.Project("p").Preview(t.Context(), []string{"q"}); !errors.Is(err, kylinapi.ErrMalformed) {
			t.Errorf("preview %s: got %v", data, err)
		}
	}
}

func TestPagesSkipRepeats(t *testing.T) {
	_, client := serve(func(w http.ResponseWriter, r *http.Request) {
		success([]string{`{"total_size":4,"value":[{"uuid":"a"},{"uuid":"b"}]}`, `{"total_size":4,"value":[{"uuid":"b"},{"uuid":"c"}]}`}[r.URL.Query().Get("page_offset")[0]-'0'])(w, r)
	})
	got, err := kylinapi.Collect(client.Project("p").Models(t.Context(), kylinapi.ModelFilter{}))
	if want := []kylinapi.Model{{ID: "a"}, {ID: "b"}, {ID: "c"}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARefusedLoginIsSentOnce(t *testing.T) {
	s, client := serve(refusal(401, "KE-010003208"))
	for range 3 {
		if _, err := client.Login(t.Context()); !kylinapi.HasCode(err, "KE-010003208") {
			t.Fatalf("got %v", err)
		}
	}
	if len(s.requests) != 1 || !client.LoginRefused() {
		t.Errorf("%d requests", len(s.requests))
	}
}

func TestTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		if _, err := client.Login(t.Context()); !errors.Is(err, kylinapi.ErrTimeout) {
			t.Errorf("got %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := client.Login(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAReplyPastTheLimitIsRefused(t *testing.T) {
	var bomb bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = zipper.Write(append([]byte(`{"code":"000","data":{"size":"`), bytes.Repeat([]byte("a"), kylinapi.MaxReply)...))
	zipper.Close()
	s, client := serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bomb.Bytes())
	})
	if _, err := client.Project("p").Role(t.Context()); !errors.Is(err, kylinapi.ErrTooLarge) || len(s.requests) != 1 {
		t.Errorf("got %v after %d requests", err, len(s.requests))
	}
}

func TestAMovedCallKeepsItsQueryString(t *testing.T) {
	s := &server{handle: success(`{"total_size":0}`)}
	client := kylinapi.New(kylinapi.Options{URL: "http://kylin.test/proxy", Transport: s, Paths: kylinapi.Paths{Jobs: "other/jobs?time_filter=0&site=b"}})
	_, _, err := client.Project("p").Job(t.Context(), "j")
	if want := "v4 GET /proxy/other/jobs?key=j&page_offset=0&page_size=200&project=p&reverse=true&site=b&sort_by=create_time&time_filter=4"; err != nil || s.requests[0] != want {
		t.Errorf("sent %q, %v", s.requests, err)
	}
}

func TestTimeZone(t *testing.T) {
	for zone, want := range map[string]int{"GMT+08:00": 8 * 3600, "GMT+8": 8 * 3600, "GMT-03:30": -12600, "UTC": 0, "GMT": 0, "Asia/Shanghai": 8 * 3600} {
		_, client := serve(success(`{"instance.timezone":"` + zone + `"}`))
		location, err := client.TimeZone(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if _, got := time.Unix(1800000000, 0).In(location).Zone(); got != want {
			t.Errorf("%s: got %d, want %d", zone, got, want)
		}
	}
}

func TestTheConnectionOfABackupIsNotUsedAgain(t *testing.T) {
	closed := false
	_, client := serve(func(_ http.ResponseWriter, r *http.Request) { closed = r.Close })
	_, _ = client.Project("p").BackupModel(t.Context(), "M")
	if !closed {
		t.Error("the next call may get a connection that Kylin is about to break")
	}
}
