package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const (
	noLogin = "[connection]\nproject = sales, Finance\n"
	minimal = noLogin + "username = ann\npassword = hunter2\n"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func write(t testing.TB, name, text string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// loadWith saves the texts as a.ini, b.ini and so on in a new working folder, and loads them.
func loadWith(t *testing.T, e env, texts ...string) (Settings, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var files []string
	for i, text := range texts {
		files = append(files, write(t, string(rune('a'+i))+".ini", text))
	}
	return Load(files, e.get)
}

func load(t *testing.T, texts ...string) Settings {
	t.Helper()
	s, err := loadWith(t, env{"HOME": "/home/ann"}, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEveryKeyReachesItsField(t *testing.T) {
	s := load(t, minimal+`host = https://gateway/bi
port = 8443
timeout = 5s
modelling_timeout = 1.5h
[api]
numHours = 48
qry_hist_api = h
model_create_api = c
model_validate_api = v
model_api = m
job_api = j?time_filter=0
[schedule]
cron = 0 6 * * *
timezone = Asia/Tokyo
[pushdown]
engines = hive, object storage
min_runs = 4
detail_min_runs = 5
min_total_time = 1m
exclude_users = etl_*, Ann Lee
exclude_tables = TMP.*
max_source_size = 1.5 TB
max_shapes = 6
max_new_models = 7
max_models = 8
[models]
exclude = A
trust = B
refresh = C
refresh_after = 1d12h
stale_after = 7d
min_change = 15%
[source]
watch_every = 1m
settle = 0
max_probe_share = 10%
stale_ok = CLICKS
[control]
approval = Manual
daily_build_time = 2h
max_storage = 1TB
[build]
max_concurrent = 2
window = 22:00-6:00
deadline = 3h
priority = 0
yarn_queue = root.bi
[optimize]
level = 3
pin = A:1
max_additions = 9
max_drops = 0
unused_after = 2s
low_frequency_threshold = 0
similarity_ratio = 0.5
similarity_max_difference = 11
clean_storage = Yes
[state]
dir = /srv/state
keep = 1d
[web]
listen = 8080
[notify]
url = slack://token@channel
[log]
level = DEBUG
format = json
`)
	const day = 24 * time.Hour
	equal(t, s.Connection, Connection{"https://gateway:8443/bi", []string{"sales", "Finance"}, "ann", "Basic YW5uOmh1bnRlcjI=", "", 5 * time.Second, 90 * time.Minute})
	equal(t, s.API, API{2 * day, "h", "c", "v", "m", "j?time_filter=0"})
	equal(t, s.Pushdown, Pushdown{[]string{"HIVE", "OBJECT STORAGE"}, 4, 5, time.Minute, Patterns{"etl_*", "Ann Lee"}, Patterns{"TMP.*"}, 1.5e12, 6, 7, 8})
	equal(t, s.Models, Models{Patterns{"A"}, Patterns{"B"}, Patterns{"C"}, 36 * time.Hour, 7 * day, 0.15})
	equal(t, s.Source, Source{time.Minute, 0, 0.1, Patterns{"CLICKS", "*.CLICKS"}})
	equal(t, s.Control, Control{true, 2 * time.Hour, 1e12})
	equal(t, s.Build, Build{2, 0, s.Build.Window, 3 * time.Hour, 0, "root.bi"})
	equal(t, s.Optimize, Optimize{3, Patterns{"A:1"}, 9, 0, 2 * time.Second, new(int64), 0.5, 11, true})
	equal(t, []any{s.State, s.Web, s.Notify, s.Log},
		[]any{State{"/srv/state", day}, Web{"127.0.0.1:8080"}, Notify{"slack://token@channel"}, Log{slog.LevelDebug, "json"}})
	nineInTokyo := time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)
	equal(t, s.Schedule.Cron.Next(nineInTokyo).Sub(nineInTokyo), 21*time.Hour)
	equal(t, s.Build.Window.Wait(nineInTokyo), 13*time.Hour)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := minimal + "host = http://kylin\nport = 7071\n[models]\ntrust = A, B\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := load(t, clean)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"UTF-16":          utf16,
		"Latin-1 comment": "# caf\xe9\n" + clean,
		"colons":          strings.ReplaceAll(clean, " = ", ": "),
		"indented":        strings.ReplaceAll(clean, "\n", " \n\t"),
		"no last newline": strings.TrimSpace(clean),
		"letter case":     strings.NewReplacer("[models]", "[ Models ]", "port", "PORT").Replace(clean),
		"quotes":          strings.NewReplacer("7071", `"7071" # a "note"`, "hunter2", "'hunter2'", "A, B", `"A", "B"`).Replace(clean),
		"comments":        strings.NewReplacer("7071", "7071 ; note", "[models]", "[models] # see [build]", "B", "B,\t# more").Replace(clean),
		"slash":           strings.Replace(clean, "//kylin", "//kylin/", 1),
		"section twice":   strings.Replace(clean, "port", "[log]\n[connection]\nport", 1),
	} {
		t.Run(name, func(t *testing.T) { equal(t, load(t, text), want) })
	}
}

func TestFilesOfTheBlogsScripts(t *testing.T) {
	const common = "####\n[connection]\n\nhost = http://kylin\nport = 7070\nworkspace = w\nproject = myProj1\n[header]\n" +
		"Accept = application/json\nAccept-Language = en\nContent-Type = application/json;charset=utf-8\n" +
		"Authorization = Basic YW5uOmh1bnRlcjI=\n[api]\n"
	s := load(t, common+"qry_hist_api = kylin/api/query/history_queries\nnumHours = 12\n", common+"job_api = kylin/api/jobs?time_filter=0\n")
	equal(t, s.API, API{Lookback: 12 * time.Hour, History: "kylin/api/query/history_queries", Jobs: "kylin/api/jobs?time_filter=0"})
	equal(t, s.Connection.Username, "ann")
	equal(t, string(s.Connection.Authorization), "Basic YW5uOmh1bnRlcjI=")
}

func TestLaterFilesAndProjectSectionsWin(t *testing.T) {
	s := load(t,
		minimal+"[optimize.FINANCE]\nlevel = 0\nmax_drops = 1\n[optimize]\nlevel = 1\npin = A:1\n[build.sales]\nwindow = 01:00-02:00\n",
		"[optimize]\nlevel = 3\nmax_additions = 5\npin =\n[optimize.finance]\nmax_drops = 2\n[schedule]\ntimezone = Asia/Tokyo\n")
	for project, want := range map[string][]int{"Finance": {0, 2, 5, 0}, "sales": {3, 20, 5, 0}, "other": {3, 20, 5, 0}} {
		o := s.For(project).Optimize
		equal(t, []int{o.Level, o.MaxDrops, o.MaxAdditions, len(o.Pin)}, want)
	}
	equal(t, s.For("SALES").Build.Window.Wait(time.Date(2026, 5, 1, 15, 0, 0, 0, time.UTC)), time.Hour)
	equal(t, s.For("finance").Build.Window.String(), "always")
}

func TestURL(t *testing.T) {
	for lines, want := range map[string]string{
		"":                                     "http://localhost:7070",
		"host = HTTPS://kylin":                 "https://kylin:7070",
		"host = http://kylin:80":               "http://kylin:80",
		"host = http://kylin:80\nport = 80":    "http://kylin:80",
		"host = http://[::1]/\nport = 81":      "http://[::1]:81",
		"host = http://kylin:7070/kylin/#/ops": "http://kylin:7070",
		"host = http://proxy/bi/kylin/api/":    "http://proxy:7070/bi",
		"host = http://proxy/kylin/kylin":      "http://proxy:7070/kylin",
	} {
		equal(t, load(t, minimal+lines).Connection.URL, want)
	}
}

func TestStateDir(t *testing.T) {
	for want, e := range map[string]env{
		"/var/lib/a":                      {"STATE_DIRECTORY": "/var/lib/a:/var/lib/b", "XDG_STATE_HOME": "/x"},
		"/x/kylin-autopilot":              {"XDG_STATE_HOME": "/x", "HOME": "/h"},
		"/h/.local/state/kylin-autopilot": {"XDG_STATE_HOME": "relative", "HOME": "/h"},
		"":                                {},
	} {
		s, err := loadWith(t, e, minimal)
		equal(t, s.State.Dir, want)
		equal(t, err != nil, want == "")
	}
}

func TestRelativeNamesStartAtTheSettingsFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "secret"), "\ufeffhunter2\r\n")
	file := write(t, filepath.Join(dir, "a.ini"), noLogin+"username = ann\npassword_file = secret\n[state]\ndir = ledger\n")
	s, err := Load([]string{file}, env{}.get)
	equal(t, err, nil)
	equal(t, s.State.Dir, filepath.Join(dir, "ledger"))
	equal(t, login(t, s), "ann:hunter2")
}
