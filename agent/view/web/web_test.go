package web

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func settingsFor(t *testing.T) config.Settings {
	settings := config.Defaults()
	settings.Connection.Projects, settings.State.Dir = []string{"sales"}, t.TempDir()
	return settings
}

func serve(t *testing.T, settings func() config.Settings) *Server {
	s, err := Listen("127.0.0.1:0", settings, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func fixed(settings config.Settings) func() config.Settings {
	return func() config.Settings { return settings }
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends the server's own address as the Host header if host is empty.
func (s *Server) ask(t *testing.T, method, host, path string) reply {
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+s.http.Addr+path, nil)
	must(t, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func TestRequests(t *testing.T) {
	s := serve(t, fixed(settingsFor(t)))
	for _, c := range []struct {
		method, host, path string
		status             int
		body               string
	}{
		{"GET", "", "/", 200, "No run has looked"},
		{"HEAD", "", "/", 200, ""},
		{"GET", "", "/healthz", 200, "ok"},
		{"GET", "", "/metrics", 200, "kylin_autopilot_running 0"},
		{"GET", "", "/queries?table=t&skip=x", 200, "No shape on record matches"},
		{"GET", "", "/queries?reason=typo", 400, "no reason"},
		{"GET", "", "/why?about=region+%3D+%27Jane%27", 200, `name="match" value="region"`},
		{"GET", "", "/why?about=select+1+from+t+where+a+%3D+%27Jane%27", 200, "where a = ?"},
		{"GET", "example.com", "/queries", 403, ""},
		{"GET", "", "/ledger.db", 404, ""},
		{"POST", "", "/", 405, ""},
		{"DELETE", "", "/metrics", 405, ""},
		{"GET", "LocalHost:9000", "/", 200, ""}, // through a tunnel
		{"GET", "[::1]:9000", "/", 200, ""},
		{"GET", "example.com", "/", 403, "localhost"},
		{"GET", "localhost.example.com:80", "/metrics", 403, ""},
		{"GET", "127.0.0.1.example.com", "/healthz", 403, ""},
	} {
		got := s.ask(t, c.method, c.host, c.path)
		if got.status != c.status || !strings.Contains(got.body, c.body) {
			t.Errorf("%+v: got %d, %.200s", c, got.status, got.body)
		}
		if policy := got.header.Get("Content-Security-Policy"); policy != report.Policy()+"; frame-ancestors 'none'" {
			t.Errorf("%+v: the policy is %q", c, policy)
		}
	}
}

func TestNewSettingsTakeEffectAndAnUnreadableLedgerIsUnhealthy(t *testing.T) {
	good, bad := settingsFor(t), settingsFor(t)
	must(t, os.WriteFile(filepath.Join(bad.State.Dir, ledger.FileName), []byte(strings.Repeat("no ledger", 100)), 0o600))
	var settings atomic.Pointer[config.Settings]
	settings.Store(&bad)
	s := serve(t, func() config.Settings { return *settings.Load() })
	for _, path := range []string{"/", "/queries", "/why?about=m", "/metrics", "/healthz"} {
		if got := s.ask(t, "GET", "", path); got.status != 503 || !strings.Contains(got.body, "corrupt") {
			t.Errorf("%s: got %d, %s", path, got.status, got.body)
		}
	}
	settings.Store(&good)
	if got := s.ask(t, "GET", "", "/healthz"); got.status != 200 {
		t.Errorf("got %d, %s", got.status, got.body)
	}
}

func TestAddressIsTakenUntilClose(t *testing.T) {
	settings, log := fixed(settingsFor(t)), slog.New(slog.DiscardHandler)
	first := serve(t, settings)
	if _, err := Listen(first.http.Addr, settings, log); err == nil || !strings.Contains(err.Error(), "[web] listen") {
		t.Fatalf("got %v", err)
	}
	must(t, first.Close())
	second, err := Listen(first.http.Addr, settings, log)
	must(t, err)
	must(t, second.Close())
}

// scrape reads the metrics while the ledger is open for writing, as it is during a run.
func scrape(t *testing.T) string {
	settings, started := settingsFor(t), time.Unix(1_000_000, 0)
	l, err := ledger.Open(settings.State.Dir)
	must(t, err)
	defer l.Close()
	_, err = l.BeginRun(started, summary.Run{Started: started, Ended: started.Add(time.Minute), Error: "no"})
	must(t, err)
	must(t, l.Project("sales").Save(
		ledger.Models.Put("1", &state.ModelRecord{Ref: state.Ref{ID: "1", Name: "A\"B\n"}, Own: true, Online: true, Segments: []state.SegmentRecord{{Built: true, Confirmed: started}}, Storage: 42,
			Watch: state.Watch{Tables: source.Tables{Fact: source.Table{Name: "DW.T", Looked: started}}}}),
		ledger.Absorb(workload.Harvest{
			Shapes: map[sqlshape.ID]*workload.Seen{1: {Demand: workload.Demand{Runs: 2, Time: time.Minute}, Sample: "select 'Jane' from t"}},
			Days:   map[workload.Date]*workload.Day{workload.DateOf(time.Now()): {PushdownTime: time.Minute, Saved: time.Hour}},
		}, 1, started)))
	return serve(t, fixed(settings)).ask(t, "GET", "", "/metrics").body
}

func TestMetrics(t *testing.T) {
	body := scrape(t)
	for _, want := range []string{
		`attention{kind="run_failed"} 1`, `attention{kind="stale_online"} 1`, `attention{kind="login_refused"} 0`, `attention{kind="needs_trust"} 0`,
		`last_run_end_timestamp_seconds 1.00006e+06`, `shapes{project="sales",reason="new"} 1`, `estimated_saved_seconds{project="sales"} 3600`,
		`model_storage_bytes{model="A\"B\n",project="sales"} 42`, `stale_after_seconds{project="sales"} 259200`,
		`model_look_interval_seconds{model="A\"B\n",project="sales"} 300`, `model_segments{model="A\"B\n",project="sales",state="built"} 1`, `paused{project="sales"} 0`,
	} {
		if !strings.Contains(body, "\nkylin_autopilot_"+want+"\n") {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
}

func TestAlertRulesNameWhatIsServed(t *testing.T) {
	rules, err := os.ReadFile("../../../configs/alerts.yml")
	must(t, err)
	body := scrape(t)
	names := regexp.MustCompile(`kylin_autopilot_\w+|kind="\w+"`).FindAllString(string(rules), -1)
	if len(names) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, name := range names {
		if !strings.Contains(body, name) {
			t.Errorf("%s is not served", name)
		}
	}
}

func TestManualNamesEveryMetricAndKind(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/explaining.md")
	must(t, err)
	for _, match := range regexp.MustCompile(`(?:TYPE kylin_autopilot_|kind=")(\w+)`).FindAllStringSubmatch(scrape(t), -1) {
		// The reference on reasons has those.
		if !reason.Reason(match[1]).NeedsPerson() && !strings.Contains(string(manual), "`"+match[1]+"`") {
			t.Errorf("the manual lacks %s", match[1])
		}
	}
}

func TestWithPromtool(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not installed")
	}
	for _, args := range []string{"check metrics", "check rules ../../../configs/alerts.yml", "test rules testdata/alerts_test.yml"} {
		promtool := exec.CommandContext(t.Context(), "promtool", strings.Fields(args)...)
		promtool.Stdin = strings.NewReader(scrape(t))
		if output, err := promtool.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}
